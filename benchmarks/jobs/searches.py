"""Simulated searches: one, many, and tuned."""

from jobs.job import Did, Job, Work, sets

FLOORS = {60: {}, 600: {"room.size_m": [32, 19, 3]}}
FILAMENTS = {15: {}, 150: {"plume.filaments.per_s": 150}}


def searching(scenario: str, overrides: dict[str, object]) -> Work:
    from olfactbot.experiments.search import search

    return lambda: Did(search(scenario, seed=1, overrides=overrides).episode.time_s)


def comparing(scenario: str, episodes: int) -> Work:
    from olfactbot.experiments.compare import compare

    return lambda: Did(compare([scenario], ["infotaxis"], episodes, jobs=1).scores[0].total_steps)


def tuning(candidates: int) -> Work:
    from olfactbot.experiments.tune import tune

    return lambda: tune(["breeze"], episodes=1, candidates=candidates, held_out=1, jobs=1)


def driving(cars: int) -> Work:
    import gymnasium
    from vector_car import NAME, drive

    env = gymnasium.make_vec(NAME, cars)
    return lambda: Did(cars * 1000, drive(env, 1000, declare_chance=0.01))


JOBS = [
    Job(
        "search-breeze",
        "m²",
        (60, 600),
        lambda n: searching("breeze", FLOORS[n]),
        lambda n: f"olfactbot search breeze --seed 1 {sets(FLOORS[n])}",
    ),
    Job(
        "search-office",
        "filaments/s",
        (15, 150),
        lambda n: searching("office", FILAMENTS[n]),
        lambda n: f"olfactbot search office --seed 1 {sets(FILAMENTS[n])}",
    ),
    Job(
        "compare",
        "episodes",
        (2, 20),
        lambda n: comparing("breeze", n),
        "olfactbot compare breeze --controller infotaxis --episodes {n} --jobs 1",
    ),
    Job(
        "tune",
        "candidates",
        (3, 30),
        tuning,
        "olfactbot tune breeze --episodes 1 --candidates {n} --held-out 1 --jobs 1",
    ),
    Job(
        "grid",
        "episodes",
        (2000, 20_000),
        lambda n: comparing("grid-small", n),
        "olfactbot compare grid-small --controller infotaxis --episodes {n} --jobs 1",
    ),
    Job(
        "vector",
        "cars",
        (100, 1000),
        driving,
        None,
    ),
]
