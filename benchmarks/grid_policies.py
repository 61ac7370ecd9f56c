"""Mean steps on the four published problems, with 95% intervals. Name some problems to run only those."""

import sys

from olfactbot.experiments.compare import compare
from olfactbot.experiments.grid_rollout import estimate_mean_steps
from olfactbot.scenarios.grid import load_grid_scenario

EPISODES = {
    "grid-small": (20_000, 5000, 10_000),
    "grid-large": (20_000, 2000, 2000),
    "grid-windy": (4000, 1500, 1000),
    "grid-sparse": (1000, 600, 400),
}
"""For the published policies, for the planner, and for the planner with the luck taken out."""

if __name__ == "__main__":
    for name in sys.argv[1:] or EPISODES:
        published, planned, predicted = EPISODES[name]
        for policy, episodes in (("infotaxis", published), ("space-aware", published), ("planner", planned)):
            (score,) = compare([name], [policy], episodes, jobs=1).scores
            margin = (score.mean_steps_ci[1] - score.mean_steps_ci[0]) / 2
            print(
                f"{name}, {policy}, {episodes:,} episodes: {score.mean_steps:.2f} ± {margin:.2f}, "
                f"fails {score.failure_probability:.1e}",
                flush=True,
            )
        mean, error = estimate_mean_steps(load_grid_scenario(name), range(predicted))
        print(
            f"{name}, planner less its luck, {predicted:,} episodes: {mean:.2f} ± {1.96 * error:.2f}",
            flush=True,
        )
