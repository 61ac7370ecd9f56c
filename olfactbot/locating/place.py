"""Choosing sensors' positions in a site, for the winds expected there."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from olfactbot.arrays import Floats, Ints
from olfactbot.errors import UserError
from olfactbot.files import claim_folder
from olfactbot.inference.mcmc import ROUGH
from olfactbot.inference.placement import SyntheticReleases, choose
from olfactbot.inference.priors import Box, Uniform
from olfactbot.inference.source_estimate import Source
from olfactbot.inference.student_noise import FLOOR_IN_NOISES
from olfactbot.locating.problem import Problem, make_box
from olfactbot.locating.site import SECTOR_DEG, Site
from olfactbot.locating.synthetic import (
    NOISE_IN_PEAKS,
    random_places,
    sensor_height_m,
    synthetic_survey,
    usual_release,
)
from olfactbot.readings.columns import HIGHEST_VALUE
from olfactbot.readings.positions import Positions
from olfactbot.tables import write_table

TABLE, PICTURE = FILES = ("sensors.csv", "network.png")
CANDIDATES, SOURCES, RELEASES = 250, 350, 3000
MOST_CANDIDATES, MOST_SENSORS = 1000, 100
USUAL_TURNS = (-2, 0, 2)
"""Unless told otherwise, outdoor winds are the scenario's and 30° to either side."""
RARE_SHARE = 0.01


@dataclass(frozen=True)
class Network:
    site: Site
    box: Box
    names: list[str]
    sensors_m: Floats
    candidates_m: Floats
    turns: Ints
    shares: Floats
    """Of the time that each wind blows."""
    noise_mg_m3: float

    @property
    def winds_from_deg(self) -> Floats:
        return (270 - self.site.towards_deg - SECTOR_DEG * self.turns) % 360.0

    def trials(self, count: int, seed: int = 0, report: Callable[[float, str], None] | None = None) -> Floats:
        """Horizontal errors of this network, and of as many sensors drawn anew from the candidates.

        A row is one release at a random place, in one wind, simulated on a finer grid.
        """
        site, rng = self.site, np.random.default_rng([seed, 1])
        height_m, rate_g_s = usual_release(site)
        usable_m = self.candidates_m[site.finer.in_air(self.candidates_m)]
        size, errors_m = len(self.sensors_m), np.empty((count, 2))
        turns = np.sort(rng.choice(self.turns, count, p=self.shares)).tolist()
        for trial, place_m in enumerate(random_places(site, self.box, count, height_m, rng)):
            if report:
                report(trial / count, "trying releases")
            source, turn = Source._make([*place_m.tolist(), rate_g_s]), turns[trial]
            if turn != turns[trial - 1]:
                site.forget_sensors()
            sensors_m = np.vstack([self.sensors_m, rng.choice(usable_m, size, replace=False)])
            survey = synthetic_survey(site, source, turn, sensors_m, self.noise_mg_m3, rng)
            for side in (0, 1):
                problem = Problem(survey.select(survey.sensors // size == side), self.box, "adjoint", site)
                errors_m[trial, side] = problem.solve(rng, ROUGH).errors(source).horizontal_m
        return errors_m


def place(
    site: Site,
    count: int,
    *,
    winds: np.ndarray | None = None,
    box: Sequence[float] | None = None,
    height_m: float | None = None,
    candidates: str | Path | None = None,
    noise_mg_m3: float | None = None,
    seed: int = 0,
    out: str | Path | None = None,
    overwrite: bool = False,
    report: Callable[[float, str], None] | None = None,
) -> Network:
    """Each of `winds` is the way that the air goes, east plus i times north, and all are equally likely."""
    folder = None if out is None else claim_folder(Path(out), FILES, overwrite)
    if noise_mg_m3 is not None and not 1 / HIGHEST_VALUE < noise_mg_m3 < HIGHEST_VALUE:
        raise UserError(
            f"`noise_mg_m3` is {noise_mg_m3:g}. Give the sensors' scatter in clean air, in mg/m³."
        )
    source_height_m, rate_g_s = usual_release(site)
    searched = make_box(site.box, box, None)._replace(
        z_m=Uniform(site.room.floor_m, 2 * source_height_m - site.room.floor_m)
    )
    turns, shares = _expected(site, winds)

    def in_air(points_m: Floats) -> np.ndarray:
        return np.all([site.in_air(points_m, turn) for turn in turns.tolist()], axis=0)

    sources_m = _lattice(searched, source_height_m, SOURCES, in_air)
    if candidates:
        listed = Positions.read(candidates)
        names, candidates_m = listed.names, listed.points_m
        if len(names) > MOST_CANDIDATES or (listed.points_m != listed.ends_m).any():
            raise UserError(f"{listed.path} must list points, not beams, and at most {MOST_CANDIDATES:,}.")
        if len(lost := np.flatnonzero(~in_air(candidates_m))):
            raise UserError(
                f"{listed.path}: '{names[lost[0]]}' is not in the air of {site.scenario.name}. Move it."
            )
    else:
        candidates_m = _lattice(
            site.box, sensor_height_m(site) if height_m is None else height_m, CANDIDATES, in_air
        )
    most = min(len(candidates_m), MOST_SENSORS)
    if not 1 <= count <= most:
        raise UserError(f"`count` is {count}. Give 1 to {most}.")

    rng, winds_mg_m3 = np.random.default_rng(seed), []
    spots_m = _lattice(searched, source_height_m, RELEASES, in_air)
    for wind, (turn, share) in enumerate(zip(turns.tolist(), shares, strict=True)):
        if report:
            report(0, f"solving wind {wind + 1} of {len(turns)}")
        releases_m = rng.permutation(spots_m)[: math.ceil(share * len(spots_m))]
        read = (1000 * rate_g_s * site.adjoint(turn)(at, candidates_m) for at in (sources_m, releases_m))
        winds_mg_m3.append((releases_m, *read))
        site.forget_sensors()
    mg_m3 = np.array([lattice for _, lattice, _ in winds_mg_m3])
    noise_mg_m3 = noise_mg_m3 or NOISE_IN_PEAKS * float(np.median(mg_m3.max(axis=2)))
    if not noise_mg_m3:
        raise UserError("Gas from most of the box reaches no candidate. Check `box`, and list more places.")
    floor = FLOOR_IN_NOISES * noise_mg_m3
    releases = [
        SyntheticReleases(sources_m, all_ / floor, at, read / floor) for at, all_, read in winds_mg_m3
    ]
    chosen = np.sort(choose(releases, count, rng, report))
    names = [names[each] for each in chosen] if candidates else [f"S{number + 1}" for number in range(count)]
    network = Network(site, searched, names, candidates_m[chosen], candidates_m, turns, shares, noise_mg_m3)
    if folder:
        from olfactbot.plots.network import draw_network

        write_table(
            folder / TABLE,
            {"sensor": names, **dict(zip(("x_m", "y_m", "z_m"), network.sensors_m.T.round(3), strict=True))},
        )
        seen = shares @ (mg_m3[:, :, chosen] > floor).sum(axis=2)
        winds_from_deg = network.winds_from_deg.tolist() if site.can_turn else []
        draw_network(folder / PICTURE, site.room, names, network.sensors_m, sources_m, seen, winds_from_deg)
    return network


def _expected(site: Site, winds: np.ndarray | None) -> tuple[Ints, Floats]:
    if winds is None:
        turns = np.array(USUAL_TURNS if site.can_turn else [0]) % (360 // SECTOR_DEG)
    elif not site.can_turn:
        raise UserError(f"{site.scenario.name} has an airflow of its own. Leave out the winds.")
    elif not len(turns := site.turns(winds[np.abs(winds) > 0])):
        raise UserError("The winds given are all calm or missing.")
    turns, counts = np.unique(turns, return_counts=True)
    common = counts >= RARE_SHARE * counts.sum()
    return turns[common], counts[common] / counts[common].sum()


def _lattice(box: Box, height_m: float, count: int, in_air: Callable[[Floats], np.ndarray]) -> Floats:
    """About `count` evenly spaced points, all in the air."""
    spans_m, share = np.ptp(box[:2], axis=1), 1.0
    for _ in range(2):
        steps = np.ceil(np.minimum(np.sqrt(spans_m / spans_m[::-1] * count / share), count)).astype(int)
        xs_m, ys_m = (box[a].low + spans_m[a] * (np.arange(steps[a]) + 0.5) / steps[a] for a in (0, 1))
        points_m = np.stack(np.meshgrid(xs_m, ys_m, height_m), axis=-1).reshape(-1, 3)
        if not (share := float((free := in_air(points_m)).mean())):
            raise UserError(f"There is no air in the box at z = {height_m:g} m. Check `box` and `height_m`.")
    return points_m[free]
