import math
from pathlib import Path

import numpy as np
import pytest

from olfactbot.errors import UserError
from olfactbot.rooms.plan import FloorPlan
from olfactbot.scenarios import BUILT_IN, Scenario, load_scenario
from olfactbot.scenarios.air import build_air, build_room
from olfactbot.scenarios.grid import load_any_scenario
from olfactbot.scenarios.layout import draw_layout
from olfactbot.scenarios.loading import parse_overrides


def layout_of(name, seed=0, *assignments):
    scenario = load_scenario(name, parse_overrides(assignments))
    return draw_layout(scenario, build_room(scenario), np.random.default_rng(seed))


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_is_described_and_survives_being_copied(name, tmp_path):
    copy = tmp_path / f"{name}.toml"
    copy.write_bytes(b"\xef\xbb\xbf" + BUILT_IN[name].read_bytes().replace(b"\n", b"\r\n"))
    assert load_any_scenario(copy) == load_any_scenario(name)
    assert load_any_scenario(name).description


def test_a_file_of_format_1_still_opens():
    layout = layout_of(Path(__file__).with_name("scenario_1.toml"))
    (source,) = layout.sources
    assert (source.gas, source.rate_mg_s, source.stop_s) == ("methane", pytest.approx(50), 90)
    assert (layout.start.x_m, len(layout.room.boxes_m), layout.room.inflow_m3_s) == (5, 2, 0.5)


def test_an_opening_that_overhangs_its_wall_counts_only_where_it_meets_it():
    openings = [{"low_m": [0, -4, 1], "high_m": [0, 1, 2], "inflow_m_s": 0.5}]
    assert build_room(load_scenario("crates", {"room.openings": openings})).inflow_m3_s == 0.5


def test_the_listed_suite_is_explained_where_one_scenario_is_needed():
    with pytest.raises(UserError, match="stress is a set of scenarios, for compare"):
        load_any_scenario("stress")


def test_the_defaults_are_breeze():
    assert load_scenario("breeze", {"name": "scenario", "description": ""}) == Scenario()


def test_overrides_reach_lists_and_tables_that_the_file_leaves_out():
    changes = ["sources.0.rate_mg_s=50", "plume.sigma_y.initial_m=0.1", "plume.stability=D", "car.gyro=false"]
    scenario = load_scenario("crates", parse_overrides(changes))
    assert scenario.sources[0].rate_mg_s == (50, 50)
    assert (scenario.plume.sigma_y.scale, scenario.plume.sigma_y.initial_m) == (0.16, 0.1)
    assert (scenario.plume.stability, scenario.car.gyro, scenario.crates.count) == ("D", False, 4)


@pytest.mark.parametrize(
    ("assignments", "message"),
    [
        ("wind.sped_m_s=1", "'wind.sped_m_s' is not a known key. Did you mean 'speed_m_s'"),
        ("sources.0.rate=1", "Did you mean 'rate_mg_s'"),
        ("wind.speed_m_s=-1", "wind.speed_m_s = -1: it should be greater than or equal to 0"),
        ("wind.speed_m_s=nan", "finite"),
        ("wind.speed_m_s=0.05", "too calm"),
        ("wind.speed_m_s", "KEY=VALUE"),
        ("wind.speed_m_s.x=1", "holds one value"),
        ("sources.1.x_m=2", "in a list of 1"),
        ("sources.0.x_m=[4,1]", r"Write \[1, 4\]"),
        ("sources.0.x_m=12", "sources.0.x_m is outside the room"),
        ("sources.0.gas=etanol", "Did you mean 'ethanol'"),
        ("sources.0.gas=CH4", "no source releases"),
        ("start.x_m=9.95", "inside a wall"),
        ("start.x_m=8 start.y_m=3 room.boxes=[{low_m=[7.5,2,0],high_m=[8.5,4,1]}]", "inside a wall or a box"),
        ("room.boxes=[{low_m=[5,0,0],high_m=[5.1,6,1]}]", "cannot get from its start"),
        ("room.boxes=[{low_m=[500,0,0],high_m=[600,80,75]}]", "room.boxes.0 lies outside the room"),
        ("sources.0.rate_mg_s=1e300", "less than or equal"),
        ("sources.0.stop_s=-1e300", "greater than or equal"),
        ("start.heading_deg=[-1e308,1e308]", "greater than or equal"),
        ("format=2", "upgrade"),
        ("crates.count=150", "crates do not fit"),
    ],
)
def test_a_mistake_is_named_with_its_cure(assignments, message):
    with pytest.raises(UserError, match=message):
        layout_of("breeze", 0, *assignments.split())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[wind\n", "not valid TOML.*line 1"),
        (b"\xff\xfe", "not UTF-8"),
        (b"#" * 2_000_000, "limit"),
        (b"a=" + b"[" * 9999, "TOML|nests"),
        (b"a." * 200_000 + b"a=1", "nests"),
        (b"format=" + b"9" * 5000, "not valid TOML"),
        (rb'room.file = "C:\Users\map.yaml"', "Write paths with /"),
        (b"", "is empty"),
    ],
    ids=["broken", "binary", "huge", "deep", "dotted", "long number", "backslash", "empty"],
)
def test_a_bad_file_is_refused(content, message, tmp_path):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(UserError, match=message):
        load_scenario(tmp_path / "bad.toml")


def test_a_misspelt_name_gets_the_nearest():
    with pytest.raises(UserError, match="Did you mean 'breeze'"):
        load_scenario("breez")


def test_breeze_draws_from_its_ranges():
    layouts = [layout_of("breeze", seed) for seed in range(150)]
    drawn = np.array([(*each.sources[0].position_m[:2], *each.start[:2]) for each in layouts])
    assert drawn.min(axis=0) == pytest.approx([1.1, 1.1, 7.1, 1.1], abs=0.1)
    assert drawn.max(axis=0) == pytest.approx([3.9, 4.9, 8.9, 4.9], abs=0.1)
    assert np.median([each.sources[0].rate_mg_s for each in layouts]) == pytest.approx(
        math.sqrt(20 * 200), rel=0.2
    )


@pytest.mark.parametrize("seed", range(10))
def test_crates_leave_the_start_and_the_source_clear(seed):
    layout = layout_of("crates", seed)
    plan = FloorPlan(layout.room)
    assert plan.obstacles_m[:, 2:] - plan.obstacles_m[:, :2] == pytest.approx(np.full((4, 2), 0.6))
    assert min(plan.clearance(*layout.start[:2]), plan.clearance(*layout.goals_m[0])) > 0.17


@pytest.mark.parametrize("seed", range(10))
def test_peak_starts_in_the_plume_2_to_4_m_from_the_maximum(seed):
    layout = layout_of("peak", seed)
    assert layout.goals_m[0] == pytest.approx((1 + 8.707, 3), abs=0.001)
    assert 2 <= layout.start.distance_to(layout.goals_m[0]) <= 4
    _, plume = build_air(load_scenario("peak"), layout.room, layout.sources, np.random.default_rng(0))
    assert plume.concentration(np.array([[*layout.start[:2], 0]])).item() >= 15.8
