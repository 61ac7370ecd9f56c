"""Sampling the readings' level in the place of the source's rate.

The rate would make a poor parameter, as it must change with all the others to keep that level. The *gain* is
the mean ratio of predicted to observed inside the plume, and the rate follows from it.
"""

import math
from dataclasses import replace

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import ForwardModel, Prediction, SourceModel
from olfactbot.inference.priors import Box, LogNormal, LogUniform, Theta
from olfactbot.inference.student_noise import USUAL_MODEL_SD, StudentNoise

LOG_RATE_SD = math.log(10)
GAIN = LogUniform(math.exp(-5), math.exp(2))


def model_of_means(
    means: Means,
    box: Box,
    forward: ForwardModel[Means],
    usual_s_m3: float,
    model_sd: LogNormal = USUAL_MODEL_SD,
) -> SourceModel[Means]:
    """One steady source. Its rate, in mg/s, is probably near one that would give the highest readings.

    Args:
        means: What it will be fitted to, which sets the scale of the rate and of the noise.
        box: Where the source may be.
        forward: How its gas travels.
        usual_s_m3: Roughly the coupling of a sensor that is well inside the plume.
        model_sd: The prior of the forward model's error, as a share of its prediction.
    """
    noise = StudentNoise(means, model_sd)
    return SourceModel(
        box._asdict() | {"rate": LogNormal(noise.peak_mg_m3 / usual_s_m3, LOG_RATE_SD)}, forward, noise
    )


def usual_coupling_s_m3(model: SourceModel[Means]) -> float:
    """The one that `model_of_means` was given."""
    assert isinstance(model.noise, StudentNoise)
    return model.noise.peak_mg_m3 / model.source["rate"][0]


def by_gain(model: SourceModel[Means], means: Means) -> SourceModel[Means]:
    """The same model with a gain for each rate, on which chains mix faster. It fits only all of `means`."""
    floor, (usual, log_sd) = StudentNoise(means).floor_mg_m3, model.source["rate"]
    raised = np.maximum(means.values, 0) + 1e-3 * floor
    weights = raised / (raised + floor) ** 2
    weights = (weights / (weights @ raised)).astype(np.float32)
    log_peak = math.log(math.log(GAIN.high / GAIN.low) / (log_sd * math.sqrt(math.tau)))

    def rates(theta: Theta, couplings: list[Prediction]) -> tuple[Floats, Floats]:
        implied = theta["gain"] / (np.array([each.mean @ weights for each in couplings], float) + 1e-30)
        # This swaps the gain's flat prior for the rate's.
        return implied, (log_peak - 0.5 * (np.log(implied / usual) / log_sd) ** 2).sum(axis=0)

    source = {name: prior for name, prior in model.source.items() if name != "rate"}
    return replace(model, source=source | {"gain": GAIN}, rates=rates)
