"""The grid benchmark in plain NumPy, straight from its definitions.

It is the tests' oracle, and shares no code with olfactbot.
"""

import math

import numpy as np
from scipy import special

Array = np.ndarray


class PlainGrid:
    def __init__(self, shape: tuple[int, ...], levels: int, length: float, rate: float, windy: bool) -> None:
        self.shape, self.levels, self.cells = shape, levels, np.indices(shape)
        self.steps = [sign * axis for axis in np.eye(len(shape), dtype=int) for sign in (-1, 1)]
        offsets = np.array(np.meshgrid(*(np.arange(1 - side, side) for side in shape), indexing="ij"))
        d = np.maximum(np.linalg.norm(offsets, axis=0), 1)
        if windy:
            mean = rate / d * np.exp(-offsets[0] - d / math.sqrt(37.5 / 38.5))
        elif len(shape) == 1:
            mean = rate * 2 * length / (2 * length - 1) * np.exp(-d / length)
        elif len(shape) == 2:
            mean = rate * special.kn(0, d / length) / math.log(2 * length)
        else:
            mean = rate * np.exp(-d / length) / (2 * d)
        exact = [np.exp(-mean) * mean**hits / math.factorial(hits) for hits in range(levels - 1)]
        self.table = np.array([*exact, np.maximum(1 - sum(exact), 0)]) * offsets.any(axis=0)

    def outcomes(self, p: Array, cell: Array) -> tuple[Array, list[Array]]:
        """The chance of each count of hits at `cell` with the source elsewhere, and the belief after each."""
        window = (
            slice(side - 1 - place, 2 * side - 1 - place)
            for side, place in zip(self.shape, cell, strict=True)
        )
        joint = p * self.table[:, *window]
        chances = joint.reshape(self.levels, -1).sum(axis=1)
        return chances, [
            each / chance if chance else each for each, chance in zip(joint, chances, strict=True)
        ]

    def first_belief(self, start: Array, hits: int) -> Array:
        return self.outcomes(np.ones(self.shape), start)[1][hits]

    def ends(self, cell: Array) -> dict[int, Array]:
        """Of the moves that stay on the grid."""
        ends = {move: cell + step for move, step in enumerate(self.steps)}
        return {move: end for move, end in ends.items() if ((end >= 0) & (end < self.shape)).all()}

    def costs(self, policy: str, p: Array, cell: Array) -> Array:
        costs = np.full(len(self.steps), np.inf)
        for move, end in (dict(enumerate(self.steps)) if policy == "voting" else self.ends(cell)).items():
            costs[move] = self._votes(p, cell, move) if policy == "voting" else self._cost(policy, p, end)
        return costs

    def _cost(self, policy: str, p: Array, end: Array) -> float:
        if policy == "greedy":
            return -p[*end]
        chances, beliefs = self.outcomes(p, end)
        entropies = np.array([entropy(belief) for belief in beliefs])
        if policy == "infotaxis":
            return chances @ entropies - entropy(p)
        apart = np.abs(self.cells.T - end).T.sum(axis=0)
        if policy == "most-likely":
            return apart.flat[p.argmax()]
        distances = np.array([(belief * apart).sum() for belief in beliefs])
        if policy == "mean-distance":
            return chances @ distances
        possible = chances > 0
        return chances[possible] @ np.log2((distances + 2 ** (entropies - 1) - 0.5)[possible])

    def _votes(self, p: Array, cell: Array, move: int) -> float:
        offsets = (self.cells.T - cell).T
        along = offsets[move // 2] * self.steps[move].sum()
        return -p[along >= np.sqrt((offsets**2).sum(axis=0) - along**2)].sum()

    def gains(self, p: Array, cell: Array, steps: int, discount: float, depth: int = 0) -> Array:
        """What infotaxis maximises when it looks `steps` ahead."""
        gains = np.full(len(self.steps), -np.inf)
        for move, end in self.ends(cell).items():
            gains[move] = entropy(p)
            for chance, belief in zip(*self.outcomes(p, end), strict=True):
                looks_on = chance > 0 and depth + 1 < steps
                later = self.gains(belief, end, steps, discount, depth + 1).max() if looks_on else 0
                gains[move] += chance * (discount ** (depth + 1) * later - entropy(belief))
        return gains

    def search(self, policy: str, start: Array, first_hits: int, limit: int, rng: np.random.Generator) -> int:
        """The steps to a source drawn from the first belief."""
        p, cell = self.first_belief(start, first_hits), start
        source = np.array(np.unravel_index(rng.choice(p.size, p=p.ravel()), self.shape))
        for step in range(1, limit):
            cell = self.ends(cell)[int(self.costs(policy, p, cell).argmin())]
            if (cell == source).all():
                return step
            hits = rng.choice(self.levels, p=self.table[:, *(source - cell + self.shape - 1)])
            p = self.outcomes(p, cell)[1][hits]
        return limit


def entropy(p: Array) -> float:
    kept = p[p > 0]
    return -kept @ np.log2(kept)
