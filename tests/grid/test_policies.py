import numpy as np
import pytest

from olfactbot.controllers.grid import BUILT_IN, make_policy
from olfactbot.envs.grid import GridEnv
from olfactbot.errors import UserError
from olfactbot.gridworld.belief import first_belief

WORLDS = {
    "line": ("grid-large", {"grid.dimensions": 1}),
    "plane": ("grid-small", {"grid.lambda_cells": 1.3, "grid.intensity": 5}),
    "space": ("grid-small", {"grid.dimensions": 3, "grid.intensity": 3}),
    "wind": ("grid-windy", {}),
}


def wander(world, oracle_for, steps):
    """Our belief and the oracle's along a random walk that drifts to a wall and pushes on it."""
    env = GridEnv(WORLDS[world][0], overrides=WORLDS[world][1])
    oracle, rng, seed = oracle_for(env.problem), np.random.default_rng(0), 0
    seen, _ = env.reset(seed=seed)
    p = oracle.first_belief(env.problem.start, seen["hits"])
    for _ in range(steps):
        yield oracle, env.belief, p
        seen, _, *ended, _ = env.step(rng.choice([1, 1, 1, 1, *range(env.action_space.n)]))
        if any(ended):
            seen, _ = env.reset(seed=(seed := seed + 1))
            p = np.ones_like(p)
        p = oracle.outcomes(p, seen["position"])[1][seen["hits"]]


def ready(name, belief, **parameters):
    policy = make_policy(name, parameters)
    policy.reset(belief.problem, 0)
    return policy


@pytest.mark.parametrize("world", WORLDS)
def test_beliefs_and_chances_match_the_oracle(world, oracle_for):
    at_a_wall = 0
    for oracle, belief, p in wander(world, oracle_for, 150):
        np.testing.assert_allclose(belief.probabilities, p, atol=1e-10)
        assert belief.entropy_bits == pytest.approx(-p[p > 0] @ np.log2(p[p > 0]), abs=1e-8)
        ends, (finding, hits) = oracle.ends(belief.cell), belief.chances()
        assert belief.moves == list(ends)
        for move, end in ends.items():
            assert [finding[move], *hits[move]] == pytest.approx(
                [p[*end], *oracle.outcomes(p, end)[0]], abs=1e-10
            )
        at_a_wall += len(ends) < len(finding)
    assert at_a_wall


@pytest.mark.parametrize("name", ["infotaxis", "space-aware", "mean-distance", "greedy", "voting"])
@pytest.mark.parametrize("world", WORLDS)
def test_costs_match_the_oracle(world, name, oracle_for):
    policy = make_policy(name)
    for step, (oracle, belief, p) in enumerate(wander(world, oracle_for, 70)):
        if step % 4 == 0:
            policy.reset(belief.problem, 0)
            assert policy.costs(belief) == pytest.approx(oracle.costs(name, p, belief.cell), abs=1e-8)


@pytest.mark.parametrize("world", WORLDS)
def test_most_likely_heads_for_the_peak(world, oracle_for):
    for oracle, belief, _ in wander(world, oracle_for, 15):
        expected = oracle.costs("most-likely", belief.probabilities, belief.cell).argmin()
        assert ready("most-likely", belief).act(belief) == expected


@pytest.mark.parametrize(
    ("world", "steps", "discount"), [("line", 4, 0.9), ("plane", 2, 1), ("wind", 3, 0.999)]
)
def test_looking_ahead_matches_the_oracle(world, steps, discount, oracle_for):
    for step, (oracle, belief, p) in enumerate(wander(world, oracle_for, 61)):
        if step % 30 == 0:
            costs = ready("infotaxis", belief, steps=steps, discount=discount).costs(belief)
            assert -costs == pytest.approx(oracle.gains(p, belief.cell, steps, discount), abs=1e-8)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [*((name, {}) for name in BUILT_IN if name != "random"), ("infotaxis", {"steps": 3})],
)
def test_a_sure_source_next_door_is_taken(name, parameters, problem_for):
    belief = first_belief(problem_for("grid-small"), 1)
    belief.p[:], belief.p_bits[:] = 0, 0
    belief.p[9, 10] = 1
    assert ready(name, belief, **parameters).act(belief) == 3


def test_random_is_uniform_over_the_legal_moves(problem_for):
    belief = first_belief(problem_for("grid-small"), 1)
    for _ in range(9):
        belief = belief.after(0, 0)
    policy, moves = make_policy("random"), []
    for seed in range(1500):
        policy.reset(belief.problem, seed)
        moves.append(policy.act(belief))
    assert np.bincount(moves) == pytest.approx([0, 500, 500, 500], rel=0.12)


def test_looking_ahead_leaves_the_belief_alone_and_refuses_the_impossible(problem_for):
    belief = first_belief(problem_for("grid-small"), 1)
    before, following = belief.probabilities.copy(), belief.after(1, 2)
    assert (following.position, following.steps, following.hits) == ((10, 9), 1, 2)
    assert (belief.position, belief.steps) == ((9, 9), 0)
    assert (belief.probabilities == before).all()
    belief.p[:] = 0
    belief.p[9, 10] = 1
    for move, hits in [(4, 0), (-1, 0), (0, 3), (0, -1), (3, 0)]:
        with pytest.raises(UserError, match="cannot give"):
            belief.after(move, hits)
