import pickle

import numpy as np
import pytest

from olfactbot.airflow.domain import solver_grid
from olfactbot.airflow.rans import solver
from olfactbot.airflow.rans.solver import solve
from olfactbot.airflow.settings import Airflow, Profile
from olfactbot.airflow.solution import NotConverged
from olfactbot.airflow.wind import LogWind
from olfactbot.errors import UserError
from olfactbot.rooms.room import Opening, Room

WINDOW, DOOR = Opening((0, 1, 1), (0, 2, 2), 0.5), Opening((6, 2.5, 0), (6, 3.5, 2))
DESK = (2, 1, 0, 3, 2.5, 0.8)


def room_with(*boxes, openings=(WINDOW, DOOR)):
    return Room((0, 0, 0), (6, 4, 3), np.array(boxes, float).reshape(-1, 6), openings)


def solved(room, **settings):
    settings = Airflow(**{"cell_m": 0.35} | settings)
    return solve(solver_grid(room, settings), settings)


def flows_m3_s(field):
    grid = field.grid
    widths = np.ix_(*map(np.diff, grid.edges_m))
    sections = [(grid.volumes_m3 / widths[axis]).take([0], axis) for axis in range(3)]
    return [faces * section for faces, section in zip(field.face_velocities_m_s, sections, strict=True)]


def test_flow_between_plates_becomes_a_parabola():
    ends = Opening((0, 0, 0), (0, 2, 1), 1.0), Opening((6, 0, 0), (6, 2, 1))
    channel = Room((0, 0, 0), (6, 2, 1), openings=ends)
    field = solved(channel, plane="xz", cell_m=0.04, laminar=True, viscosity_m2_s=0.05).field
    z = field.grid.centres_m[2]
    assert field.velocity(np.column_stack([0 * z + 4.5, 0 * z, z]))[:, 0] == pytest.approx(
        6 * z * (1 - z), abs=0.005
    )


@pytest.mark.parametrize("towards_deg", [0, 40, -100])
def test_a_profile_crosses_open_ground_unchanged(towards_deg):
    profile = Profile(speed_m_s=3, height_m=10, towards_deg=towards_deg, roughness_m=0.05)
    field = solved(
        Room((0, 0, 0), (100, 80, 40), outdoors=True), cell_m=6, wall_cell_m=1, profile=profile
    ).field
    points = field.grid.points_m().reshape(-1, 3)
    expected = LogWind(3, profile.towards_rad, 10, 0.05).velocity(points, 0)
    assert field.velocity_m_s.reshape(-1, 3) == pytest.approx(expected, abs=0.04 * profile.speed_m_s)


@pytest.mark.parametrize(
    ("openings", "flow_m3_s"),
    [
        ((WINDOW, DOOR), 0.5),
        ((Opening((0, 1, 1), (0, 1.5, 1.5), -2.0), DOOR), -0.5),
        ((Opening((0, 1, 1), (0, 1.02, 1.02), 20.0), DOOR), 0.008),
        ((WINDOW, Opening((6, 1, 2), (6, 1.1, 2.1))), 0.5),
        ((WINDOW, Opening(WINDOW.low_m, WINDOW.high_m), DOOR), 0.5),
        ((WINDOW, Opening((1, 0, 0), (2, 0, 2), 0.0), Opening((1, 0, 0), (2, 0, 2)), DOOR), 0.5),
    ],
    ids=["window", "extractor", "inlet under a cell", "small outlet", "inlet over an outlet", "shut door"],
)
def test_what_enters_leaves_and_every_cell_balances(openings, flow_m3_s):
    flows = flows_m3_s(solved(room_with(DESK, openings=openings)).field)
    assert flows[0].sum(axis=(1, 2)) == pytest.approx(flow_m3_s, rel=1e-6)
    assert np.abs(sum(np.diff(flow, axis=axis) for axis, flow in enumerate(flows))).max() < 1e-9


def test_an_inlet_may_lie_on_a_box():
    vent = Opening((2.2, 1.5, 0.8), (2.7, 2, 0.8), 1.0)
    field = solved(room_with(DESK, openings=(vent, DOOR))).field
    assert flows_m3_s(field)[0][-1].sum() == pytest.approx(0.25)
    assert field.velocity(np.array([[2.45, 1.75, 1.2]]))[0, 2] > 0.8


def test_a_mirrored_and_turned_room_has_the_same_wind():
    def turned(x, y, z):
        return y, 6 - x, z

    def corners(low, high):
        both = turned(*low), turned(*high)
        return tuple(np.min(both, axis=0)), tuple(np.max(both, axis=0))

    openings = tuple(Opening(*corners(o.low_m, o.high_m), o.inflow_m_s) for o in (WINDOW, DOOR))
    other = Room((0, 0, 0), (4, 6, 3), np.reshape(corners(DESK[:3], DESK[3:]), (1, 6)), openings)
    points = np.random.default_rng(0).uniform(0, [6, 4, 3], (300, 3))
    u, v, w = solved(room_with(DESK), tolerance=1e-7).field.velocity(points).T
    theirs = solved(other, tolerance=1e-7).field.velocity(np.column_stack(turned(*points.T)))
    assert theirs == pytest.approx(np.column_stack([v, -u, w]), abs=1e-4)


def test_the_default_tolerance_leaves_little_to_converge():
    usual, strict = (solved(room_with(DESK), tolerance=t).field.velocity_m_s for t in (1e-5, 1e-8))
    assert np.abs(usual - strict).max() < 0.005 * WINDOW.inflow_m_s


def test_a_sealed_space_stays_still():
    field = solved(room_with((0, 3.55, 0, 6, 3.6, 3))).field
    behind = field.grid.centres_m[1] > 3.6
    assert not field.grid.solid[:, behind].all()
    assert not field.velocity_m_s[:, behind].any() and not field.eddy_viscosity_m2_s[:, behind].any()


def test_smoothing_is_taken_away_if_the_calmed_flow_stays_steady(monkeypatch):
    sharp = solved(room_with(DESK))
    monkeypatch.setattr(solver, "SMOOTHING_SHARES", (0.3,))
    let_go = solved(room_with(DESK))
    assert let_go.convergence.smoothing_m_s == 0
    assert let_go.convergence.iterations > sharp.convergence.iterations
    assert let_go.field.velocity_m_s == pytest.approx(sharp.field.velocity_m_s, abs=0.003)

    cut_short = solved(room_with(DESK), max_iterations=let_go.convergence.iterations - 1)
    assert cut_short.convergence.smoothing_m_s == pytest.approx(0.15)
    assert cut_short.convergence.residual <= 1e-5


def test_smoothing_comes_only_with_a_stall_and_is_reported(monkeypatch):
    sharp = solved(room_with(DESK))
    iterate = solver.Flow.iterate
    monkeypatch.setattr(solver.Flow, "iterate", lambda flow: max(iterate(flow), flow.smoothing_m_s == 0))
    smooth = solved(room_with(DESK))
    assert sharp.convergence.smoothing_m_s == 0 < smooth.convergence.smoothing_m_s
    assert smooth.convergence.residual <= 1e-5
    assert 1e-3 < np.abs(sharp.field.velocity_m_s - smooth.field.velocity_m_s).max() < 0.2


def test_an_unfinished_solve_gives_no_wind_and_its_error_crosses_processes():
    with pytest.raises(NotConverged, match="did not converge in 20 iterations") as caught:
        solved(room_with(), max_iterations=20)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_the_error_names_the_criterion_that_failed(monkeypatch):
    with pytest.raises(NotConverged, match=r"its residual is \S+ and must fall to 1e-05"):
        solved(room_with(), max_iterations=20)
    monkeypatch.setattr("olfactbot.airflow.rans.flow.Flow.largest_change", lambda flow: 0.1)
    with pytest.raises(NotConverged, match=r"still changes by 0.05 m/s .* must fall to 0.0025 m/s"):
        solved(room_with(), cell_m=0.5, tolerance=1e-3, max_iterations=150)


@pytest.mark.parametrize(
    ("room", "message"),
    [
        (room_with(openings=(DOOR,)), "Nothing moves the air"),
        (room_with(openings=(WINDOW,)), "no path to an outlet"),
        (room_with((3, 0, 0, 3.01, 4, 3)), "no path to an outlet"),
        (room_with((0, 0.5, 0, 1, 2.5, 2.5)), "touches no air"),
        (room_with((0, 0, 0, 6, 4, 3), openings=()), "Nothing moves the air"),
    ],
)
def test_rooms_with_no_steady_flow_are_explained(room, message):
    with pytest.raises(UserError, match=message):
        solved(room)
