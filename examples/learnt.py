"""A learnt policy as a controller. `train_policy.py` trains it. From the repository's root:

olfactbot search --controller examples.learnt:Learnt
olfactbot compare --controller infotaxis --controller examples.learnt:Learnt

It runs the network in NumPy, so it needs neither PyTorch nor stable-baselines3.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from olfactbot import Command, Mission, Observation, UserError
from olfactbot.arrays import Bools, Floats
from olfactbot.files import atomic
from olfactbot.rooms.room import Room

SHIPPED = Path(__file__).with_name("policy.json")
DECISION_S = 0.5
MOVES = np.array([(1, 0), (1, 0.4), (1, -0.4), (0.3, 1), (0.3, -1), (0, 0)])
"""Speed and turn, as shares of the car's limits. The last declares that the source is here."""
DECLARE = len(MOVES) - 1
WIND_MEMORY = 0.8

Layers = Sequence[tuple[Floats, Floats]]


class Features:
    """What the network sees, with a row for each car. Points and directions are complex numbers, x + iy.

    The network has no memory, so this keeps the mean wind, the last reading, and where the best one was.
    """

    def __init__(self, cars: int, room: Room) -> None:
        self._centre = complex(*np.mean([room.low_m[:2], room.high_m[:2]], axis=0))
        self._wind, self._last_place, self._best_place = np.zeros((3, cars), complex)
        self._last, self._best = np.zeros((2, cars))

    def see(self, seen: Mapping[str, Floats], starting: Bools, cars: Bools | slice = slice(None)) -> Floats:
        """Take in an observation of `cars`, of which those that are `starting` have a new episode."""
        pose, velocity, air = seen["pose"][cars], seen["velocity"][cars], seen["wind_m_s"][cars]
        place, facing = pose[:, 0] + 1j * pose[:, 1], np.exp(1j * pose[:, 2])
        levels = np.log1p(seen["ppm"][cars]) / 4
        level, new = levels.mean(axis=1), starting[cars]

        wind = (air[:, 0] + velocity[:, 0] + 1j * air[:, 1]) * facing + WIND_MEMORY * self._wind[cars] * ~new
        downwind = np.exp(1j * np.angle(wind))
        last = np.where(new, level, self._last[cars])
        better = new | (level > self._best[cars])
        best = np.where(better, level, self._best[cars])
        # The Nose reports the air of half a second ago.
        best_place = np.where(new, place, np.where(better, self._last_place[cars], self._best_place[cars]))
        self._wind[cars], self._last[cars], self._last_place[cars] = wind, level, place
        self._best[cars], self._best_place[cars] = best, best_place

        to_best = (best_place - place) / (0.5 + np.abs(best_place - place))
        arrows = [
            downwind / facing,
            to_best / facing,
            to_best / downwind,
            (place - self._centre) / downwind / 3,
        ]
        gas = [
            level,
            best,
            best - level,
            np.tanh(6 * (level - last)),
            np.tanh(8 * (levels[:, 0] - levels[:, 1])),
        ]
        parts = [*np.real(arrows), *np.imag(arrows), *gas, velocity[:, 1], seen["ranges_m"][cars] - 1]
        return np.column_stack(parts).astype(np.float32)


class Learnt:
    def __init__(self, file: str | Path = SHIPPED) -> None:
        self._layers = load_layers(Path(file))

    def reset(self, mission: Mission, seed: int) -> None:
        car = self._car = mission.car
        if not car.anemometer or len(car.range_finders.angles_deg) != 5 or len(car.sensors.heads) != 2:
            raise UserError("This policy is for a car with an anemometer, five sonars and two heads.")
        self._features = Features(1, mission.room)
        self._due_s = 0.0

    def act(self, observation: Observation) -> Command:
        if observation.time_s > self._due_s - 0.01:
            self._move = self._choose(observation)
            self._due_s = observation.time_s + DECISION_S
        if self._move == DECLARE:
            return Command(source=observation.pose[:2])
        speed, turn = MOVES[self._move]
        return Command(speed * self._car.max_speed_m_s, turn * self._car.max_turn_rad_s)

    def _choose(self, observation: Observation) -> int:
        seen = {name: getattr(observation, name) for name in ("pose", "wind_m_s", "ppm", "ranges_m")}
        seen["velocity"] = observation.speed_m_s, observation.turn_rad_s
        rows = {name: np.array([value], float) for name, value in seen.items()}
        values = self._features.see(rows, starting=np.array([self._due_s == 0]))[0]
        for weights, biases in self._layers:
            sums = weights @ values + biases
            values = np.tanh(sums)
        return int(sums.argmax())


def save_layers(path: Path, layers: Layers) -> None:
    """Plain numbers, since stable-baselines3's own files hold pickles, which can run code."""
    rounded = [[part.astype(float).round(4).tolist() for part in layer] for layer in layers]
    with atomic(path) as draft:
        draft.write_text(json.dumps({"format": 1, "layers": rounded}, separators=(",", ":")) + "\n")


def load_layers(path: Path) -> Layers:
    try:
        saved = json.loads(path.read_text())
        if saved["format"] != 1:
            raise UserError("it has a newer format")
        return [(np.array(weights, float), np.array(biases, float)) for weights, biases in saved["layers"]]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(
            f"Cannot read a policy from {path}: {error}. Train one with train_policy.py."
        ) from None
