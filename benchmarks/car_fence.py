"""How far a virtual car strays from a taped arena when its profile is wrong, and what that costs a search.

python benchmarks/car_fence.py [clean|gas] [--runs N] [--seed N] [--physics pybullet] [--measured]
"""

import argparse
import logging
import math
import statistics
from collections import Counter
from contextlib import closing
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from olfactbot.controllers import make_controller
from olfactbot.experiments.episode import Episode, run_episode
from olfactbot.hardware.chassis import Chassis
from olfactbot.hardware.env import RealCarEnv
from olfactbot.hardware.faults import Halted
from olfactbot.hardware.profile import equip
from olfactbot.hardware.virtual import LockstepPort, VirtualCar, emulated_board
from olfactbot.messages import Outcome

CARS = ("standard", "two_mq3")
CLEAN_AIR_CONTROLLERS = ("infotaxis", "zigzag", "sweep", "spiral", "surge-cast")
# The true wheel size and skid, over the profile's.
ERRORS = [pair for pair in product((1.1, 0.9, 1), (1.05, 0.95, 1)) if pair != (1, 1)]
MEASURED = {"tolerances.wheel_radius_pct": 2, "tolerances.skid_pct": 2}
# The world's walls stand so far beyond the tape that no sonar hears them.
BEYOND_M = 5.0


class Result(NamedTuple):
    outcome: str
    time_s: float
    outside_m: float
    error_m: float
    """From the source to the estimate, taken from the stopped car."""
    covered: bool


def search(
    car: str, controller: str, errors: tuple[float, float], gas: bool, seed: int, settings: dict[str, Any]
) -> Result:
    scenario, profile = equip("floor", car, settings)
    (width_m, depth_m, height_m), start = (4, 3, 2.5), (3.5, 1.0)
    source = scenario.sources[0].model_dump(mode="json")
    source |= {axis: [end + BEYOND_M for end in source[axis]] for axis in ("x_m", "y_m")}
    truth = {
        "room.size_m": [width_m + 2 * BEYOND_M, depth_m + 2 * BEYOND_M, height_m],
        "start.x_m": start[0] + BEYOND_M,
        "start.y_m": start[1] + BEYOND_M,
        "sources": [source] * gas,
        "car.wheel_radius_m": profile.car.wheel_radius_m * errors[0],
        # Only the product of track and skid matters, and PyBullet's tyres make their own skid.
        "car.track_m": profile.car.track_m * errors[1],
    }
    if errors[0] != 1:
        truth["imperfections.odometry_scale"] = 0
    world, built = equip("floor", car, settings | truth)
    virtual = VirtualCar(emulated_board(built), Chassis(world, built, seed))
    places_m = []

    def note_place(*_: object) -> None:
        places_m.append(virtual.chassis.robot.body.pose[:2])

    with closing(virtual), RealCarEnv(scenario, LockstepPort(virtual, 115_200), profile=profile) as env:
        try:
            episode = run_episode(env, make_controller(controller), seed, watchers=[note_place])
        except Halted:
            episode = Episode(Outcome.STUCK, None, env.observation.time_s, env.path_m, 1, env.steps, None, 0)
        for _ in range(5):
            env.driver.stand()
        note_place()
        error_m = virtual.chassis.error_m(env.declared_from_car_m) if episode.declared_m else math.inf
    from_middle_m = np.abs(np.array(places_m) - BEYOND_M - (width_m / 2, depth_m / 2))
    outside_m = np.hypot(*np.maximum(from_middle_m - (width_m / 2, depth_m / 2), 0).T).max()
    covered = error_m <= (episode.region_m or 0)
    return Result(str(episode.outcome), episode.time_s, float(outside_m), error_m, covered)


def report(label: str, results: list[Result]) -> None:
    counts = ", ".join(f"{name} {n}" for name, n in Counter(each.outcome for each in results).most_common())
    near = Counter(each.outcome for each in results if each.error_m <= 0.5)
    print(
        f"{label}: of {len(results)}, {counts}; median {statistics.median(r.time_s for r in results):.0f} s; "
        f"at most {max(each.outside_m for each in results):.2f} m outside; within 0.5 m of the source: "
        f"{near['declared']} declared and {near['unsure']} unsure; "
        f"{sum(each.covered for each in results if each.outcome == 'unsure')} unsure regions held it",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("air", choices=("clean", "gas"), nargs="?", default="clean")
    parser.add_argument("--runs", type=int, default=50, help="for each car")
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--physics", default="kinematic")
    parser.add_argument("--measured", action="store_true", help="a correct profile with small tolerances")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    gas, settings = (
        options.air == "gas",
        {"physics": options.physics} | (MEASURED if options.measured else {}),
    )
    controllers, errors = (
        ("infotaxis",) if gas else CLEAN_AIR_CONTROLLERS,
        [(1, 1)] if options.measured else ERRORS,
    )
    for car in CARS:
        results = [
            search(
                car,
                controllers[n % len(controllers)],
                errors[n % len(errors)],
                gas,
                options.seed + n,
                settings,
            )
            for n in range(options.runs)
        ]
        report(car, results)


if __name__ == "__main__":
    main()
