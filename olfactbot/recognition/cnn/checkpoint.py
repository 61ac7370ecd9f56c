"""All that a training run must remember from one epoch to the next, and so to resume."""

import math
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch

from olfactbot.errors import UserError
from olfactbot.recognition.cnn import archive
from olfactbot.recognition.cnn.network import Network

PATIENCE = 10


@dataclass
class Checkpoint:
    digest: str
    """A digest of the dataset and the settings."""
    network: Network
    optimiser: torch.optim.Optimizer
    losses: list[float] = field(default_factory=list)
    """On the held-out sources, after each epoch of the first stage."""
    best: archive.Arrays = field(default_factory=dict)
    """The weights that gave the lowest of them."""
    held_out: list[float] = field(default_factory=list)
    """Their errors, once the first stage is over."""
    epochs: int = 0

    def record(self, loss: float) -> None:
        if loss < min(self.losses, default=math.inf):
            self.best = self.network.arrays()
        self.losses.append(loss)

    @property
    def has_stalled(self) -> bool:
        return bool(self.losses) and len(self.losses) - 1 - int(np.argmin(self.losses)) >= PATIENCE

    def save(self, path: Path) -> None:
        arrays = {
            "plan": self.digest,
            "losses": self.losses,
            "held_out": self.held_out,
            "epochs": self.epochs,
        }
        arrays |= archive.prefixed("network", self.network.arrays()) | archive.prefixed("best", self.best)
        for number, moments in self.optimiser.state_dict()["state"].items():
            arrays |= archive.prefixed(
                f"adam{number}", {name: value.cpu() for name, value in moments.items()}
            )
        archive.save(path, "checkpoint", arrays)

    def resume(self, path: Path) -> None:
        with archive.opened(path, "checkpoint") as arrays:
            if str(arrays["plan"]) != self.digest:
                raise UserError(f"{path} is from training on other maps, or with other settings.")
            state = self.optimiser.state_dict()
            for number, weights in enumerate(self.network.parameters()):
                moments = {
                    name: torch.tensor(value) for name, value in archive.part(f"adam{number}", arrays).items()
                }
                # Fused Adam goes through memory in order, so the moments must be laid out as the weights are.
                for name in ("exp_avg", "exp_avg_sq"):
                    moments[name] = torch.empty_like(weights).copy_(moments[name])
                state["state"][number] = moments
            self.optimiser.load_state_dict(state)
            self.network.restore(archive.part("network", arrays))
            self.losses, self.held_out = arrays["losses"].tolist(), arrays["held_out"].tolist()
            self.best, self.epochs = archive.part("best", arrays), int(arrays["epochs"])
