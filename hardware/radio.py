"""A wireless link in front of a virtual car's board."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from olfactbot.hardware.board import Board, MotorPins, Signals, motor_pins
from olfactbot.hardware.chassis import STEP_S


class Radio:
    """Delays bytes by `latency_s` each way, and in a share `loss` of cycles drops all that go one way."""

    def __init__(self, board: Board, latency_s: float, loss: float, seed: int) -> None:
        self._board, self._rng = board, np.random.default_rng(seed)
        self.loss = loss
        self._up, self._down = (deque([b""] * round(latency_s / STEP_S)) for _ in range(2))

    @property
    def duties(self) -> Sequence[float]:
        return self._board.duties

    @property
    def motor_pins(self) -> Sequence[MotorPins]:
        return motor_pins(self._board)

    def run(self, signals: Signals, received: bytes, seconds: float) -> bytes:
        return self._carry(self._down, self._board.run(signals, self._carry(self._up, received), seconds))

    def reset(self) -> None:
        self._board.reset()

    def _carry(self, queue: deque[bytes], data: bytes) -> bytes:
        queue.append(b"" if self._rng.random() < self.loss else data)
        return queue.popleft()
