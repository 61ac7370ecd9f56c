"""Compiled loops over the bytes of a long table. Every line ends in a newline, which stops each of them."""

import math
from typing import Any

import numpy as np
from numpy import uint64

from olfactbot.arrays import Floats, Ints
from olfactbot.jit import njit
from olfactbot.tables.blocks import Codes

NEWLINE, SPACE, PLUS, MINUS, ZERO, NINE, SMALL_E, BIG_E = b"\n +-09eE"
# Up to these, powers of ten and whole numbers are exact as floats, so one division rounds correctly.
MAX_POWER, MAX_WHOLE = 22, uint64(2**53)
MAX_DIGITS = 19
TENS, FIVES = np.array([float(10**n) for n in range(MAX_POWER + 1)]), 5 ** np.arange(MAX_POWER + 1)
# numba makes a float of an unsigned number and a signed one. uint64 places spare it a check for negatives.
ONE, TEN = uint64(1), uint64(10)

# Nothing here allocates, and counting references to `codes` in each call would take most of the time.
compiled = njit(cache=True, nogil=True, forceinline=True, error_model="numpy", _nrt=False)


@compiled
def read_numbers(codes: Codes, starts: Ints, separator: int, point: int, slots: Ints, values: Floats) -> None:
    """Put each column into its slot of `values`, unless that is negative.

    An empty cell is NaN. One that is not a plain number, or not one that this can round exactly, is infinite.
    """
    for row in range(len(starts)):
        at = uint64(starts[row])
        for slot in slots:
            if slot >= 0:
                values[row, uint64(slot)], at = _number(codes, at, separator, point)
            at = _next_cell(codes, at, separator)


@compiled
def copy_column(codes: Codes, starts: Ints, separator: int, column: int, copy: Codes) -> int:
    """Write a line for each of the column's cells, and return the number of bytes."""
    size = 0
    for start in starts:
        at = uint64(start)
        for _ in range(column):
            at = _next_cell(codes, at, separator)
        while codes[at] != separator and codes[at] != NEWLINE:
            copy[size] = codes[at]
            size, at = size + 1, at + ONE
        copy[size] = NEWLINE
        size += 1
    return size


@compiled
def _next_cell(codes: Codes, at: uint64, separator: int) -> uint64:
    """The cells that a line lacks are all at its end, and empty."""
    while codes[at] != separator:
        if codes[at] == NEWLINE:
            return at
        at += ONE
    return at + ONE


@compiled
def _number(codes: Codes, at: uint64, separator: int, point: int) -> tuple[float, uint64]:
    while codes[at] == SPACE:
        at += ONE
    first, sign = at, -1.0 if codes[at] == MINUS else 1.0
    whole, digits, at = _digits(codes, at + uint64(sign < 0), uint64(0))
    decimals = np.int64(0)
    if codes[at] == point:
        whole, decimals, at = _digits(codes, at + ONE, whole)
        digits += decimals
    if codes[at] == SMALL_E or codes[at] == BIG_E:
        shrinks = codes[at + ONE] == MINUS
        power, length, at = _digits(codes, at + ONE + uint64(shrinks or codes[at + ONE] == PLUS), uint64(0))
        decimals += (np.int64(power) if shrinks else -np.int64(power)) if 0 < length < 4 else 1000
    if codes[at] != separator and codes[at] != NEWLINE:
        return math.inf, at
    if not digits:
        return math.nan if at == first else math.inf, at
    if abs(decimals) > MAX_POWER or digits > MAX_DIGITS + _zeros(codes, first, digits, point):
        return math.inf, at
    if whole > MAX_WHOLE:
        return sign * _long_quotient(whole, decimals), at
    return sign * (np.int64(whole) / TENS[decimals] if decimals >= 0 else whole * TENS[-decimals]), at


@compiled
def _digits(codes: Codes, first: uint64, whole: uint64) -> tuple[uint64, Any, uint64]:
    """`whole` with the digits from `first` on after it, their number, and the place where they end."""
    at = first
    while ZERO <= codes[at] <= NINE:
        whole, at = whole * TEN + uint64(codes[at] - ZERO), at + ONE
    return whole, np.int64(at - first), at


@compiled
def _zeros(codes: Codes, at: uint64, digits: int, point: int) -> int:
    """The leading zeros of a number that is too long with them."""
    zeros = 0
    while digits > MAX_DIGITS and (codes[at] == ZERO or codes[at] == point or codes[at] == MINUS):
        zeros, at = zeros + (codes[at] == ZERO), at + ONE
    return zeros


@compiled
def _long_quotient(whole: uint64, decimals: np.int64) -> float:
    """The float nearest to whole / 10^decimals: an estimate, corrected by its exact remainder."""
    if decimals < 0:
        return math.inf
    bits = np.float64(whole / TENS[decimals]).view(np.int64)
    # The estimate is a whole number of 53 bits, times a power of two.
    estimate, shift = bits % 2**52 + 2**52, 1075 - (bits >> 52) - decimals
    # At a power of two the floats' spacing changes.
    if shift < 0 or not 2**52 + 4 < estimate < 2**53 - 4:
        return math.inf
    # Both terms overflow alike, and their difference is small.
    remainder = np.int64((whole << uint64(shift)) - uint64(estimate) * uint64(FIVES[decimals]))
    twice, five = 2 * abs(remainder), FIVES[decimals]
    steps = np.int64(twice > five) + np.int64(twice > 3 * five)
    return np.int64(bits + steps * np.sign(remainder)).view(np.float64)
