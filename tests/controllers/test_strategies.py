import math
from types import SimpleNamespace

import numpy as np
import pytest

from olfactbot.controllers.bayesian import rewards
from olfactbot.controllers.navigator import Navigator
from olfactbot.controllers.reactive.zigzag_peak import highest_point
from olfactbot.envs import SimulatedCarEnv
from olfactbot.errors import UserError
from olfactbot.experiments.search import search
from olfactbot.messages import Outcome


def test_information_about_the_place_is_that_of_a_gaussian_channel():
    x_m, nuisance = np.random.default_rng(0).normal(0, 1, (2, 20_000))
    levels = np.array([0 * x_m, x_m, nuisance])[:, None]
    candidates = SimpleNamespace(
        theta=SimpleNamespace(positions_m=np.column_stack([x_m, 0 * x_m])[None]),
        forecast=(levels, np.full((3, 1, 1), 0.36)),
    )
    channel = math.log(1 + 1 / 0.36)
    besides = rewards.NUISANCE_WORTH * channel / 2
    assert rewards.information(candidates) == pytest.approx([0, channel + besides, besides], abs=0.02)


def test_the_fitted_surface_finds_the_top_of_a_ridge():
    points = np.random.default_rng(0).uniform(-1, 1, (16, 2)) * (1, 0.3)
    levels = -0.02 * (points[:, 0] - 0.4) ** 2 - 3 * (points[:, 1] + 0.1) ** 2
    assert highest_point(points, levels, np.zeros(2), 1.0) == pytest.approx([0.4, -0.1], abs=0.01)


@pytest.mark.parametrize("angle_deg", [30, 45, 60, 75])
def test_zigzag_opens_with_its_first_step_and_angle_and_reaches_the_peak(angle_deg):
    result = search("peak", "zigzag", 2, overrides={"controllers.zigzag.first_angle_deg": angle_deg})
    readings, x_m, y_m = (result.columns[column] for column in ("centre_ethanol_ppm", "x_m", "y_m"))
    first_stop = np.flatnonzero(np.diff(readings))[0] + 1
    upwind_m, across_m = x_m[0] - x_m[first_stop], abs(y_m[first_stop] - y_m[0])
    assert math.hypot(upwind_m, across_m) == pytest.approx(0.8, abs=0.02)
    assert math.degrees(math.atan2(across_m, upwind_m)) == pytest.approx(angle_deg, abs=1)
    assert result.episode.outcome is Outcome.FOUND
    assert len(set(readings)) - 1 <= result.episode.steps <= 20


def test_infotaxis_says_that_it_does_not_climb_peaks():
    with pytest.raises(UserError, match="Use zigzag"):
        search("peak", "infotaxis")


@pytest.mark.parametrize(
    ("is_mapped", "sonars"), [(True, True), (False, True), (True, False), (False, False)]
)
def test_the_navigator_gets_out_of_a_dead_end(is_mapped, sonars):
    cup = [([4, 2, 0], [4.2, 4, 1]), ([4, 2, 0], [5.5, 2.2, 1]), ([4, 3.8, 0], [5.5, 4, 1])]
    overrides = {"start.x_m": 7, "start.y_m": 3, "room.boxes": [{"low_m": a, "high_m": b} for a, b in cup]}
    env = SimulatedCarEnv(overrides=overrides | ({} if sonars else {"car.range_finders.angles_deg": []}))
    env.reset(seed=0)
    blank = SimulatedCarEnv(overrides=overrides | {"room.boxes": []}, physics="kinematic").room
    mission = env.mission if is_mapped else type(env.mission)(**vars(env.mission) | {"room": blank})
    navigator = Navigator(mission)
    while env.outcome is None and env.observation.pose.distance_to((2, 3)) > 0.2:
        navigator.see(env.observation)
        env.drive(navigator.drive_to((2, 3)))
    assert env.outcome is None
    assert (env.collisions == 0) == (is_mapped or sonars)
