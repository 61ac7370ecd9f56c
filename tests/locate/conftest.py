import numpy as np
import pandas as pd
import pytest

from olfactbot.dispersion.gaussian import STABILITY_CLASSES, GaussianResponse, Width
from olfactbot.inference.mcmc import ROUGH
from olfactbot.locating.problem import Problem
from olfactbot.readings.columns import Given
from olfactbot.tables import write_table


@pytest.fixture
def table(tmp_path):
    """Save columns, or text, under a name."""

    def save(content, name="readings.csv"):
        path = tmp_path / name
        path.write_text(content, encoding="utf-8") if isinstance(content, str) else write_table(path, content)
        return path

    return save


@pytest.fixture(scope="session")
def fence():
    """Columns for eight sensors around a methane source at (10, -5, 1), a row a minute in a turning wind."""

    def columns(rate_g_s=0.5, minutes=120, seed=0):
        rng = np.random.default_rng(seed)
        minute, sensor = np.divmod(np.arange(8 * minutes), 8)
        angles = sensor * np.pi / 4
        points_m = np.column_stack([50 * np.cos(angles), 40 * np.sin(angles), 0 * angles + 2]).round(2)
        from_deg = rng.uniform(120, 360, minutes).round(1)[minute]
        plume = GaussianResponse(3.0, np.radians(270 - from_deg), *STABILITY_CLASSES["D"])
        ppm = (
            1500
            * rate_g_s
            * plume(np.array([[10.0, -5, 1]]), points_m)[0]
            * rng.lognormal(0, 0.3, len(sensor))
        )
        return {
            "time_s": 60.0 * minute,
            "sensor": [f"S{each}" for each in sensor],
            **dict(zip(("x_m", "y_m", "z_m"), points_m.T, strict=True)),
            "ch4_ppm": (ppm + 1.8 + 0.08 * sensor + rng.normal(0, 0.02, len(sensor))).round(4),
            "wind_speed_m_s": 0 * angles + 3,
            "wind_from_deg": from_deg,
        }

    return columns


@pytest.fixture(scope="session")
def cross():
    """Nine sensors under a ceiling, 0.6 m apart."""
    arm = 1.28 + 0.6 * np.arange(-2, 3)
    return np.array(sorted({(at, 1.28, 2.1) for at in arm} | {(1.28, at, 2.1) for at in arm}))


@pytest.fixture(scope="session")
def yard():
    """Eight masts around a yard of 100 m, a row a minute, in a wind that goes once round every two hours.

    Each source is x, y, g/s and perhaps the (start, end) minutes for which it runs.
    """

    def frame(*sources, minutes=240, turning=True, seed=0, masts_m=None, noise=0.03):
        rng = np.random.default_rng(seed)
        minute, sensor = np.divmod(np.arange(8 * minutes), 8)
        angles = sensor * np.pi / 4
        points_m = np.column_stack(
            [50 + 48 * np.cos(angles), 50 + 48 * np.sin(angles), 0 * angles + 2]
        ).round(2)
        points_m = points_m if masts_m is None else np.array(masts_m)[sensor]
        from_deg = (270 + 3 * turning * minute + rng.normal(0, 5, minutes)[minute]) % 360
        plume = GaussianResponse(2.5, np.radians(270 - from_deg), Width(0.2, 0.9), Width(0.1, 0.9))
        ppm = np.zeros(len(minute))
        for x_m, y_m, rate_g_s, *spells in sources:
            is_on = (
                np.any([(start <= minute) & (minute < end) for start, end in spells], axis=0) if spells else 1
            )
            ppm += 1500 * rate_g_s * is_on * plume(np.array([[x_m, y_m, 1.0]]), points_m)[0]
        ppm = 2 + ppm * rng.lognormal(-0.045, 0.3, len(ppm)) + rng.normal(0, noise, len(ppm))
        readings = pd.DataFrame(points_m, columns=["x_m", "y_m", "z_m"])
        readings = readings.assign(time_s=60 * minute, sensor=[f"s{each}" for each in sensor], ch4_ppm=ppm)
        return readings.assign(wind_speed_m_s=2.5, wind_from_deg=from_deg)

    return frame


@pytest.fixture(scope="session")
def solved():
    """`locate` with short chains, by default in the yard."""

    def solve(readings, box=(0, 100, 0, 100), **given):
        return Problem.read(readings, Given(**given), box=box).solve(np.random.default_rng(0), ROUGH)

    return solve
