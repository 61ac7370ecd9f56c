import numpy as np
import pytest
from scipy import stats

from olfactbot.inference.smc import Particles


def test_the_posterior_and_evidence_of_a_normal_mean_match_the_formulas():
    rng = np.random.default_rng(0)
    readings = rng.normal((1.0, -2.0), 1, (60, 2))

    def log_likelihood(means, rows):
        return stats.norm.logpdf(rows[:, None], 5 * means).sum(axis=(0, 2))

    particles = Particles(2, 4000, rng)
    for count in range(1, len(readings) + 1):
        particles.reweigh(log_likelihood(particles.normals, readings[count - 1 : count]))
        if particles.effective_size < 2000:
            particles.resample()
            for _ in range(12):
                particles.move(lambda means, count=count: log_likelihood(means, readings[:count]), 1500)

    particles.resample()
    samples, mean = 5 * particles.normals, readings.mean(axis=0)
    assert samples.mean(axis=0) == pytest.approx(mean, abs=0.015)
    assert samples.std(axis=0) == pytest.approx([60**-0.5] * 2, rel=0.06)
    evidence = (
        log_likelihood(mean[None] / 5, readings)[0]
        + np.log(2 * np.pi / 60)
        + stats.norm.logpdf(mean, 0, 5).sum()
    )
    assert particles.log_evidence == pytest.approx(evidence, abs=0.3)


def test_moves_leave_the_prior_as_it_is():
    particles = Particles(1, 3000, np.random.default_rng(1))
    before = particles.normals.copy()
    for _ in range(20):
        particles.move(lambda values: np.zeros(len(values)), 3000)
    assert (particles.normals != before).all()
    assert stats.kstest(particles.normals[:, 0], "norm").pvalue > 0.01


def test_a_reading_that_nothing_explains_leaves_valid_weights():
    particles = Particles(1, 100, np.random.default_rng(2))
    for sign in (1, -1):
        particles.reweigh(-1e6 + sign * 1e5 * particles.normals[:, 0])
    assert particles.weights.sum() == pytest.approx(1)
