"""How many sources there are, and when each ran."""

import json
import math

import numpy as np
import pandas as pd
import pytest

from olfactbot import UserError, locate
from olfactbot.dispersion.gaussian import GaussianResponse, Width
from olfactbot.inference.posterior import Posterior
from olfactbot.inference.priors import Theta
from olfactbot.inference.schedule import Steps
from olfactbot.inference.source_estimate import Source
from olfactbot.locating.findings import events_of
from olfactbot.locating.suspects import Suspect

SOURCES = [(40, 60, 0.6), (62, 38, 0.4), (30, 28, 0.25)]


def places(found):
    return np.array([each.estimate[:2] for each in found.sources])


@pytest.mark.parametrize("count", [1, 2, 3])
def test_steady_sources_are_counted_and_listed_from_the_strongest(yard, solved, count):
    found = solved(yard(*SOURCES[:count]))
    assert places(found) == pytest.approx(np.array(SOURCES)[:count, :2], abs=3)
    for source, (x_m, y_m, rate_g_s) in zip(found.sources, SOURCES, strict=False):
        assert source.region.holds(np.array([x_m, y_m]))
        assert source.estimate.rate_g_s == pytest.approx(rate_g_s, rel=0.5)
        assert [event[:2] for event in source.events] == [(0, 240 * 60)]
    assert found.estimate == found.sources[0].estimate


def test_a_source_that_stops_and_starts_has_events_that_allow_for_the_unseen_minutes(yard, solved):
    found = solved(yard((40, 60, 0.5, (60, 180), (360, 480)), minutes=600))
    assert len(found.sources) == 1 and "unsteady" in found.warnings
    for (_, event), (start, end) in zip(found.events, [(60, 180), (360, 480)], strict=True):
        assert event.start_range_s[0] <= 60 * start <= event.start_range_s[1] < event.start_range_s[0] + 1500
        assert event.end_range_s[0] <= 60 * end <= event.end_range_s[1]
        assert event.mass_range_kg[0] < 0.5 * 7.2 < event.mass_range_kg[1]
        assert event.mass_kg == pytest.approx(0.5 * 7.2, rel=0.4)


def test_each_event_has_its_own_rate(yard, solved):
    found = solved(yard((40, 60, 0.2, (0, 150)), (40, 60, 0.8, (300, 450)), minutes=450))
    (_, first), (_, second) = found.events
    assert len(found.sources) == 1 and second.rate_g_s / first.rate_g_s == pytest.approx(4, rel=0.25)


def test_sources_that_take_turns_are_not_merged(yard, solved):
    found = solved(yard((40, 60, 0.6, (0, 180)), (62, 45, 0.3, (180, 360)), minutes=360))
    assert places(found) == pytest.approx(np.array([(40, 60), (62, 45)]), abs=3)
    spans = [(number, event.start_s / 60, event.end_s / 60) for number, event in found.events]
    assert np.array(spans) == pytest.approx(np.array([(1, 0, 180), (2, 180, 360)]), abs=15)


def test_nothing_is_counted_as_released_in_a_gap_in_the_record(yard, solved):
    readings = yard((40, 60, 0.5), minutes=480)
    found = solved(readings[~readings.time_s.between(120 * 60, 360 * 60, inclusive="left")])
    assert [event[:2] for _, event in found.events] == [(0, 120 * 60), (360 * 60, 480 * 60)]


def test_a_puff_too_brief_to_trace_is_no_proof_of_clean_air(yard, solved):
    readings = yard()
    readings.loc[readings.time_s.between(6000, 6180) & readings.sensor.isin(["s0", "s4"]), "ch4_ppm"] += 5
    found = solved(readings)
    assert found.verdict == "inconclusive" and "100 to 103 minutes" in found.warnings["episode"]


def test_the_stated_detection_limit_is_borne_out(yard, solved):
    clean = solved(yard())
    assert clean.verdict == "no_source" and not clean.warnings and clean.sensitivity.seen_share > 0.95
    limit_g_s = clean.sensitivity.limit_g_s
    assert all(solved(yard((*place_m, limit_g_s))).detected for place_m in [(50, 50), (25, 70)])
    assert not solved(yard((50, 50, limit_g_s / 100))).detected


def test_clean_air_says_nothing_of_places_that_no_sensor_was_downwind_of(yard, solved):
    found = solved(yard(turning=False), (70, 200, 0, 100))
    assert found.verdict == "inconclusive" and "blind" in found.warnings
    assert np.isinf(found.sensitivity.rates_g_s[found.sensitivity.places_m[:, 0] > 105]).all()


def test_beams_that_never_leave_the_plume_do_not_take_it_for_background(solved):
    rng, ends_m = (
        np.random.default_rng(0),
        np.array([[-15, -30], [-20, -60], [-5, -45], [-12, -95], [2, -80]]),
    )
    minute, beam = np.divmod(np.arange(200), 5)
    from_deg = rng.normal(65, 15, 40)[minute]
    plume = GaussianResponse(2.5, np.radians(270 - from_deg), Width(0.25, 0.9), Width(0.15, 0.9))
    along = (np.insert(share * ends_m[beam], 2, 1.5, axis=1) for share in np.linspace(0, 1, 200))
    ppm = 600 * np.mean([plume(np.array([[12.0, -8, 0.5]]), each)[0] for each in along], axis=0)
    readings = pd.DataFrame(ends_m[beam], columns=["x_end_m", "y_end_m"]).assign(x_m=0, y_m=0, z_m=1.5)
    readings = readings.assign(time_s=60 * minute, ch4_ppm=2 + ppm * rng.lognormal(0, 0.15, 200))
    found = solved(readings.assign(wind_speed_m_s=2.5, wind_from_deg=from_deg), (-40, 40, -100, 20))
    assert np.quantile(ppm, 0.1) > 0.2 and len(found.sources) == 1
    assert found.region.holds(np.array([12, -8])) and found.errors(Source(12, -8, 0, 0.4)).rate_ratio < 2


def test_a_candidate_sharpens_the_answer_but_cannot_draw_a_source_to_itself(yard, solved):
    readings, listed = yard((40, 60, 0.5)), {"name": ["tank", "well"], "x_m": [40, 70], "y_m": [60, 20]}
    free, told = solved(readings), solved(readings, candidates=pd.DataFrame(listed))
    assert told.sources[0].candidate == "tank" and told.region.radius_m < free.region.radius_m
    misled = solved(readings, candidates=pd.DataFrame(listed | {"x_m": [55, 70]}))
    assert misled.sources[0].candidate is None and math.dist(misled.estimate[:2], (40, 60)) < 3


def test_the_command_lists_sources_and_events_with_their_dates(olfactbot, yard, tmp_path):
    readings = yard((40, 60, 0.6), (62, 38, 0.3, (120, 240)))
    readings["time"] = pd.Timestamp("2031-03-14 08:00") + pd.to_timedelta(readings.pop("time_s"), "s")
    readings.to_csv(tmp_path / "yard.csv", index=False)
    done = olfactbot("locate", "yard.csv", "--box", "0,100,0,100", "--origin", "50,10", "--out", "out")
    assert "2 sources found" in done.stdout and "source 1, 2031-03-14 08:00:00 to" in done.stdout
    saved, events = (
        json.loads((tmp_path / "out/location.json").read_text()),
        pd.read_csv(tmp_path / "out/events.csv"),
    )
    assert [saved[key] for key in ("x_m", "lat_deg")] == [
        saved["sources"][0][key] for key in ("x_m", "lat_deg")
    ]
    assert events.source.tolist() == [1, 2] and events.start[1][11:15] in ("09:4", "09:5", "10:0", "10:1")
    assert events.mass_kg.tolist() == pytest.approx([each["mass_kg"] for each in saved["sources"]], rel=1e-3)
    assert len(json.loads((tmp_path / "out/sources.geojson").read_text())["features"]) == 4


def test_a_leak_that_grows_is_one_source_with_two_events(yard, solved):
    found = solved(yard((40, 60, 0.2, (0, 240)), (40, 60, 2, (240, 480)), minutes=480))
    (_, first), (_, second) = found.events
    assert len(found.sources) == 1 and second.start_s == pytest.approx(240 * 60, abs=900)
    assert second.rate_g_s / first.rate_g_s == pytest.approx(10, rel=0.3)


def test_a_source_is_not_taken_to_stop_in_a_calm(yard, solved):
    readings = yard((40, 60, 0.5), minutes=480)
    readings.loc[readings.time_s.between(200 * 60, 330 * 60), ["wind_speed_m_s", "wind_from_deg"]] = 0
    assert [event[:2] for _, event in solved(readings).events] == [(0, 480 * 60)]


def test_one_glaring_reading_is_no_proof_of_clean_air(yard, solved):
    readings = yard()
    readings.loc[800, "ch4_ppm"] = 27
    assert solved(readings).verdict == "inconclusive"


@pytest.mark.parametrize("name", ["events.csv", "fit.csv"])
def test_an_input_in_the_output_folder_is_never_replaced(yard, tmp_path, name):
    yard(minutes=10).to_csv(path := tmp_path / name, index=False)
    before = path.read_bytes()
    with pytest.raises(UserError, match="no earlier result"):
        locate(path, out=tmp_path, overwrite=True)
    assert path.read_bytes() == before


def test_a_source_that_only_the_means_show_runs_for_as_long_as_it_was_fitted():
    times_s = 60.0 * np.r_[0:20, 100:130]
    steps = Steps(np.zeros(50), np.zeros(50, int), np.arange(51), times_s, np.ones(50))
    posterior = Posterior(Theta(rate=np.full((1, 9), 500.0)), np.full(9, 1 / 9), 9)
    events = events_of(Suspect(np.zeros(3), np.zeros(1), [], np.ones(50)), posterior, steps)
    assert np.array([event[:4] for event in events]) == pytest.approx(
        np.array([(0, 1200, 0.5, 0.6), (6000, 7800, 0.5, 0.9)])
    )
