"""Infotaxis where its model is wrong."""

import numpy as np
import pytest

from olfactbot.controllers.bayesian import Infotaxis
from olfactbot.controllers.bayesian.mean_field import RELEASED_S, STIRRING_M2_S, mean_field
from olfactbot.controllers.navigator import Navigator
from olfactbot.dispersion.adjoint import ForwardResponse
from olfactbot.dispersion.transport import Transport
from olfactbot.envs import SimulatedCarEnv
from olfactbot.experiments.search import search
from olfactbot.messages import Outcome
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
    sources_m = np.array([[0.55, 2.15, 0.1], [4.15, 0.95, 0.9]])
    receptors_m = np.array([[5.45, 1.85, 0.15], [1.05, 3.05, 0.15], [3.85, 0.65, 0.15]])
    gas = Transport(field.wind, diffusivity_m2_s=STIRRING_M2_S, lifetime_s=RELEASED_S)
    rows, columns = field.receptors.nearest(receptors_m), field.sources.nearest(sources_m)
    assert (
        pytest.approx(ForwardResponse(gas)(sources_m, receptors_m), rel=0.02)
        == field.lattice.couplings[np.ix_(rows, columns)].T
    )


def test_it_places_most_raised_sources_in_a_background_and_is_wrong_about_none():
    raised = {"sources.0.z_m": 0.45, "sources.0.rate_mg_s": 80, "air.background_ppm": 15}
    raised |= {"physics": "kinematic", "search.time_limit_s": 300}
    episodes = [search("wild", seed=seed, overrides=raised).episode for seed in range(4)]
    heights_m = [each.height_m for each in episodes if each.outcome is Outcome.FOUND and not each.touched]
    assert len(heights_m) >= 2 and np.median(heights_m) == pytest.approx(0.45, abs=0.15)
    assert not any(each.outcome is Outcome.WRONG for each in episodes)


def test_out_of_time_it_gives_a_wide_region_and_does_not_vouch_for_unseen_floor():
    episode = search(
        "gusts", overrides={"physics": "kinematic", "sources": [], "search.time_limit_s": 15}
    ).episode
    assert episode.outcome is Outcome.UNSURE and episode.region_m > 2


def test_a_long_search_thins_its_readings(monkeypatch):
    monkeypatch.setattr("olfactbot.controllers.bayesian.paced_filter.MOST_READINGS", 100)
    controller = Infotaxis()
    assert search("gusts", controller, 1, overrides={"physics": "kinematic"}).episode.time_s > 40
    assert len(controller.belief.readings) < 130


def test_it_finds_a_source_whose_gas_leaves_by_the_door_at_once():
    by_the_door = {"sources.0.x_m": 5.7, "sources.0.y_m": 2.0, "search.time_limit_s": 200}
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
    clean = {"physics": "kinematic", "sources": [], "search.time_limit_s": 60}
    assert search("floor", overrides=clean).episode.outcome is Outcome.NO_SOURCE
    episode = search("floor", overrides=clean | {"imperfections.baseline_ppm": 5}).episode
    assert episode.outcome is Outcome.UNSURE and "the baseline was taken in gas" in episode.reason


def test_it_does_not_vouch_for_air_that_holds_a_background_of_the_gas():
    hazy = {"physics": "kinematic", "sources": [], "search.time_limit_s": 60, "air.background_ppm": 15}
    assert search("floor", overrides=hazy).episode.outcome is Outcome.UNSURE


@pytest.mark.parametrize("seed", [2, 6, 13])
def test_in_a_steady_wind_it_gets_the_range_right_without_touching_the_source(seed):
    episode = search("breeze", seed=seed, overrides={"physics": "kinematic"}).episode
    assert episode.error_m < 0.4 and not episode.touched


def test_one_whiff_is_enough_to_stop_it_vouching_for_clean_air():
    brief = {
        "physics": "kinematic",
        "search.time_limit_s": 120,
        "room.size_m": [6, 4, 3],
        "sources.0.stop_s": 1,
    }
    brief |= {"sources.0.x_m": 3, "sources.0.y_m": 2, "start.x_m": 4, "start.y_m": 2}
    assert search("gusts", seed=0, overrides=brief).episode.outcome is not Outcome.NO_SOURCE


def test_it_names_no_source_in_a_background_beyond_its_model():
    thick = {"physics": "kinematic", "sources": [], "search.time_limit_s": 60, "air.background_ppm": 200}
    assert search("floor", overrides=thick).episode.outcome is Outcome.UNSURE


def test_it_does_not_vouch_for_floor_that_it_cannot_reach():
    kerb = {"room.boxes": [{"low_m": [4, 0, 0], "high_m": [4.3, 6, 0.3]}], "sources": []}
    kerb |= {"physics": "kinematic", "search.time_limit_s": 120}
    assert search("breeze", overrides=kerb).episode.outcome is Outcome.UNSURE


def test_in_a_hall_it_follows_the_strongest_gas_and_claims_no_more_than_its_table_resolves(monkeypatch):
    monkeypatch.setattr("olfactbot.controllers.bayesian.mean_field.MAX_RECEPTORS", 60)
    monkeypatch.setattr("olfactbot.controllers.bayesian.mean_field._kept", {})
    episode = search("office", seed=0, overrides=SMALL_ROOM | {"physics": "kinematic"}).episode
    assert episode.outcome is Outcome.FOUND and episode.region_m > 0.7


def test_in_a_steady_wind_its_region_allows_for_a_raised_source_looking_like_a_far_one():
    raised = {"physics": "kinematic", "sources.0.z_m": 0.5, "search.time_limit_s": 120}
    episode = search("breeze", seed=2, overrides=raised).episode
    assert episode.region_m > 0.6 and episode.outcome in ("found", "unsure")
