"""The published network: nine residual layers of 4 x 4 kernels, and one dense layer.

The dense layer is applied to each cell of the last layer, not to all at once. Each cell says how likely the
source is to be near it, and where. So the network trains on crops, and answers for a whole map.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from olfactbot.errors import UserError, suggest
from olfactbot.recognition.cnn.archive import Arrays
from olfactbot.recognition.cnn.encoding import CHANNELS

STRIDE = 4
"""A cell's side, in pixels."""
VOTES_COUNTED = 96
DEVICES = ("auto", "cpu", "cuda")


class Votes(NamedTuple):
    """Positions are in pixels, from the picture's corner."""

    log_weights: Tensor
    """Shape (pictures, cells)."""
    places: Tensor
    """Shape (pictures, cells, 2)."""
    cells: Tensor
    """Their centres."""

    def loss(self, sources: Tensor) -> Tensor:
        """For each picture: the cells near its source should have the weight, and point at the source."""
        near = (-(self.cells - sources[:, None]).square().sum(dim=2) / (2 * STRIDE**2)).softmax(dim=1)
        misses = ((self.places - sources[:, None]).square().sum(dim=2) + 0.01).sqrt()
        return (near * (misses / 2 - self.log_weights)).sum(dim=1)

    def mode(self) -> Tensor:
        """The mean of the heaviest cluster of votes. That of them all could fall between two clusters."""
        log_weights, best = self.log_weights.topk(min(VOTES_COUNTED, len(self.cells)), dim=1)
        places = self.places.take_along_dim(best[..., None], dim=1)
        apart = (places[:, :, None] - places[:, None]).square().sum(dim=3)
        support = (log_weights[:, None] - apart / (2 * STRIDE**2)).exp()
        cluster = support[torch.arange(len(places)), support.sum(dim=2).argmax(dim=1)]
        return (cluster[..., None] * places).sum(dim=1) / cluster.sum(dim=1, keepdim=True)


class Block(nn.Module):
    """Two layers and a shortcut. Their paddings differ, so that the even kernels shift nothing."""

    def __init__(self, width: int, halves: bool) -> None:
        super().__init__()
        first, second = (
            (_layer(width, width, stride=2, padding=1), _layer(width, width, padding=3, dilation=2))
            if halves
            else (_layer(width, width, padding=2), _layer(width, width, padding=1))
        )
        self.layers = nn.Sequential(*first, nn.ReLU(inplace=True), *second)
        self.shortcut = nn.AvgPool2d(2) if halves else nn.Identity()

    def forward(self, pictures: Tensor) -> Tensor:
        return (self.layers(pictures) + self.shortcut(pictures)).relu_()


class Network(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *_layer(CHANNELS, width, stride=2, padding=1),
            nn.ReLU(inplace=True),
            *(Block(width, halves=number == 1) for number in range(4)),
        )
        self.dense = nn.Linear(width, 3)
        nn.utils.convert_conv2d_weight_memory_format(self, torch.channels_last)

    @property
    def device(self) -> torch.device:
        return self.dense.weight.device

    def forward(self, pictures: Tensor) -> Votes:
        """The pictures' sides are multiples of STRIDE."""
        features = self.layers(pictures.contiguous(memory_format=torch.channels_last))
        ys, xs = (
            (torch.arange(count, device=pictures.device) + 0.5) * STRIDE for count in features.shape[2:]
        )
        cells = torch.cartesian_prod(ys, xs).flip(1)
        outputs = self.dense(features.permute(0, 2, 3, 1).flatten(1, 2))
        return Votes(outputs[..., 0].log_softmax(dim=1), cells + 2 * STRIDE * outputs[..., 1:], cells)

    def arrays(self) -> Arrays:
        return {name: np.array(tensor.cpu().numpy()) for name, tensor in self.state_dict().items()}

    def restore(self, arrays: Arrays) -> None:
        self.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})


def _layer(inputs: int, width: int, stride: int = 1, padding: int = 0, dilation: int = 1) -> list[nn.Module]:
    return [nn.Conv2d(inputs, width, 4, stride, padding, dilation, bias=False), nn.BatchNorm2d(width)]


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """For building layers, whose first weights PyTorch draws from its global generator."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def choose_device(name: str) -> torch.device:
    if name not in DEVICES:
        raise UserError(f"'{name}' is not a device. {suggest(name, DEVICES)}")
    has_gpu = name != "cpu" and torch.cuda.is_available()
    if name == "cuda" and not has_gpu:
        raise UserError("PyTorch finds no CUDA GPU here. Leave out `device`, or install its build for CUDA.")
    return torch.device("cuda" if has_gpu else "cpu")
