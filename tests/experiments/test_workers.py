"""The command, with real processes: local workers, and a Dask cluster on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest

from olfactbot.errors import UserError
from olfactbot.experiments.compare import compare

BIN = Path(sys.executable).parent
SLOW = ("compare", "line.toml", "--controller", "mine:Chatty", "--episodes", "80", "--json")


def wait_until(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def episodes_by_process(log):
    lines = log.read_text().splitlines() if log.exists() else []
    processes = [int(line.split()[0]) for line in lines]
    return {process: processes.count(process) for process in processes}


def start(*command, **options):
    return subprocess.Popen([BIN / command[0], *map(str, command[1:])], text=True, **options)


def assert_equals_one_process(stdout, folder):
    alone = compare(["line.toml"], ["mine:Chatty"], 80, jobs=1, hang_s=0, out="alone")
    assert json.loads(stdout)["results"] == json.loads(json.dumps(alone.as_json()["results"]))
    assert Path(folder, "episodes.csv").read_bytes() == Path("alone/episodes.csv").read_bytes()


def test_built_in_controllers_score_the_same_with_any_number_of_jobs(olfactbot):
    command = ("compare", "crates", "--episodes", 4)
    printed = olfactbot(*command, "--jobs", 1, "--out", "one").stdout
    two = json.loads(olfactbot(*command, "--jobs", 2, "--json").stdout)
    again = olfactbot(*command, "--out", "one")
    assert [(row["scenario"], row["controller"]) for row in two["results"]] == [
        ("crates", "infotaxis"),
        ("crates", "zigzag"),
    ]
    for row in two["results"]:
        assert f"{row['median_time_s']:.1f} (" in printed and f"{row['path_ratio']:.2f}" in printed
        assert row["total_steps"] == pytest.approx(4 * row["mean_steps"])
    assert f"{two['differences'][0]['mean_steps']:+.1f} (" in printed
    assert (again.returncode, "--overwrite" in again.stderr) == (2, True)


def test_a_run_resumes_after_ctrl_c_and_after_a_kill(mine, olfactbot, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path_factory.mktemp("scratch")))
    command = (*SLOW, "--set", "controllers.Chatty.pause_s=0.05", "--jobs", 2, "--out", "here")
    journal = mine / "here/unfinished/0.rows"
    # A test run in the background inherits an ignored SIGINT.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    for stop in (lambda pid: os.killpg(pid, signal.SIGINT), lambda pid: os.kill(pid, signal.SIGKILL)):
        size = journal.stat().st_size if journal.exists() else 0
        run = start(
            "olfactbot",
            *command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            preexec_fn=heed_ctrl_c,
        )
        wait_until(lambda size=size: journal.exists() and journal.stat().st_size > size)
        stop(run.pid)
        # This returns only once the workers, which share the pipes, have gone too.
        stdout, stderr = run.communicate(timeout=100)
        assert (stdout, "Traceback" in stderr) == ("", False)
        assert ("repeat the command with --out here" in stderr) == (run.returncode == 130)
    done = olfactbot(*command)
    assert "Resumed after" in done.stderr and "chatter" in done.stderr
    assert not list(scratch.glob("olfactbot-*"))
    assert_equals_one_process(done.stdout, "here")


def test_a_worker_that_dies_is_a_message(mine):
    with pytest.raises(UserError, match=r"worker process died while it ran mine:Crashing in line, seed \d"):
        compare(["line.toml"], ["mine:Crashing"], 4, jobs=2)


@pytest.fixture
def cluster(tmp_path_factory):
    """A scheduler's address, the log of episodes, a function that starts a process, and one for a worker."""
    elsewhere = tmp_path_factory.mktemp("cluster")
    card, log = elsewhere / "scheduler.json", elsewhere / "log"
    # Workers that are killed leave their temporary files.
    env = os.environ | {"EPISODE_LOG": str(log), "TMPDIR": str(elsewhere)}
    options = {"cwd": elsewhere, "env": env, "stderr": subprocess.DEVNULL}
    local = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        card,
    )
    with ExitStack() as stack:

        def started(*command, **options):
            process = stack.enter_context(start(*command, **options))
            stack.callback(process.kill)
            return process

        started("dask", "scheduler", *local, "--port", 0, **options)
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        worker = partial(started, "dask", "worker", *local, "--nthreads", 1, "--no-nanny", **options)
        yield address, log, started, worker


def test_a_dask_cluster_that_loses_a_worker_gives_the_single_process_result(mine, cluster):
    address, log, started, add_worker = cluster
    command = (*SLOW, "--set", "controllers.Chatty.pause_s=0.1", "--scheduler", address, "--out", "here")
    run = started("olfactbot", *command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert "Waiting for a worker" in run.stderr.readline()
    # As on other machines, the workers cannot read the user's modules.
    for name in ("mine.py", "helper.py"):
        (mine / name).rename(mine / f"{name}.hidden")
    workers = [add_worker() for _ in range(2)]
    wait_until(lambda: max(episodes_by_process(log).values(), default=0) >= 4)
    busiest = max(workers, key=lambda worker: episodes_by_process(log).get(worker.pid, 0))
    busiest.kill()
    assert run.poll() is None
    stdout, _ = run.communicate(timeout=200)
    assert set(episodes_by_process(log)) == {worker.pid for worker in workers}
    for name in ("mine.py", "helper.py"):
        (mine / f"{name}.hidden").rename(mine / name)
    assert_equals_one_process(stdout, "here")


def test_on_dask_a_hang_fails_one_episode_and_losing_every_worker_ends_the_run(
    mine, cluster, monkeypatch, caplog
):
    monkeypatch.setattr("olfactbot.experiments.workers.WORKERLESS_S", 1)
    address, _, _, add_worker = cluster
    worker, shares = add_worker(), []

    def kill_after_the_hang(done, detail):
        shares.append(done)
        if "seed 5, hung" in caplog.text:
            worker.kill()

    run = partial(compare, ["line.toml"], ["mine:Hanging"], 6, out="here", hang_s=1)
    with pytest.raises(UserError, match="no workers left"):
        run(sweeps={"controllers.Hanging.pause_s": [0, 0.5]}, scheduler=address, report=kill_after_the_hang)
    assert "The last worker has left" in caplog.text
    result = run(sweeps={"controllers.Hanging.pause_s": [0, 0.5]}, jobs=1)
    assert result.resumed == round(12 * shares[-1]) >= 7
    assert [score.outcomes["error"] for score in result.scores] == [1, 1]


def test_a_scheduler_that_does_not_answer_is_a_message(mine, monkeypatch):
    monkeypatch.setattr("olfactbot.experiments.workers.CONNECT_S", 0.2)
    with socket.socket() as closed, pytest.raises(UserError, match="No Dask scheduler answers"):
        closed.bind(("127.0.0.1", 0))
        compare(["line.toml"], ["mine:Guess"], scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(UserError, match="No Dask scheduler answers"):
        compare(["line.toml"], ["mine:Guess"], scheduler="nonsense://127.0.0.1")
