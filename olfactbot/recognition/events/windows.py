"""Labelled windows, and splits of them that keep every event whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from olfactbot.arrays import Floats, Ints


@dataclass(frozen=True)
class Windows:
    """In order of `starts`. Each stands for `weights` windows of the log."""

    length: int
    channels: int
    starts: Ints
    features: Floats
    kinds: Ints
    events: Ints
    weights: Floats

    def __len__(self) -> int:
        return len(self.starts)

    def take(self, places: Ints) -> Self:
        arrays = (self.starts, self.features, self.kinds, self.events, self.weights)
        return type(self)(self.length, self.channels, *(array[places] for array in arrays))  # type: ignore[arg-type]

    def at_most(self, count: int) -> Self:
        return self.take(thin(self.kinds, count))

    def splits(self, count: int, rng: np.random.Generator) -> Iterator[tuple[Self, Self]]:
        """Windows to train on, and those of other events to test on. The two share no row.

        A kind that is left with nothing to train on cannot be tested, so its windows are in neither.
        """
        folds = self._assign_folds(count, rng)
        for fold in np.unique(folds):
            held = self.starts[folds == fold]
            following = np.append(held, np.iinfo(np.int64).max)[
                np.searchsorted(held, self.starts - self.length, "right")
            ]
            training = np.flatnonzero(following >= self.starts + self.length)
            known = np.unique(self.kinds[training])
            testing = np.flatnonzero((folds == fold) & np.isin(self.kinds, known))
            if len(known) > 1 and len(testing):
                yield self.take(training), self.take(testing)

    def _assign_folds(self, count: int, rng: np.random.Generator) -> Ints:
        """Each window's fold. Events are assigned kind by kind, so that every fold gets its share of each."""
        _, events = np.unique(self.events, return_inverse=True)
        rarity = np.argsort(np.argsort(np.bincount(self.kinds), kind="stable"))
        rarest = np.full(events.max() + 1, len(rarity))
        np.minimum.at(rarest, events, rarity[self.kinds])
        order = np.lexsort([rng.random(len(rarest)), rarest])
        return (np.argsort(order) % count)[events]


def majority(labels: Ints, starts: Ints, window: int) -> Ints:
    """The label of more than half of each window's rows, or -1.

    >>> majority(np.array([0, 0, 0, 1, 1, 1]), np.arange(3), 4)
    array([ 0, -1,  1])
    """
    winners = np.full(len(starts), -1)
    for label in np.unique(labels):
        counts = np.concatenate([[0], np.cumsum(labels == label)])
        winners[2 * (counts[starts + window] - counts[starts]) > window] = label
    return winners


def thin(kinds: Ints, count: int) -> Ints:
    """The places of about `count` windows, evenly spaced within each kind. Rare kinds keep all of theirs."""
    sizes, sample = np.bincount(kinds), []
    present = [kind for kind in np.argsort(sizes, kind="stable") if sizes[kind]]
    for rank, kind in enumerate(present):
        share = min(sizes[kind], max(count // (len(present) - rank), 1))
        sample.append(
            np.flatnonzero(kinds == kind)[((np.arange(share) + 0.5) * sizes[kind] / share).astype(int)]
        )
        count -= share
    return np.sort(np.concatenate(sample))
