"""The emulated car, driven in circles over its serial link, and the replay of its log."""

from contextlib import closing

from jobs.job import Job, Work

DRIVE = """exec 3< <(exec olfactbot car emulate --fast); trap "kill $!; wait $! || true" EXIT
read -r port <&3
olfactbot search --port "$port" --controller car_log:Circler --set search.time_limit_s={n}"""


def emulating(seconds: int) -> Work:
    from car_log import Circler

    from olfactbot.experiments.real_search import real_search
    from olfactbot.hardware.chassis import Chassis
    from olfactbot.hardware.profile import equip
    from olfactbot.hardware.virtual import LockstepPort, VirtualCar, emulated_board

    def work() -> None:
        scenario, profile = equip("breeze", None, {"search.time_limit_s": seconds})
        with closing(VirtualCar(emulated_board(profile), Chassis(scenario, profile, 0))) as car:
            real_search(
                scenario, LockstepPort(car, 115_200), "run", Circler(), profile=profile, overwrite=True
            )

    return work


def replaying(seconds: int) -> Work:
    from car_log import Circler

    from olfactbot.experiments.replay import replay
    from olfactbot.experiments.run_log import load_run

    return lambda: replay(load_run("run"), Circler())


JOBS = [
    Job("car-emulate", "s", (30, 300), emulating, DRIVE),
    Job(
        "car-replay",
        "s",
        (30, 300),
        replaying,
        "olfactbot car replay run --controller car_log:Circler",
        prepare=lambda n: emulating(n)(),
    ),
]
