from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from olfactbot.airflow import cache
from olfactbot.airflow.cache import cache_folder, kept_table, solve_room
from olfactbot.airflow.settings import Airflow
from olfactbot.airflow.solution import NotConverged
from olfactbot.dispersion import transport
from olfactbot.rooms.room import Opening, Room

DOOR = Opening((6, 2, 0), (6, 3, 2))
ROOM = Room((0, 0, 0), (6, 4, 3), openings=(Opening((0, 1, 1), (0, 2, 2), 0.5), DOOR))
COARSE = Airflow(cell_m=0.5)


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("OLFACTBOT_CACHE", str(tmp_path))


def test_a_second_call_reads_the_same_wind():
    first, second = solve_room(ROOM, COARSE), solve_room(ROOM, COARSE)
    assert (first.cached, second.cached) == (False, True)
    assert first.convergence == second.convergence
    for name in (*cache.CELL_ARRAYS, "face_velocities_m_s"):
        np.testing.assert_equal(getattr(first.field, name), getattr(second.field, name))


@pytest.mark.parametrize(
    ("room", "settings"),
    [
        (replace(ROOM, boxes_m=np.array([[2, 1, 0, 3, 2, 1.0]])), COARSE),
        (replace(ROOM, openings=(Opening((0, 1, 1), (0, 2, 2), 0.6), DOOR)), COARSE),
        (ROOM, Airflow(cell_m=0.5, inlet_turbulence=0.2)),
        (ROOM, Airflow(cell_m=0.5, tolerance=1e-6)),
    ],
)
def test_any_change_is_solved_afresh(room, settings):
    solve_room(ROOM, COARSE)
    assert not solve_room(room, settings).cached


def test_an_unconverged_wind_is_not_kept():
    with pytest.raises(NotConverged):
        solve_room(ROOM, Airflow(cell_m=0.5, max_iterations=3))
    assert not solve_room(ROOM, COARSE).cached


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_file_is_replaced(kept):
    solve_room(ROOM, COARSE)
    (path,) = cache_folder().glob("*.npz")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    assert [solve_room(ROOM, COARSE).cached for _ in range(2)] == [False, True]


def test_workers_solve_once_between_them():
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(lambda _: solve_room(ROOM, COARSE).cached, range(3))) == [False, True, True]


def test_a_cache_that_cannot_be_written_costs_only_a_warning(tmp_path, caplog):
    (tmp_path / "airflow").write_text("a file in the folder's place")
    assert solve_room(ROOM, COARSE).field.velocity_m_s.any()
    assert "Set OLFACTBOT_CACHE" in caplog.text


def test_a_full_cache_drops_its_oldest_wind_and_nothing_else(monkeypatch):
    monkeypatch.setattr(cache, "MAX_CACHE_BYTES", 1)
    solve_room(ROOM, COARSE)
    (notes := cache_folder() / "notes.npz").write_text("the user's")
    solve_room(ROOM, Airflow(cell_m=1))
    assert solve_room(ROOM, Airflow(cell_m=1)).cached and notes.exists()
    assert not solve_room(ROOM, COARSE).cached


def test_gas_is_solved_without_blas_threads_which_crawl_on_a_busy_machine(monkeypatch):
    def count_threads(multigrid, source, tolerance):
        threads.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return source

    threads, gas = set(), transport.Transport(solve_room(ROOM, COARSE).field)
    monkeypatch.setattr(transport, "_refine", count_threads)
    with threadpool_limits(2, "blas"):
        gas.steady(gas.release(np.ones(3)))
    assert threads == {1}


def test_a_table_is_kept_for_its_wind_and_points_alone():
    wind, points_m, rng = solve_room(ROOM, COARSE).field, np.ones((2, 3)), np.random.default_rng(0)

    def table(wind, points_m):
        return kept_table(wind, [points_m], lambda: rng.random(3, np.float32)).tobytes()

    first = table(wind, points_m)
    assert table(solve_room(ROOM, COARSE).field, points_m) == first
    assert table(wind, points_m + 0.1) != first
    assert table(replace(wind, k_m2_s2=2 * wind.k_m2_s2), points_m) != first
