"""A folder that is written over holds one run's files, and nothing of the user's is lost."""

from olfactbot.experiments.airflow import airflow
from olfactbot.experiments.compare import compare
from olfactbot.files import set_aside


def listing(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def test_airflow_parts_an_earlier_runs_probes_and_export_from_its_own(tmp_path):
    (points := tmp_path / "points.csv").write_text("x_m,y_m,z_m\n2,2,0.5\n")
    airflow("breeze", out=tmp_path / "o", probe=points, vtk=True)
    airflow("breeze", out=tmp_path / "o", overwrite=True)
    assert listing(tmp_path / "o") == ["airflow.png", "earlier-1/airflow.vtk", "earlier-1/probes.csv"]


def test_compare_parts_a_tunings_candidates_from_its_own_files(tmp_path):
    (tmp_path / "results.json").write_text("{}")
    (tmp_path / "candidates.csv").write_text("x_m,tuning_cost\n1,2\n")
    compare(["grid-small"], ["greedy"], 2, jobs=1, out=tmp_path, overwrite=True)
    assert listing(tmp_path) == [
        "compare.png",
        "earlier-1/candidates.csv",
        "episodes.csv",
        "results.json",
        "scenario.toml",
    ]


def test_inputs_and_other_peoples_files_stay(tmp_path):
    for name, text in {"read.csv": "ours", "theirs.csv": "other", "old.csv": "ours"}.items():
        (tmp_path / name).write_text(text)
    extras = dict.fromkeys(["read.csv", "theirs.csv", "old.csv", "absent.csv"], "ours")
    set_aside(tmp_path / "result", extras)
    assert listing(tmp_path) == ["old.csv", "read.csv", "theirs.csv"]
    (tmp_path / "result").touch()
    set_aside(tmp_path / "result", extras, [tmp_path / "read.csv"])
    assert listing(tmp_path) == ["earlier-1/old.csv", "read.csv", "result", "theirs.csv"]
