"""Simulated searches: one, many, and tuned."""

from collections.abc import Callable

from jobs.job import Aim, Did, Job, Peer, Work, sets

FLOORS = {60: {}, 600: {"room.size_m": [32, 19, 3]}}
FILAMENTS = {15: {}, 150: {"plume.filaments.per_s": 150}}
STEP_S = 0.1
PLAIN = "a loop, on PyBullet's defaults"


def searching(scenario: str, overrides: dict[str, object]) -> Work:
    from olfactbot.experiments.search import search

    return lambda: Did(search(scenario, seed=1, overrides=overrides).episode.time_s)


def plain_episodes(overrides: dict[str, object]) -> Callable[..., float]:
    """Our controller, with the physics as PyBullet sets it up. The call gives the simulated seconds."""
    from olfactbot.controllers import make_controller
    from olfactbot.envs import SimulatedCarEnv, bullet
    from olfactbot.experiments.episode import run_episode

    bullet.PHYSICS_HZ, bullet.SOLVER_ITERATIONS = 240, 50
    env = SimulatedCarEnv("breeze", overrides=overrides)
    run_episode(env, make_controller("infotaxis"), 9)
    return lambda seed, **parameters: run_episode(env, make_controller("infotaxis", parameters), seed).time_s


def plain_search(floor: int) -> Work:
    episode = plain_episodes(FLOORS[floor])
    return lambda: Did(episode(1))


def comparing(scenario: str, episodes: int) -> Work:
    from olfactbot.experiments.compare import compare

    return lambda: Did(compare([scenario], ["infotaxis"], episodes, jobs=1).scores[0].total_steps)


def plain_comparison(episodes: int) -> Work:
    episode = plain_episodes({})
    return lambda: Did(sum(map(episode, range(3))) / STEP_S)


def numpy_grid(episodes: int) -> Work:
    from grid_speed import in_numpy

    return lambda: Did(in_numpy("grid-small", 3000))


def tuning(candidates: int) -> Work:
    from olfactbot.experiments.tune import tune

    def work() -> Did:
        tune(["breeze"], episodes=1, candidates=candidates, held_out=1, jobs=1)
        return Did(candidates + 2)

    return work


def niapy_tuning(candidates: int) -> Work:
    from niapy.algorithms.basic import CuckooSearch
    from niapy.problems import Problem
    from niapy.task import Task

    from olfactbot.controllers.bayesian.infotaxis import Infotaxis

    episode, ranges = plain_episodes({}), Infotaxis.TUNING

    class Searches(Problem):
        def _evaluate(self, values: list[float]) -> float:
            return episode(0, **dict(zip(ranges, map(float, values), strict=True)))

    def work() -> Did:
        task = Task(Searches(len(ranges), *zip(*ranges.values(), strict=True)), max_evals=6)
        CuckooSearch(population_size=4, seed=0).run(task)
        return Did(task.evals)

    return work


def driving(cars: int, mode: str = "vector_entry_point", steps: int = 1000) -> Work:
    import gymnasium
    from vector_car import NAME, drive

    env = gymnasium.make_vec(NAME, cars, mode)
    return lambda: Did(cars * steps, drive(env, steps, declare_chance=0.01))


JOBS = [
    Job(
        "search-breeze",
        "m²",
        (60, 600),
        lambda n: searching("breeze", FLOORS[n]),
        lambda n: f"olfactbot search breeze --seed 1 {sets(FLOORS[n])}",
        Peer(PLAIN, plain_search),
    ),
    Job(
        "search-office",
        "filaments/s",
        (15, 150),
        lambda n: searching("office", FILAMENTS[n]),
        lambda n: f"olfactbot search office --seed 1 {sets(FILAMENTS[n])}",
        Aim("real time", 1),
    ),
    Job(
        "compare",
        "episodes",
        (2, 20),
        lambda n: comparing("breeze", n),
        "olfactbot compare breeze --controller infotaxis --episodes {n} --jobs 1",
        Peer(PLAIN, plain_comparison),
    ),
    Job(
        "tune",
        "candidates",
        (3, 30),
        tuning,
        "olfactbot tune breeze --episodes 1 --candidates {n} --held-out 1 --jobs 1",
        Peer("niapy, over that loop", niapy_tuning, ("niapy",)),
    ),
    Job(
        "grid",
        "episodes",
        (2000, 20_000),
        lambda n: comparing("grid-small", n),
        "olfactbot compare grid-small --controller infotaxis --episodes {n} --jobs 1",
        Peer("NumPy", numpy_grid),
    ),
    Job(
        "vector",
        "cars",
        (100, 1000),
        driving,
        None,
        Peer("SyncVectorEnv", lambda n: driving(16, "sync", 300)),
    ),
]
