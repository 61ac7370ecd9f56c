"""Scores on whole events that were held out. All that is chosen is chosen again inside each training fold."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from olfactbot.arrays import Floats
from olfactbot.errors import UserError
from olfactbot.recognition.events.classifier import Classifier
from olfactbot.recognition.events.encoding import PLAIN, feature_sets
from olfactbot.recognition.events.examples import Examples
from olfactbot.recognition.events.selection import Selection
from olfactbot.recognition.events.windows import Windows
from olfactbot.tables.notices import say

FOLDS = 5
CHOSEN = "chosen"
TOO_FEW = (
    "A score needs two kinds of event that each happen twice. Record more, or if one run of a label is "
    "several events, number them in a column and name it with `group`."
)
Report = Callable[[float, str], None]
"""It is told the share of the work that is done, and what is being done."""


@dataclass
class Score:
    """`confusion` counts a split's windows by true kind, then by named kind. `chosen` counts folds."""

    names: list[str]
    confusion: Floats
    folds: list[float] = field(default_factory=list)
    chosen: Counter[str] = field(default_factory=Counter)
    unknown: float = 0.0

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.confusion) / self.confusion.sum())

    @property
    def spread(self) -> float:
        """The standard deviation from fold to fold."""
        return float(np.std(self.folds))

    @property
    def recalls(self) -> dict[str, float]:
        """The share of each kind's windows that were named rightly, for the kinds that could be tested."""
        rows = enumerate(zip(self.names, self.confusion, strict=True))
        return {name: float(row[n] / row.sum()) for n, (name, row) in rows if row.any()}

    @property
    def balanced_accuracy(self) -> float:
        return float(np.mean(list(self.recalls.values())))

    @property
    def untested(self) -> list[str]:
        return [name for name in self.names if name not in self.recalls]

    @property
    def unknown_rate(self) -> float:
        """What `predict` would call unknown. Such windows are scored by their likeliest kind."""
        return float(self.unknown / self.confusion.sum())


def evaluate(
    examples: Examples,
    window: int | None = None,
    sweep: Sequence[int] | None = None,
    repeats: int = 1,
    seed: int = 0,
    report: Report = lambda done, detail: None,
) -> dict[int, dict[str, Score]]:
    """By window length, the score of the four `PLAIN` methods and of whatever is "chosen" among all features.

    `sweep` defaults to a quarter of `window`, a half, and twice it. Those too long to score are left out.
    """
    if repeats < 1:
        raise UserError("It takes at least one repeat.")
    window = examples.usual_window() if window is None else window
    others = [max(window // 4, 3), max(window // 2, 3), 2 * window] if sweep is None else sweep
    lengths, results = list(dict.fromkeys([window, *others])), {}
    everything = feature_sets(len(examples.logs[0].columns.inputs))
    methods = {CHOSEN: everything} | {name: [name] for name in PLAIN if name in everything}
    for n, length in enumerate(lengths):

        def tell(done: float, detail: str, n: int = n) -> None:
            report((n + done) / len(lengths), f"{lengths[n]} rows, {detail}")

        try:
            scores = cross_validate(examples.windows(length), examples.names, methods, repeats, seed, tell)
            if not scores:
                raise UserError(TOO_FEW)
            results[length] = scores
        except UserError as error:
            if length == window:
                raise
            say(f"No score for windows of {length} rows. {error}")
    return dict(sorted(results.items()))


def cross_validate(
    windows: Windows,
    names: list[str],
    methods: Mapping[str, Sequence[str]],
    repeats: int,
    seed: int,
    report: Report,
) -> dict[str, Score]:
    """A method is the sets of features that it chooses from. Empty, if under two kinds can be tested."""
    scores = {method: Score(names, np.zeros((len(names), len(names)))) for method in methods}
    rng = np.random.default_rng(seed)
    for repeat in range(repeats):
        for fold, (training, testing) in enumerate(windows.splits(FOLDS, rng)):
            report((repeat + fold / FOLDS) / repeats, f"fold {fold + 1} of {FOLDS}")
            selection, weights = Selection(training, rng), testing.weights / repeats
            for method, score in scores.items():
                classifier = Classifier.fit(training, selection, methods[method])
                kinds, _ = classifier(testing.features)
                np.add.at(score.confusion, (testing.kinds, kinds), weights)
                score.folds.append(float(np.average(kinds == testing.kinds, weights=weights)))
                score.chosen[classifier.encoder.name] += 1
                score.unknown += weights[classifier.novelty(testing.features)].sum()
    return scores if all(len(score.recalls) > 1 for score in scores.values()) else {}
