import shutil
from pathlib import Path

import numpy as np
import pytest

from olfactbot.errors import UserError
from olfactbot.experiments.compare import compare
from olfactbot.experiments.journal import Journal
from olfactbot.experiments.tune import tune

V1 = Path(__file__).with_name("unfinished_1")
ROWS = np.array([(n, f"row {n}") for n in range(60)], [("number", int), ("text", "U8")])


def damage(data, rng):
    start, length = int(rng.integers(len(data))), int(rng.integers(1, 400))
    before, after = data[:start], data[start + length :]
    return [
        before,
        before + after,
        before + bytes(len(data) - start),
        before + bytes(length) + after,
        before + rng.bytes(length) + after,
        before + bytes([data[start] ^ 1 << rng.integers(8)]) + data[start + 1 :],
        data + data[start:],
    ][rng.integers(7)]


def stop_at(share):
    def report(done, detail):
        if done >= share:
            raise KeyboardInterrupt

    return report


def test_any_damage_loses_only_the_batches_that_it_touches(tmp_path):
    journal, path, rng = Journal(tmp_path, {}, 60), tmp_path / "0.rows", np.random.default_rng(0)
    firsts = rng.permutation(range(0, 60, 5)).tolist()
    for first in firsts:
        journal.append(0, first, ROWS[first : first + 5])
    whole = path.read_bytes()
    lines = dict(zip(firsts, filter(None, whole.split(b"\n")), strict=True))
    for _ in range(300):
        path.write_bytes(damaged := damage(whole, rng))
        gaps = journal.missing(0, 60)
        lost = {first for first, line in lines.items() if line not in damaged.split(b"\n")}
        assert [n for gap in gaps for n in gap] == [n for n in range(60) if n - n % 5 in lost]
        for gap in gaps:
            journal.append(0, gap.start, ROWS[gap.start : gap.stop])
        np.testing.assert_array_equal(np.concatenate(list(journal.blocks(0, 60))), ROWS)


def test_rows_of_another_trial_or_plan_do_not_count(tmp_path):
    Journal(tmp_path, {"seed": 0}, 60).append(0, 0, ROWS)
    shutil.copy(tmp_path / "0.rows", tmp_path / "1.rows")
    assert Journal(tmp_path, {"seed": 0}, 60).missing(1, 60) == [range(60)]
    assert Journal(tmp_path, {"seed": 1}, 60).missing(0, 60) == [range(60)]
    with pytest.raises(UserError, match="damaged during the run"):
        list(Journal(tmp_path, {"seed": 0}, 60).blocks(1, 60))


@pytest.mark.parametrize(
    "run",
    [
        lambda **more: compare(["grid-small"], ["infotaxis", "greedy"], 300, jobs=1, **more),
        lambda **more: tune(
            ["line.toml"], "mine:Guess", episodes=4, candidates=3, held_out=4, jobs=1, hang_s=0, **more
        ),
    ],
    ids=["compare", "tune"],
)
def test_a_run_resumes_to_the_same_result_after_a_power_cut(mine, caplog, run):
    with pytest.raises(KeyboardInterrupt):
        run(out="here", report=stop_at(0.9))
    for path in (mine / "here/unfinished").glob("[!.]*"):
        data = path.read_bytes()
        path.write_bytes(data[:-100].ljust(len(data), b"\0"))
    assert run(out="here") == run()
    assert "0.rows is damaged" in caplog.text


@pytest.mark.parametrize("release", ["the first", "the next"])
def test_another_releases_journal_is_refused_and_kept(mine, monkeypatch, release):
    def run(**more):
        return compare(["grid-small"], ["infotaxis", "greedy"], 20, jobs=1, out="here", **more)

    def contents():
        return {path.name: path.read_bytes() for path in (mine / "here/unfinished").glob("[!.]*")}

    if release == "the first":
        shutil.copytree(V1, mine / "here/unfinished")
    else:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("olfactbot.experiments.study.__version__", "999")
            run(report=stop_at(0.5))
    before = contents()
    with pytest.raises(UserError, match=r"another release of olfactbot \((0.1.0|999)\).* Finish it with"):
        run()
    assert contents() == before
    assert run(overwrite=True).resumed == 0
