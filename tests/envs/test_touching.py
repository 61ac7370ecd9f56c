import numpy as np
import pytest

from olfactbot.envs import SimulatedCarEnv
from olfactbot.envs.tasks.source import touches
from olfactbot.envs.vector import VectorCarEnv
from olfactbot.experiments.compare import compare
from olfactbot.experiments.search import search
from olfactbot.messages import Command, Pose

AHEAD = {"start.x_m": 4, "start.y_m": 3, "start.heading_deg": 180, "sources.0.x_m": 3, "sources.0.y_m": 3}
AHEAD |= {"physics": "kinematic", "search.time_limit_s": 8}


class Onwards:
    def reset(self, mission, seed):
        pass

    def act(self, observation):
        return Command(0.25)


@pytest.mark.parametrize(
    ("aside_m", "radius_m", "touched"), [(0.25, 0.1, True), (0.29, 0.1, False), (0.29, 0.2, True)]
)
def test_the_rim_touches_a_footprint_and_drives_on(aside_m, radius_m, touched):
    overrides = AHEAD | {"sources.0.y_m": 3 + aside_m, "sources.0.radius_m": radius_m}
    car, cars = SimulatedCarEnv(overrides=overrides), VectorCarEnv(1, overrides=overrides)
    for _ in range(2):
        assert not car.reset(seed=0)[1]["touched"] and not cars.reset(seed=0)[1]["touched"][0]
        for _ in range(70):
            one, many = car.step(np.array([1.0, 0, -1]))[-1], cars.step([[1, 0, -1]])[-1]
        assert one["touched"] == many["touched"][0] == touched
        assert car.pose.x_m < 2.5 and car.collisions == 0


def test_a_long_step_does_not_hop_over_a_footprint():
    assert touches(Pose(0, 0, 0), Pose(1, 0, 0), 0.17, [(0.5, 0.2, 0.1)])
    assert not touches(Pose(0, 0, 0), Pose(1, 0, 0), 0.17, [(1.3, 0, 0.1)])


def test_searches_and_comparisons_report_touches():
    overrides = AHEAD | {"sources.0.y_m": [2.5, 3.5]}
    touched = [search("breeze", Onwards, seed, overrides=overrides).episode.touched for seed in range(6)]
    (score,) = compare("breeze", [Onwards], episodes=6, seed=0, overrides=overrides, jobs=1).scores
    assert 0 < score.touched_rate == np.mean(touched) < 1


@pytest.mark.parametrize(
    ("change", "hint"),
    [
        ({}, None),
        ({"sources.0.start_s": 100}, "None was released"),
        ({"sources.0.x_m": 6}, "away from the car's path"),
        ({"sources.0.x_m": 6, "air.background_ppm": 20}, "away from the car's path"),
        ({"sources.0.x_m": 8, "sources.0.z_m": 2}, "passing above them"),
        ({"start.x_m": 0.3, "search.time_limit_s": 40}, None),
    ],
)
def test_a_hint_names_the_true_cause_or_none(change, hint):
    given = search("breeze", Onwards, overrides=AHEAD | change).hint
    assert hint in given if hint else given is None


def test_the_picture_shows_every_gas_and_each_source_with_its_height():
    sources = [{"z_m": 0.8, "radius_m": 0.3}, {"gas": "methane"}]
    overrides = {"physics": "kinematic", "search.time_limit_s": 1, "sources": sources}
    floor = search("breeze", Onwards, overrides=overrides).plot().axes[0]
    assert {text.get_text() for text in floor.texts} == {"ethanol, 0.80 m high", "methane, 0.15 m high"}
    assert sorted(patch.radius for patch in floor.patches) == [0.1, 0.3]
    outlines = [label.split(":")[0] for label in floor.get_legend_handles_labels()[1] if "ppm" in label]
    assert outlines == ["ethanol at 0.80 m", "methane at 0.15 m"]
