"""Infotaxis where its model is wrong."""

import numpy as np
import pytest

from olfactbot.controllers.bayesian.inspection import CROSSING, QUICK, RING, Inspection, spike_height
from olfactbot.controllers.bayesian.mean_field import mean_field
from olfactbot.controllers.bayesian.stopping_in_rooms import SPIKE
from olfactbot.controllers.navigator import Navigator
from olfactbot.dispersion.adjoint import ForwardResponse
from olfactbot.dispersion.transport import Transport
from olfactbot.envs import SimulatedCarEnv
from olfactbot.experiments.search import search
from olfactbot.inference.model import SourceModel
from olfactbot.inference.priors import Uniform
from olfactbot.inference.wandering_plume import CarReadings, WanderingPlume, WanderNoise
from olfactbot.messages import Outcome, Pose
from olfactbot.navigation.localiser import Localiser
from olfactbot.rooms.plan import FloorPlan
from olfactbot.scenarios.suites import STRESS_CASES, load_scenarios

SMALL_ROOM = {
    "room.size_m": [6, 4, 2.4],
    "room.boxes": [{"low_m": [2.5, 0, 0], "high_m": [3, 2.2, 1]}],
    "room.openings": [
        {"low_m": [0, 1.5, 0.6], "high_m": [0, 2.5, 1.5], "inflow_m_s": 0.5},
        {"low_m": [6, 1.5, 0], "high_m": [6, 2.5, 1.8]},
    ],
    "airflow.cell_m": 0.2,
    "start.goal_distance_m": [3, 100],
}


@pytest.mark.parametrize("scenario", load_scenarios("stress"), ids=STRESS_CASES)
def test_it_survives_each_stress(scenario):
    episode = search(scenario, seed=1, overrides={"physics": "kinematic"}).episode
    assert episode.outcome is (Outcome.FOUND if scenario.sources else Outcome.NO_SOURCE)
    assert (episode.region_m is not None) == bool(scenario.sources)


@pytest.mark.parametrize("seed", range(2))
def test_it_finds_a_source_in_a_ventilated_room(seed):
    episode = search("office", seed=seed, overrides=SMALL_ROOM).episode
    assert (episode.outcome, episode.collisions) == (Outcome.FOUND, 0)


def test_its_room_model_comes_from_guessed_inflows_and_matches_a_forward_solve():
    env = SimulatedCarEnv("office", overrides=SMALL_ROOM, physics="kinematic")
    env.reset(seed=0)
    assert 0.01 < abs(env.mission.room.inflow_m3_s / env.room.inflow_m3_s - 1) <= 0.3
    field = mean_field(env.mission)
    assert field.wind.grid.solid.size < 0.5 * 30 * 20 * 12, "coarser than the simulator's"
    sources_m = np.array([[0.55, 2.15, 0.15], [4.15, 0.95, 0.15]])
    receptors_m = np.array([[5.45, 1.85, 0.15], [1.05, 3.05, 0.15], [3.85, 0.65, 0.15]])
    forward = ForwardResponse(Transport(field.wind))(sources_m, receptors_m)
    assert field(sources_m, receptors_m) == pytest.approx(forward, rel=1e-4)


def readings_of(places_m, ppm):
    ones = np.ones(len(places_m))
    points_m, ppm = np.column_stack([places_m, 0.15 * ones]), ppm * ones
    return CarReadings(points_m, ppm, ones, 0 * ones, ppm, ppm, ones, ones / 2, ones[:, None] + 0j)


def test_missing_a_wandering_plume_costs_far_less_than_gas_upwind_of_it():
    source = {name: Uniform(at, at) for name, at in {"x_m": 0, "y_m": 0, "z_m": 0.15, "rate": 30}.items()}
    model = SourceModel(source, WanderingPlume(None, True, 0), WanderNoise(False))
    theta = model.prior(np.array([[-0.5, -1, 1.4, 0, -0.8]]))
    missed, unexplained, expected = (
        model.likelihood(readings_of([place_m], ppm))(theta)[0]
        for place_m, ppm in [((3, 0), 0), ((-1, 0), 300), ((-1, 0), 0)]
    )
    assert unexplained < 5 * missed < expected == 0


@pytest.mark.parametrize(("tour", "estimate_x_m", "background_ppm", "verdict"), [
    (CROSSING, 0, 0, True), (CROSSING, 2, 0, False), (RING, 0, 20, True), (RING, 0, 600, False),
])  # fmt: skip
def test_an_inspection_confirms_only_the_place_where_the_gas_begins(
    tour, estimate_x_m, background_ppm, verdict
):
    x_m, y_m = np.random.default_rng(0).uniform((-1, -1), (1, 1), (1500, 2)).T + np.array(
        [[estimate_x_m], [0]]
    )
    width_m = 0.08 + 0.1 * np.maximum(x_m, 0)
    ppm = background_ppm + (x_m > 0) * 30 / width_m**2 * np.exp(-0.5 * (y_m / width_m) ** 2)
    readings = readings_of(np.column_stack([x_m, y_m]), ppm)
    confirms = Inspection(Pose(estimate_x_m, 0, 0), tour, readings).confirms((estimate_x_m, 0), readings)
    assert (confirms and (tour is not RING or spike_height((0, 0), readings) > SPIKE)) == verdict


@pytest.mark.parametrize(("fading_m", "verdict"), [(0.03, True), (0.25, False)])
def test_a_quick_pass_takes_gas_that_fades_for_a_plume_that_swung_away(fading_m, verdict):
    x_m = np.arange(1, -1, -0.125)
    readings = readings_of(np.column_stack([x_m, 0 * x_m]), 2000 * np.exp(np.minimum(x_m, 0) / fading_m))
    readings.times_s[:] = 0.5 * np.arange(len(x_m))
    assert Inspection(Pose(0, 0, 0), QUICK, readings).confirms((0, 0), readings) == verdict


def test_it_finds_a_source_whose_gas_leaves_by_the_door_at_once():
    by_the_door = {"sources.0.x_m": 5.7, "sources.0.y_m": 2.0}
    episode = search("office", seed=0, overrides=SMALL_ROOM | by_the_door | {"physics": "kinematic"}).episode
    assert episode.outcome is Outcome.FOUND


def test_the_car_drives_down_a_mapped_corridor_that_barely_fits_it():
    walls = [{"low_m": [2, 0, 0], "high_m": [6, 2.7, 1]}, {"low_m": [2, 3.3, 0], "high_m": [6, 6, 1]}]
    corridor = {"room.boxes": walls, "sources.0.x_m": 1, "start.y_m": 3.0}
    env = SimulatedCarEnv("breeze", overrides=corridor, physics="kinematic")
    env.reset(seed=0)
    navigator = Navigator(env.mission)
    while env.outcome is None and env.pose.x_m > 1.5:
        navigator.see(env.observation)
        env.drive(navigator.drive_to((1, 3.0)))
    assert (env.outcome, env.collisions) == (None, 0)


def test_the_localiser_keeps_a_drifting_car_on_the_map():
    drift = {"imperfections.gyro_bias_rad_s": 0.005, "sources": [], "start.goal_distance_m": [0, 1]}
    env = SimulatedCarEnv("office", overrides=SMALL_ROOM | drift, physics="kinematic")
    env.reset(seed=1)
    localiser, navigator = Localiser(env.mission, FloorPlan(env.mission.room)), Navigator(env.mission)
    while env.observation.time_s < 200:
        seen = localiser.correct(env.observation)
        navigator.see(seen)
        env.drive(navigator.drive_to((1, 1) if seen.time_s % 50 < 25 else (5, 1)))
    raw = env.observation.pose
    assert localiser.bias_rad_s == pytest.approx(env.robot.gyro_bias_rad_s, abs=5e-4)
    assert abs(raw.heading_rad - env.pose.heading_rad) > 0.2
    assert localiser.correct(env.observation).pose.distance_to(env.pose[:2]) < 0.15
    assert raw.distance_to(localiser.to_odometry(env.pose[:2])) < 0.15


def test_after_a_baseline_in_gas_it_does_not_vouch_for_clean_air():
    clean = {"physics": "kinematic", "sources": [], "search.time_limit_s": 20}
    assert search("breeze", overrides=clean).episode.outcome is Outcome.NO_SOURCE
    episode = search("breeze", overrides=clean | {"imperfections.baseline_ppm": 5}).episode
    assert episode.outcome is Outcome.UNSURE and "the baseline was taken in gas" in episode.reason
