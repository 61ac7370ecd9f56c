"""`locate` in simulated yards: false alarms, counts of sources, and a week's events.

    python benchmarks/locate_yards.py faulty=200 1=40 2=40 3=40 week=3

Each argument is a case, its number of seeds, and perhaps the first seed after `@`. A case that is a number
has that many sources, for a day.
"""

import logging
import math
import sys
import time
from collections import Counter

import numpy as np
from yards import FAULTS, yard

from olfactbot import locate

FIRST_SEED = 2000


def faulty(seeds: range) -> None:
    """Days with no source, and one faulty sensor."""
    verdicts, named, accused = Counter[str](), 0, 0
    for seed in seeds:
        day = yard(seed, 0, fault=FAULTS[seed % len(FAULTS)])
        found = locate(day.readings, day.box)
        verdicts[found.verdict] += 1
        named, accused = (
            named + (day.faulty in found.faults),
            accused + bool(found.faults.keys() - {day.faulty}),
        )
    print(f"faulty: {dict(verdicts)}; the sensor named on {named} days, and a sound one on {accused}")


def counted(sources: int, seeds: range) -> None:
    counts, warned, rows, began_s = Counter[int](), 0, [], time.process_time()
    for seed in seeds:
        day = yard(seed, sources)
        found = locate(day.readings, day.box)
        counts[len(found.sources)] += 1
        warned += len(found.sources) != sources and bool(found.warnings.keys() - {"unconverged"})
        for each in found.sources:
            truth = min(day.sources, key=lambda source: math.dist(source[:2], each.estimate[:2]))
            ratio = each.estimate.rate_g_s / truth[3]
            rows.append(
                [
                    math.dist(truth[:2], each.estimate[:2]),
                    max(ratio, 1 / ratio),
                    *each.region.holds(truth[:2]),
                ]
            )
    (error_m, factor, _), held = np.median(rows, axis=0), np.mean(rows, axis=0)[2]
    print(
        f"{sources} sources: counted {dict(counts)}, with a warning on {warned} of the miscounts; medians",
        f"{error_m:.1f} m, rate x{factor:.2f}; regions held {held:.0%};",
        f"{(time.process_time() - began_s) / len(seeds):.1f} s each",
    )


def week(seeds: range) -> None:
    """Ten sensors, and three sources that each run for five hours in every 40."""
    for seed in seeds:
        record = yard(seed, 3, 7 * 24, 10, running=lambda source, hours: (hours + 13 * source) % 40 < 5)
        began_s = time.process_time()
        found = locate(record.readings, record.box)
        spent_s, kg = time.process_time() - began_s, sum(event.mass_kg for _, event in found.events)
        hours = [np.mean((np.arange(7 * 24) + 13 * source) % 40 < 5) * 7 * 24 for source in range(3)]
        true_kg = 3.6 * record.sources[:, 3] @ hours
        print(
            f"week: {len(found.sources)} sources, {len(found.events)} events of 13, {kg:.0f} kg of "
            f"{true_kg:.0f}, {spent_s:.0f} s"
        )


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    for argument in sys.argv[1:]:
        case, _, count = argument.partition("=")
        count, _, first = count.partition("@")
        seeds = range(int(first or FIRST_SEED), int(first or FIRST_SEED) + int(count))
        counted(int(case), seeds) if case.isdigit() else {"faulty": faulty, "week": week}[case](seeds)
        sys.stdout.flush()
