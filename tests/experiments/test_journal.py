import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from olfactbot.errors import UserError
from olfactbot.experiments.compare import compare
from olfactbot.experiments.journal import Journal
from olfactbot.experiments.journal_v1 import sound_rows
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
        gaps = journal.missing(0, 60, ROWS)
        lost = {first for first, line in lines.items() if line not in damaged.split(b"\n")}
        assert [n for gap in gaps for n in gap] == [n for n in range(60) if n - n % 5 in lost]
        for gap in gaps:
            journal.append(0, gap.start, ROWS[gap.start : gap.stop])
        np.testing.assert_array_equal(np.concatenate(list(journal.blocks(0, 60))), ROWS)


def test_rows_of_another_trial_or_plan_do_not_count(tmp_path):
    Journal(tmp_path, {"seed": 0}, 60).append(0, 0, ROWS)
    shutil.copy(tmp_path / "0.rows", tmp_path / "1.rows")
    assert Journal(tmp_path, {"seed": 0}, 60).missing(1, 60, ROWS) == [range(60)]
    assert Journal(tmp_path, {"seed": 1}, 60).missing(0, 60, ROWS) == [range(60)]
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


@pytest.mark.parametrize("zeros", [0, 3, 30, 700])
def test_a_journal_of_version_1_resumes(mine, caplog, zeros):
    def run(**more):
        return compare(["grid-small"], ["infotaxis", "greedy"], 20, jobs=1, **more)

    shutil.copytree(V1, mine / "here/unfinished")
    plan = json.loads((V1 / "plan.json").read_text())
    del plan["scenarios"][0]["controllers"]  # As if it had come since.
    (mine / "here/unfinished/plan.json").write_text(json.dumps(plan))
    data = (V1 / "0.npy").read_bytes()
    (mine / "here/unfinished/0.npy").write_bytes(data[: len(data) - zeros] + bytes(zeros))
    resumed = run(out="here")
    assert resumed == run() and resumed.resumed >= (19 if zeros < 100 else 5)
    assert "no checksums" in caplog.text


def test_zeros_and_cuts_in_version_1_never_change_a_row(tmp_path):
    like, data, path = np.load(V1 / "0.npy"), (V1 / "0.npy").read_bytes(), tmp_path / "0.npy"
    whole = np.concatenate(list(sound_rows(V1 / "0.npy", like))).tolist()
    for start in range(0, len(data), 7):
        for damaged in (data[:start], data[:start] + bytes(512) + data[start + 512 :]):
            path.write_bytes(damaged)
            rows = [row for batch in sound_rows(path, like) for row in batch.tolist()]
            assert rows == whole[: len(rows)]
