import json
import signal
import zipfile
from pathlib import Path

import numpy as np
import pytest

from olfactbot.controllers.grid.planner import Planner, look_ahead
from olfactbot.controllers.grid.pooling import make_pooling, successor_features
from olfactbot.controllers.grid.value import SHIPPED, Value
from olfactbot.errors import UserError
from olfactbot.experiments.grid_episodes import run_grid_batch
from olfactbot.experiments.grid_learning import learn
from olfactbot.experiments.grid_rollout import estimate_mean_steps, rollout
from olfactbot.gridworld.belief import first_belief
from olfactbot.gridworld.soap import Soap
from olfactbot.gridworld.world import begin
from olfactbot.scenarios.grid import load_grid_scenario


def walked(problem, moves):
    belief = first_belief(problem, 1)
    for step, move in enumerate(moves):
        belief = belief.after(move, step % 3 == 2)
    return belief


@pytest.mark.parametrize(("name", "dimensions"), [("grid-large", 1), ("grid-windy", 2), ("grid-small", 3)])
def test_pooling_keeps_chances_and_mean_distances(name, dimensions, problem_for):
    problem = problem_for(name, dimensions=dimensions)
    belief = walked(problem, [0, 2 * dimensions - 2, 2 * dimensions - 2])
    # Knots for a grid twice as wide reach every cell.
    features, chances, distances = successor_features(make_pooling(problem, 2 * problem.shape), belief)
    assert chances == pytest.approx(belief.chances()[1].ravel(), rel=1e-4)
    assert (features[:, :-1] ** 2).sum(axis=1) == pytest.approx(1, rel=1e-4)
    for row, distance in enumerate(distances):
        following = belief.after(*divmod(row, problem.levels))
        apart = abs(np.indices(problem.shape).T - following.cell).T.sum(axis=0)
        assert distance == pytest.approx((apart * following.probabilities).sum(), rel=1e-4)


@pytest.mark.parametrize(("name", "turn"), [("grid-small", [3, 2, 0, 1]), ("grid-windy", [0, 1, 3, 2])])
def test_a_turned_search_has_the_same_features(name, turn, problem_for):
    problem, moves = problem_for(name), [0, 0, 2, 0, 2, 1, 2]
    pooling = make_pooling(problem, problem.shape)
    plain, turned = (
        successor_features(pooling, walked(problem, each))[0].reshape(4, -1)
        for each in (moves, [turn[move] for move in moves])
    )
    np.testing.assert_allclose(turned[turn], plain, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "best_heuristic", "episodes"),
    [
        ("grid-small", 13.58, 1500),
        ("grid-large", 34.67, 600),
        ("grid-windy", 67.0, 150),
        ("grid-sparse", 243, 40),
    ],
)
def test_the_shipped_values_beat_the_published_heuristics(name, best_heuristic, episodes):
    scenario = load_grid_scenario(name)
    mean, error = estimate_mean_steps(scenario, range(episodes))
    assert mean + 2 * error < best_heuristic
    played = run_grid_batch(scenario, "planner", range(episodes // 4))
    assert played.found_probability.mean() > 0.999
    assert played.mean_steps.mean() == pytest.approx(
        mean, abs=3 * played.mean_steps.std() / (episodes // 4) ** 0.5
    )


def test_a_value_learnt_on_a_new_problem_beats_infotaxis_there(olfactbot, tmp_path):
    (tmp_path / "line.toml").write_text(
        "[grid]\ndimensions = 1\nlambda_cells = 2\nintensity = 0.5\n"
        '[controllers.planner]\nvalue = "line.npz"\n'
    )
    run = olfactbot("learn", "line.toml", "--steps", 60_000, "--out", "line.npz", "--json")
    assert json.loads(run.stdout)["files"] == ["line.npz"]
    scenario = load_grid_scenario(tmp_path / "line.toml")
    planned, plain = (run_grid_batch(scenario, name, range(2000)) for name in ("planner", "infotaxis"))
    saved = plain.mean_steps - planned.mean_steps
    assert saved.mean() > 3 * saved.std() / 2000**0.5
    assert planned.found_probability.mean() > 0.999
    with pytest.raises(UserError, match="already exists"):
        learn(scenario, out=tmp_path / "line.npz")


def test_a_seed_fixes_what_is_learnt_and_it_is_saved_exactly(tmp_path):
    first, second = (
        learn("grid-small", 10_000, 7, overrides={"grid.dimensions": 1}, out=tmp_path / name) for name in "ab"
    )
    loaded = Value.load(tmp_path / "b")
    assert (loaded.grid, loaded.shape) == (first.grid, second.shape)
    assert all(np.array_equal(*pair) for pair in zip(first.layers, loaded.layers, strict=True))


def test_a_value_that_cannot_serve_is_refused(tmp_path):
    parts = dict(np.load(SHIPPED[0]))
    np.savez(tmp_path / "newer", **parts | {"version": 2})
    np.savez(tmp_path / "narrow", **parts | {"layer_0": parts["layer_0"][1:]})
    np.savez(tmp_path / "pickled", **parts | {"layer_1": np.array([None])})
    (tmp_path / "cut.npz").write_bytes(SHIPPED[0].read_bytes()[:5000])
    with zipfile.ZipFile(tmp_path / "other.npz", "w") as archive:
        archive.writestr("notes.txt", "hello")
    messages = {"newer": "upgrade", "missing": "Cannot read"}
    for name in ("newer", "narrow", "pickled", "cut", "other", "missing"):
        scenario = load_grid_scenario(
            "grid-small", {"controllers.planner.value": str(tmp_path / f"{name}.npz")}
        )
        with pytest.raises(UserError, match=messages.get(name, "is not a value")):
            run_grid_batch(scenario, "planner", range(1))
    with pytest.raises(UserError, match=r"3-dimensional.*olfactbot learn"):
        run_grid_batch(load_grid_scenario("grid-small", {"grid.dimensions": 3}), "planner", range(1))


def test_soap_solves_badly_conditioned_least_squares():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(200, 6)) * np.logspace(0, -2, 6) @ np.linalg.qr(rng.normal(size=(6, 6)))[0]
    truth, weights = rng.normal(size=(6, 2)), np.zeros((6, 2))
    optimiser = Soap(weights)
    for rate in np.linspace(0.05, 0, 1000):
        optimiser.descend(inputs.T @ inputs @ (weights - truth), rate)
    np.testing.assert_allclose(weights, truth, atol=0.01)


def test_a_value_of_the_first_format_still_means_the_same(problem_for):
    sample = Path(__file__).with_name("value_1.npz")
    problem = problem_for("grid-small", dimensions=1)
    planner = Planner(value=sample)
    planner.reset(problem, 0)
    assert look_ahead(planner.rule, first_belief(problem, 1))[0] == pytest.approx([5.8666, 6.0233], rel=1e-4)


def test_ctrl_c_inside_compiled_code_raises_and_does_not_crash(problem_for):
    problem, planner = problem_for("grid-sparse"), Planner()
    planner.reset(problem, 0)
    for work in (lambda: rollout(problem, planner.rule, 0, 0.0, 0.0, 50), lambda: begin(problem, 0)):
        work()
        usual = signal.signal(signal.SIGALRM, signal.default_int_handler)
        for _ in range(30):
            # numba wraps it in a SystemError.
            with pytest.raises((KeyboardInterrupt, SystemError)):
                signal.setitimer(signal.ITIMER_REAL, 0.003)
                for _ in range(100_000):
                    work()
        signal.signal(signal.SIGALRM, usual)
