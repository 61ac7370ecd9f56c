"""The Nose for learners."""

from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space

from olfactbot.arrays import Floats
from olfactbot.calibration.model import Model
from olfactbot.calibration.nose import WINDOW_S, Calibration, Nose
from olfactbot.calibration.onboard import loaded
from olfactbot.car import Car
from olfactbot.envs.base import CarEnv
from olfactbot.envs.spaces import box
from olfactbot.errors import UserError
from olfactbot.messages import Observation, Pose
from olfactbot.sensors.baseline import CleanAir
from olfactbot.sensors.climate import resistance_factor

if TYPE_CHECKING:
    from olfactbot.envs.vector import VectorCarEnv

PURE_GAS_PPM = 1e6


class WithNose(gymnasium.ObservationWrapper[Any, Any, Any], RecordConstructorArgs):
    """Adds `ppm` per head to each observation, exactly as controllers get it."""

    def __init__(self, env: gymnasium.Env[Any, Any], calibration: Calibration | None = None) -> None:
        RecordConstructorArgs.__init__(self, calibration=calibration, _disable_deepcopy=True)
        super().__init__(env)
        if not isinstance(env.unwrapped, CarEnv):
            raise UserError("WithNose wraps one car. For the vector car, use VectorWithNose.")
        self._car_env, self._calibration = env.unwrapped, calibration
        self.observation_space = _space_with_ppm(env.observation_space, self._car_env.scenario.car)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._nose = self._car_env.nose(self._calibration)
        return self.observation(observation), info

    def observation(self, observation: dict[str, Floats]) -> dict[str, Floats]:
        seen = self._car_env.observation
        # Declaring takes no time, and so brings no new reading.
        if self._nose and seen.ppm is None:
            self._nose.smell(seen)
        return _with_ppm(observation, seen.ppm)


class VectorWithNose(VectorWrapper):
    """`WithNose` for many cars: the native vector, or gymnasium's sync or async one over single cars.

    A function given as `calibration` gets a row for each car that it is asked about.
    """

    def __init__(self, env: VectorEnv[Any, Any, Any], calibration: Calibration | None = None) -> None:
        from olfactbot.envs.vector import VectorCarEnv

        super().__init__(env)
        cars = env.unwrapped
        calibration = loaded(calibration)
        space = env.single_observation_space
        if not (isinstance(space, spaces.Dict) and {"time_s", "volts"} <= space.keys()):
            raise UserError("VectorWithNose needs cars' own observations. Put it inside other wrappers.")
        self._noses = (
            _FleetNose(cars, calibration) if isinstance(cars, VectorCarEnv) else _OwnNoses(cars, calibration)
        )
        self.single_observation_space = _space_with_ppm(space, self._noses.car)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], dict[str, Any]]:
        observations, info = self.env.reset(seed=seed, options=options)
        return self._noses.smell(observations), info

    def step(self, actions: Any) -> tuple[dict[str, Floats], Any, Any, Any, dict[str, Any]]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        if "final_obs" in info and isinstance(self._noses, _OwnNoses):
            for car in np.flatnonzero(info["_final_obs"]).tolist():
                last = info["final_obs"][car]
                info["final_obs"][car] = _with_ppm(last, self._noses.ppm(car, last))
        return self._noses.smell(observations), rewards, terminated, truncated, info


class _OwnNoses:
    """A Nose for each of gymnasium's sub-environments, which may be in other processes."""

    def __init__(self, cars: Any, calibration: Calibration | None) -> None:
        self._cars, self._calibration = cars, calibration
        if callable(calibration) and not isinstance(calibration, Model):
            self._calibration = lambda responses: np.asarray(calibration(responses[None]))[0]
        if any(cars.get_attr("supplies_ppm")):
            raise UserError("These robots supply their own ppm. Wrap each one in WithNose instead.")
        self._scenarios = cars.get_attr("scenario")
        self.car: Car = self._scenarios[0].car
        self._noses: dict[int, Nose] = {}
        self._latest: dict[int, Observation] = {}

    def smell(self, seen: dict[str, Floats]) -> dict[str, Floats]:
        starting = np.flatnonzero(seen["time_s"] == 0).tolist()
        baselines_volts = self._cars.get_attr("baseline_volts") if starting else ()
        for car in starting:
            sensors, gas = self._scenarios[car].car.sensors, self._scenarios[car].search.gas
            self._noses[car] = Nose(sensors, gas, baselines_volts[car], self._calibration)
            self._latest.pop(car, None)
        rows = ({key: values[car] for key, values in seen.items()} for car in range(len(self._scenarios)))
        return _with_ppm(seen, np.array([self.ppm(car, row) for car, row in enumerate(rows)]))

    def ppm(self, car: int, seen: dict[str, Floats]) -> Floats | None:
        # Single precision would move readings in and out of the Nose's window.
        control_hz = self._scenarios[car].car.control_hz
        time_s = round(seen["time_s"].item() * control_hz) / control_hz
        # Declaring takes no time, nor does waiting while another car is reset.
        if car not in self._latest or time_s != self._latest[car].time_s:
            observation = Observation(
                time_s, Pose(0, 0, 0), 0, 0, seen["volts"].astype(float), np.empty(0), bumper=False
            )
            if "climate" in seen:
                observation.temperature_c, observation.humidity_pct = seen["climate"].tolist()
            self._latest[car] = self._noses[car].smell(observation)
        return self._latest[car].ppm


class _FleetNose:
    """The Nose's steps, taken for all the native vector's cars at once."""

    def __init__(self, cars: "VectorCarEnv", calibration: Calibration | None) -> None:
        self._cars, self._calibration, scenario = cars, calibration, cars.scenario
        self.car, self.num_envs = scenario.car, cars.num_envs
        self._first_climate = resistance_factor(scenario.air.temperature_c, scenario.air.humidity_pct)
        # Each car writes round its own ring of recent responses, by the count of its steps.
        ring = 1 + int(WINDOW_S * scenario.car.control_hz + 1e-6)
        self._recent = np.zeros((ring, self.num_envs, len(scenario.car.sensors.channels)))
        self._clean_air = CleanAir(self._recent.shape[1:])

    def smell(self, seen: dict[str, Floats]) -> dict[str, Floats]:
        scenario, steps, ring = self._cars.scenario, self._cars.steps, len(self._recent)
        if not steps.all():
            self._clean_air.restart(steps == 0)
            sensors, gas = scenario.car.sensors, scenario.search.gas
            self._nose = Nose(sensors, gas, self._cars.baseline_volts, self._calibration, self._clean_air)
        change = (
            resistance_factor(*seen["climate"].T)[:, None] / self._first_climate if "climate" in seen else 1
        )
        response = self._nose.response(seen["volts"].astype(float), change)
        self._nose.follow_clean_air(steps[:, None] / scenario.car.control_hz, response)
        self._recent[steps % ring, np.arange(self.num_envs)] = response

        steady, rows = np.empty(self._recent.shape[1:]), self._recent.reshape(ring * self.num_envs, -1)
        counts = np.minimum(steps + 1, ring if self._nose.window_s else 1)
        for count in np.unique(counts).tolist():
            cars, back = np.flatnonzero(counts == count), np.arange(1 - count, 1)
            window = rows.take((steps[cars] + back[:, None]) % ring * self.num_envs + cars, axis=0)
            steady[cars] = np.add(*self._nose.level_and_correction(back * scenario.car.step_s, window))
        return _with_ppm(seen, self._nose.calibration(steady / self._clean_air.level))


def _space_with_ppm(space: spaces.Space[Any], car: Car) -> spaces.Dict:
    assert isinstance(space, spaces.Dict)
    heads = len(car.sensors.heads)
    return spaces.Dict({**space.spaces, "ppm": box([0] * heads, [PURE_GAS_PPM] * heads)})


def _with_ppm(observation: dict[str, Floats], ppm: Floats | None) -> dict[str, Floats]:
    return observation | {"ppm": np.minimum(np.array(ppm, np.float32), np.float32(PURE_GAS_PPM))}
