"""Rough exponentials and logarithms in single precision, in steps that vector instructions can take."""

import numpy as np

from olfactbot.jit import njit

f32 = np.float32
compiled = njit(cache=True, fastmath=True, error_model="numpy")
inlined = njit(inline="always", fastmath=True, error_model="numpy")


@inlined
def fade(exponent: np.float32) -> np.float32:
    """exp(-exponent), to within 0.01% of its peak."""
    small = min(exponent, f32(24)) * f32(1 / 64)
    power = f32(1) - small * (f32(1) - small * f32(0.5))
    power *= power
    power *= power
    power *= power
    power *= power
    power *= power
    return power * power


@inlined
def log(value: np.float32) -> np.float32:
    """The natural logarithm of a positive number, to within 0.0001."""
    bits = np.float32(value).view(np.int32)
    mantissa = np.int32((bits & 0x7FFFFF) | 0x3F800000).view(np.float32)
    ratio = (mantissa - f32(1)) / (mantissa + f32(1))
    twos = f32(np.int32(bits >> 23) - np.int32(127))
    return twos * f32(0.69314718) + ratio * (
        f32(2) + ratio * ratio * (f32(0.6667) + ratio * ratio * f32(0.436))
    )
