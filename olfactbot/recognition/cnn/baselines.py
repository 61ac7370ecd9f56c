"""What the network is compared with."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import torch
from torch import nn

from olfactbot.arrays import Floats
from olfactbot.inference.priors import Uniform
from olfactbot.locating.problem import Problem
from olfactbot.locating.site import Site
from olfactbot.locating.synthetic import usual_release
from olfactbot.readings.survey import Survey
from olfactbot.recognition.cnn.dataset import HEIGHT_M, Dataset
from olfactbot.recognition.cnn.examples import Examples
from olfactbot.recognition.cnn.model import Model
from olfactbot.recognition.cnn.network import seeded

WIDTH, STEPS, BATCH, RATE = 4, 600, 32, 1e-2


def brightest(points_m: Floats, values: Floats) -> Floats:
    """`values` has a row for each map, and a column for each point."""
    return points_m[values.argmax(axis=1)]


def one_layer(model: Model, seed: int) -> Callable[[Floats], Floats]:
    """The published baseline: 1 x 1 kernels and a dense layer, on grey levels.

    It trains on the model's own examples, but whole and upright, since that is how it is tested.
    """
    frame, encoder, rng = model.dataset.frame, model.encoder, np.random.default_rng(seed)
    examples, pixels = Examples(model.dataset, encoder, model.kriging), int(frame.size.prod())
    with seeded(seed):
        layers = nn.Sequential(nn.Conv2d(1, WIDTH, 1), nn.ReLU(), nn.Flatten(), nn.Linear(WIDTH * pixels, 2))
    layers.to(model.network.device)
    optimiser = torch.optim.Adam(layers.parameters(), RATE, fused=True)

    def sources(maps: Floats) -> torch.Tensor:
        return (layers(2 * encoder.grey(maps)[:, None] - 1) / 20 + 0.5) * encoder.tensor(frame.size)

    for step in range(STEPS):
        maps, truth = examples.maps(BATCH, rng)
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        optimiser.zero_grad()
        (sources(maps) - encoder.tensor(truth)).norm(dim=1).mean().backward()
        optimiser.step()
    return lambda maps: frame.metres(np.clip(sources(maps).detach().cpu().numpy(), 0, frame.size))


def located(site: Site, dataset: Dataset, points_m: Floats, mg_m3: Floats, seed: int) -> Iterator[Floats]:
    """`locate` with the site's adjoint, on each row of readings. It is told the source's height."""
    source_z_m, _ = usual_release(site)
    height_m = HEIGHT_M if dataset.height_m is None else dataset.height_m
    points_m, count = np.insert(points_m, 2, height_m, axis=1), len(points_m)
    sensors = np.arange(count)
    survey = Survey(mg_m3[0], "mg_m3", np.ones(count), sensors, list(map(str, sensors)), points_m, points_m)
    box = site.box._replace(z_m=Uniform(source_z_m, source_z_m))
    for number, values in enumerate(mg_m3):
        problem = Problem(replace(survey, values=values.astype(float), background=0.0), box, "adjoint", site)
        yield np.array(problem.solve(np.random.default_rng([seed, number])).estimate[:2])
