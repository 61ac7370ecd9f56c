"""Cases that OpenFOAM itself writes."""

import re
import shutil

import numpy as np
import pytest

from olfactbot.airflow.imports.foam_mesh import MESH_FILES, read_mesh
from olfactbot.airflow.imports.loading import import_wind
from olfactbot.airflow.imports.openfoam import Case
from olfactbot.errors import UserError


@pytest.fixture
def case(solved_case, tmp_path):
    return shutil.copytree(solved_case, tmp_path / "case")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def written(path):
    """blockMesh numbers its cells with x fastest."""
    rows = re.findall(r"^\((\S+) (\S+) (\S+)\)$", path.read_text(), re.MULTILINE)[:1000]
    return np.array(rows, float).reshape(5, 10, 20, 3).transpose(2, 1, 0, 3)


def test_a_steady_case_gives_its_last_time_cell_for_cell(case, duct):
    imported = import_wind(case, duct)
    assert imported.field.velocity_m_s == pytest.approx(written(case / "30/U"), abs=1e-9)
    assert imported.field.face_velocities_m_s[0].sum(axis=(1, 2)) * 0.04 == pytest.approx([1] * 21, rel=0.01)
    assert imported.room.openings == duct.openings


def test_a_time_folder_or_a_foam_file_names_the_case(case, duct):
    (case / "case.foam").touch()
    assert import_wind(case / "10", duct).field.velocity_m_s == pytest.approx(
        written(case / "10/U"), abs=1e-9
    )
    assert import_wind(case / "case.foam", duct).field.velocity_m_s == pytest.approx(
        written(case / "30/U"), abs=1e-9
    )


@pytest.mark.parametrize("form", ["binary", "gzipped", "decomposed", "renumbered"])
def test_every_way_of_storing_a_case_gives_the_same_wind(case, duct, foam, form):
    expected = written(case / "30/U")
    if form == "decomposed":
        foam(case, "decomposePar", "-latestTime")
        shutil.rmtree(case / "30")
    elif form == "renumbered":
        foam(case, "renumberMesh", "-overwrite", "-latestTime", "-constant")
    else:
        edit(
            case / "system/controlDict",
            *{"binary": ("Format ascii", "Format binary"), "gzipped": ("off", "on")}[form],
        )
        foam(case, "foamFormatConvert")
        assert (case / "30/U.gz").exists() or re.search(rb"format\s+binary", (case / "30/U").read_bytes())
    assert import_wind(case, duct).field.velocity_m_s == pytest.approx(expected, abs=1e-8)


def test_a_transient_case_gives_frames_at_its_own_times(case, duct):
    edit(case / "system/fvSchemes", "default steadyState;", "\n// default steadyState;\ndefault Euler;")
    wind, point = import_wind(case, duct, loop=False).wind, np.array([(3.5, 1.1, 0.5)])
    first, second, last = (
        import_wind(case / time, duct).wind.velocity(point, 0) for time in ("10", "20", "30")
    )
    assert abs(first - second).max() > 1e-4
    assert wind.velocity(point, 2.5) == pytest.approx(0.75 * first + 0.25 * second, abs=2e-5)
    assert wind.velocity(point, 99) == pytest.approx(last, abs=2e-5)


def solve_on(foam, case, end):
    edit(case / "system/controlDict", "startFrom startTime", "startFrom latestTime")
    edit(case / "system/controlDict", "endTime 30", f"endTime {end}")
    foam(case, "simpleFoam")


@pytest.mark.parametrize("decomposed", [False, True])
def test_a_renumbered_mesh_holds_from_its_time_on(case, duct, foam, decomposed):
    expected = written(case / "30/U")
    foam(case, "renumberMesh", "-latestTime")
    assert (case / "31/polyMesh/owner").exists()
    assert import_wind(case, duct).field.velocity_m_s == pytest.approx(expected, abs=1e-8)
    solve_on(foam, case, 41)
    if decomposed:
        foam(case, "decomposePar", "-latestTime")
        shutil.rmtree(case / "41")
    assert import_wind(case, duct).field.velocity_m_s == pytest.approx(expected, abs=0.005)
    assert import_wind(case / "30/U", duct).field.velocity_m_s == pytest.approx(expected, abs=1e-8)


def test_each_frame_is_read_on_its_own_mesh(case, duct, foam):
    point = np.array([(3.5, 0.3, 0.5)])
    expected = import_wind(case, duct).wind.velocity(point, 0)
    foam(case, "renumberMesh", "-latestTime")
    edit(case / "system/fvSchemes", "steadyState", "Euler")
    wind = import_wind(case, duct).wind
    for time_s in (20, 21):
        assert wind.velocity(point, time_s) == pytest.approx(expected, abs=1e-4)


def test_small_pieces_of_a_barely_solved_case_are_not_taken_for_another_mesh(case, duct, foam):
    edit(case / "system/decomposeParDict", "2; method", "16; method")
    edit(case / "system/decomposeParDict", "(2 1 1)", "(4 2 2)")
    foam(case, "decomposePar", "-time", "10")
    expected = written(case / "10/U")
    shutil.rmtree(case / "10")
    assert import_wind(case / "10", duct).field.velocity_m_s == pytest.approx(expected, abs=1e-8)


def test_a_mesh_that_the_solver_never_used_is_passed_over(case, duct, foam):
    foam(case, "renumberMesh", "-time", "0")
    assert (case / "1/polyMesh/owner").exists()
    assert import_wind(case, duct).field.velocity_m_s == pytest.approx(written(case / "30/U"), abs=1e-9)


@pytest.mark.parametrize("tool", [("renumberMesh", "-time", "0"), ("refineMesh",)])
def test_a_wind_whose_mesh_was_overwritten_is_refused(case, duct, foam, tool):
    foam(case, *tool, "-overwrite")
    with pytest.raises(UserError, match="Restore the mesh that it was solved on"):
        import_wind(case, duct)


def test_a_refined_mesh_holds_from_its_time_on(case, duct, foam):
    coarse = import_wind(case, duct).field
    for time in ("10", "20", "30"):
        shutil.rmtree(case / time)
    foam(case, "refineMesh")
    shutil.copytree(case / "0", case / "1", dirs_exist_ok=True)
    solve_on(foam, case, 21)
    fine, points = import_wind(case, duct).field, np.array([(3.5, 1.1, 0.5), (3.5, 0.3, 0.3)])
    assert fine.grid.shape == (40, 20, 10)
    assert fine.velocity(points) == pytest.approx(coarse.velocity(points), abs=0.06)


def test_moved_points_go_with_the_faces_before_them(case, foam):
    (case / "20/polyMesh").mkdir()
    shutil.copy(case / "constant/polyMesh/points", still := case / "points")
    foam(case, "transformPoints", "-translate", "(0 0 5)")
    (case / "constant/polyMesh/points").rename(case / "20/polyMesh/points")
    still.rename(case / "constant/polyMesh/points")
    edit(case / "system/fvSchemes", "steadyState", "Euler")
    lowest_m = [cloud.points_m[:, 2].min() for cloud in Case(case, case).clouds()]
    assert lowest_m == pytest.approx([0.1, 5.1, 5.1])


def test_the_centres_of_a_mesh_of_polyhedra_lie_in_its_cells(case, foam):
    foam(case, "polyDualMesh", "-overwrite", "60")
    centres = read_mesh(*(case / "constant/polyMesh" / name for name in MESH_FILES)).centres_m
    # The dual has a cell around each of the old corners.
    assert len(np.unique((centres / 0.2).round(), axis=0)) == len(centres) == 21 * 11 * 6


def test_turbulence_comes_too(case, duct):
    (case / "30/nut").write_text("FoamFile { format ascii; }\ninternalField uniform 2e-3;")
    assert import_wind(case, duct).field.eddy_viscosity_m2_s == pytest.approx(2e-3)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("30/U", lambda text: text[:5000], "cut short"),
        (
            "30/U",
            lambda text: re.sub(r"\n1000\n\(\n.*\n", "\n999\n(\n", text),
            "999 values, but the mesh has 1,000",
        ),
        ("30/U", lambda text: re.sub(r"\n\(\n\(\S+", "\n(\n(1e9", text, count=1), "diverge"),
        (
            "constant/polyMesh/faces",
            lambda text: text.replace("4(1 ", "4(99999 ", 1),
            "do not belong to one mesh",
        ),
        ("constant/polyMesh/owner", lambda text: "", "cut short"),
    ],
)
def test_a_damaged_case_is_explained(case, duct, name, damage, message):
    (case / name).write_text(damage((case / name).read_text()))
    with pytest.raises(UserError, match=message):
        import_wind(case, duct)


def test_a_case_that_was_never_solved_is_refused(case, duct):
    for time in ("10", "20", "30"):
        shutil.rmtree(case / time)
    with pytest.raises(UserError, match="Run its solver first"):
        import_wind(case, duct)
