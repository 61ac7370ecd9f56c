"""Check values from running OTTO, and the means in Loisy & Heinonen (2023), figure 6."""

import numpy as np
import pytest

from olfactbot.controllers.grid import make_policy
from olfactbot.experiments.grid_episodes import run_grid_batch
from olfactbot.gridworld.belief import first_belief
from olfactbot.scenarios.grid import load_grid_scenario

CASES = {
    "1, 1": ("grid-small", 1),
    "1, 2": ("grid-small", 2),
    "3, 2": ("grid-large", 2),
    "windy": ("grid-windy", 2.5),
    "sparse": ("grid-sparse", 0.25),
}


@pytest.fixture
def problem(case, problem_for):
    return problem_for(CASES[case][0], intensity=CASES[case][1])


@pytest.mark.parametrize(
    ("case", "shape", "limit", "first_hits", "entropy"),
    [
        ("1, 1", [19, 19], 642, [0.84919, 0.15081], 5.598730),
        ("1, 2", [19, 19], 500, [0.74718, 0.17718, 0.07564], 5.879786),
        ("3, 2", [53, 53], 2188, [0.83100, 0.12892, 0.04008], 8.651968),
        ("windy", [81, 41], 10_000, [1], 9.702019),
        ("sparse", [81, 41], 10_000, [1], 9.442651),
    ],
)
def test_the_problems_are_the_published_ones(problem, shape, limit, first_hits, entropy):
    assert (problem.shape.tolist(), problem.step_limit) == (shape, limit)
    assert problem.first_hit_probabilities == pytest.approx([0, *first_hits], abs=1e-5)
    assert first_belief(problem, 1).entropy_bits == pytest.approx(entropy, abs=1e-6)


@pytest.mark.parametrize(
    ("case", "name", "scores", "moves", "still_looking"),
    [
        ("1, 1", "infotaxis", [0.453900], "021133030022221111333330030002", 0.563601),
        ("1, 1", "space-aware", [4.354614], "021133000311112222000003333311", 0.565969),
        ("1, 2", "infotaxis", [0.478462], "021133300002222211111133333330", 0.755144),
        ("1, 2", "space-aware", [4.588549], "021133300002222112111133333330", 0.763482),
        ("3, 2", "infotaxis", [0.257037], "022222211111133333333333300000", 0.982404),
        ("3, 2", "space-aware", [7.460529], "022111111333333300000000000022", 0.981403),
        ("windy", "infotaxis", [0.278093, 0.192518, 0.234420], "021133300300000000000000222222", 0.964451),
        ("windy", "space-aware", [8.521554, 8.605315, 8.564613], "021133300000000000000000000002", 0.966063),
        ("sparse", "infotaxis", [0.229713, 0.066523, 0.124428], "021200333113000222033033120022", 0.834898),
        ("sparse", "space-aware", [8.324411, 8.473706, 8.419408], "021200333113000222003300222111", 0.828440),
    ],
)
def test_a_search_with_no_hits_goes_as_ottos_does(problem, name, scores, moves, still_looking):
    policy, belief = make_policy(name), first_belief(problem, 1)
    policy.reset(problem, 0)
    assert abs(policy.costs(belief)) == pytest.approx((scores + scores[-1:] * 3)[:4], abs=1e-6)
    made, looking = "", 1.0
    for _ in moves:
        move = policy.act(belief)
        made, looking = made + str(move), looking * (1 - belief.chances()[0][move])
        belief = belief.after(move, 0)
    mirrored = moves.translate(str.maketrans("23", "32"))
    assert made in ((moves, mirrored) if problem.windy else (moves,))
    assert looking == pytest.approx(still_looking, abs=1e-6)


@pytest.mark.parametrize(
    ("scenario", "name", "published", "episodes"),
    [
        ("grid-small", "infotaxis", 13.76, 10_000),
        ("grid-small", "space-aware", 13.58, 5000),
        ("grid-large", "infotaxis", 37.15, 2000),
        ("grid-large", "space-aware", 34.67, 800),
        ("grid-windy", "infotaxis", 72.2, 1200),
        ("grid-windy", "space-aware", 67.0, 600),
        ("grid-sparse", "infotaxis", 246, 300),
        ("grid-sparse", "space-aware", 294, 100),
    ],
)
def test_mean_steps_are_within_three_standard_errors_of_the_published(scenario, name, published, episodes):
    played = run_grid_batch(load_grid_scenario(scenario), name, range(episodes))
    mean = np.average(played.mean_steps, weights=played.found_probability)
    assert mean == pytest.approx(published, abs=3 * played.mean_steps.std() / episodes**0.5)
