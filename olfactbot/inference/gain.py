"""Sampling the readings' level in the place of the source's rate.

The rate would make a poor parameter, as it must change with all the others to keep that level. The *gain* is
the mean ratio of predicted to observed inside the plume, and the rate follows from it.
"""

import math

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.inference.measurements import Means
from olfactbot.inference.model import ForwardModel, Prediction, SourceModel
from olfactbot.inference.priors import Box, LogUniform, Theta
from olfactbot.inference.student_noise import StudentNoise

LOG_RATE_SD = math.log(10)
"""The rate's prior is log-normal, around the rate that would usually give the highest readings."""
GAIN = LogUniform(math.exp(-4), math.exp(2))


def model_of_means(
    means: Means, box: Box, forward: ForwardModel[Means], usual_s_m3: float
) -> SourceModel[Means]:
    """One steady source, whose rate is in mg/s.

    Args:
        means: What it will be fitted to, which sets the scale of the rate and of the noise.
        box: Where the source may be.
        forward: How its gas travels.
        usual_s_m3: Roughly the coupling of a sensor that is well inside the plume.
    """
    noise = StudentNoise(means)
    raised = np.maximum(means.values, 0) + 1e-3 * noise.floor_mg_m3
    weights = raised / (raised + noise.floor_mg_m3) ** 2
    weights /= weights @ raised
    usual_mg_s = noise.peak_mg_m3 / usual_s_m3
    log_peak = math.log(math.log(GAIN.high / GAIN.low) / (LOG_RATE_SD * math.sqrt(math.tau)))

    def rates(theta: Theta, couplings: list[Prediction]) -> tuple[Floats, Floats]:
        rates_mg_s = theta["gain"] / (np.array([each.mean @ weights for each in couplings]) + 1e-100)
        # This swaps the gain's flat prior for the rate's.
        return rates_mg_s, (log_peak - 0.5 * (np.log(rates_mg_s / usual_mg_s) / LOG_RATE_SD) ** 2).sum(axis=0)

    return SourceModel(box._asdict() | {"gain": GAIN}, forward, noise, rates=rates)
