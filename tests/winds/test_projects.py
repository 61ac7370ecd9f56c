"""GADEN 3's projects, and files that are no wind."""

import numpy as np
import pytest
import trimesh

from olfactbot.airflow.imports.loading import import_wind
from olfactbot.errors import UserError
from olfactbot.rooms.room import Opening
from olfactbot.scenarios.rooms import RoomSettings

CONFIG = """
models:
  - "!color [0.9, 0.9, 0.9]"
  - ../../cad_models/walls.stl
outlets_models:
  - "!color [0.9, 0.2, 0.2, 1.00]"
  - ../../cad_models/west.stl
  - ../../cad_models/east.stl
unprocessed_wind_files: ../../wind_simulations/0.5ms/1,2-3
empty_point: [1.05, 1.1, 0]
cell_size: 0.2
uniformWind: false
"""
FOLDER = "environment_configurations/config1"
PROBE = np.array([(2.1, 0.9, 0.5)])


@pytest.fixture
def project(tmp_path, centres):
    """The duct, blown through at 0.5 m/s."""
    for folder in (FOLDER, "cad_models", "wind_simulations/0.5ms"):
        (tmp_path / folder).mkdir(parents=True)
    for name, (low, high) in {"walls": (-0.2, 4.2), "west": (-0.2, 0), "east": (4, 4.2)}.items():
        mesh = trimesh.creation.box(bounds=[(low, -0.2, -0.2), (high, 2.2, 1.2)])
        mesh.export(tmp_path / f"cad_models/{name}.stl")
    rows = np.hstack([centres.reshape(-1, 3), np.tile([0.5, 0, 0], (1000, 1))])
    header = "Points:0,Points:1,Points:2,U:0,U:1,U:2"
    np.savetxt(tmp_path / "wind_simulations/0.5ms/1,2-3_0.csv", rows, "%g", ",", header=header, comments="")
    (tmp_path / FOLDER / "config.yaml").write_text(CONFIG)
    (tmp_path / "gaden.gproj").touch()
    return tmp_path


def imported(path):
    settings = RoomSettings(file=path)
    return import_wind(path, settings.build(), occupancy=settings.occupancy)


@pytest.mark.parametrize(
    "name", [".", "gaden.gproj", "environment_configurations", FOLDER, f"{FOLDER}/config.yaml"]
)
def test_a_project_gives_its_room_and_its_wind(project, name):
    result = imported(project / name)
    assert set(result.room.openings) == {Opening((0, 0, 0), (0, 2, 1), 0.5), Opening((4, 0, 0), (4, 2, 1))}
    assert result.wind.velocity(PROBE, 0)[0] == pytest.approx([0.5, 0, 0], abs=1e-6)


def test_a_preprocessed_configuration_needs_neither_its_meshes_nor_its_tables(tmp_path):
    (tmp_path / FOLDER / "wind").mkdir(parents=True)
    (tmp_path / FOLDER / "config.yaml").write_text(CONFIG)
    header = "#env_min(m) -1 0 0\n#env_max(m) 5 2 1\n#num_cells 6 2 1\n#cell_size(m) 1\n"
    (tmp_path / FOLDER / "OccupancyGrid3D.csv").write_text(header + "2 2\n" + "0 0\n" * 4 + "2 2\n;\n")
    frame = np.int32([3, 0]).tobytes() + np.float32([0.3, 0, 0] * 12).tobytes()
    (tmp_path / FOLDER / "wind/wind_iteration_0").write_bytes(frame)
    assert imported(tmp_path).wind.velocity(PROBE, 0)[0] == pytest.approx([0.3, 0, 0], abs=1e-6)


def test_a_uniform_wind_has_a_row_for_each_frame(project):
    (project / FOLDER / "config.yaml").write_text(CONFIG.replace("false", "true"))
    (project / "wind_simulations/0.5ms/1,2-3_0.csv").write_text("1,0,0\n0,1,0\n")
    assert imported(project).wind.velocity(PROBE, 0.5)[0] == pytest.approx([0.5, 0.5, 0])


@pytest.mark.parametrize(
    ("folder", "text", "message"),
    [
        ("config2", CONFIG, "2 GADEN configurations. Name one: .*config1, .*config2"),
        ("config1", CONFIG.replace("0.5ms", "1ms"), "1ms/1,2-3_0.csv, which is missing"),
        ("config1", CONFIG.replace("walls.stl", "walls.dae"), "list the room's .stl files"),
        ("config1", CONFIG.replace("size: 0.2", "size: big"), "config.yaml: cell_size"),
        (
            "config1",
            CONFIG.replace("empty_point: [1.05, 1.1, 0]", "empty_point_x: 9\nempty_point_y: 1"),
            r"\[9.0, 1.0, 0.0\] is in a wall or outside",
        ),
    ],
)
def test_a_faulty_project_is_explained(project, folder, text, message):
    (config := project / "environment_configurations" / folder).mkdir(exist_ok=True)
    (config / "config.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        imported(project)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("internal.vtu", "is a VTK file.*Cell Centers"),
        ("case_30.VTK", "is a VTK file"),
        ("room.cas.h5", "Cell Centers"),
        ("walls.stl", "Give it as room.file"),
        ("OccupancyGrid3D.csv", "Give it as room.file"),
        ("case.zip", "Unpack it"),
        ("case.foam", "not in an OpenFOAM case"),
        ("iteration_12", "gas results"),
        ("sim.yaml", "not a kind of wind file"),
        ("U", "not a kind of wind file"),
    ],
)
def test_a_file_of_another_kind_is_named_for_what_it_is(tmp_path, duct, name, message):
    (tmp_path / name).write_text("text")
    with pytest.raises(UserError, match=message):
        import_wind(tmp_path / name, duct)


@pytest.mark.parametrize(
    ("solids", "outlets", "point", "air_m3"),
    [
        ("two_door_room/10x6_[cw]*", "two_door_room/10x6_door*", [1.35, 2.05, 0], 144.6),
        ("lab_room/stl/*_[tw]a*", "lab_room/stl/*o*s.stl", [4.25, -1.95, 0], 298.2),
    ],
)
def test_gadens_own_rooms_are_built_from_a_point_on_their_floor(
    data, tmp_path, solids, outlets, point, air_m3
):
    models, outlets_models = ([str(file) for file in data.glob(names)] for names in (solids, outlets))
    (tmp_path / "config.yaml").write_text(
        f"models: {models}\noutlets_models: {outlets_models}\nempty_point: {point}\n"
    )
    room = RoomSettings(file=tmp_path).build()
    boxes_m3 = (room.boxes_m[:, 3:] - room.boxes_m[:, :3]).prod(axis=1).sum()
    assert np.subtract(room.high_m, room.low_m).prod() - boxes_m3 == pytest.approx(air_m3, rel=0.01)
    assert room.openings
