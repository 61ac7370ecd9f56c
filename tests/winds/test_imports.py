"""ParaView's tables and GADEN's grids."""

from dataclasses import replace

import numpy as np
import pytest

from olfactbot.airflow.imports.loading import import_wind
from olfactbot.errors import UserError
from olfactbot.rooms.room import Opening, Room
from olfactbot.scenarios.rooms import RoomSettings

PARAVIEW = '"U:0","U:1","U:2","Points:0","Points:1","Points:2"'
PROBE = np.array([(2.1, 0.9, 0.5)])


def swirl(points):
    """A flow through the duct with an eddy in it. No air is made, lost or blown into a wall."""
    x, y, z = np.moveaxis(points, -1, 0) * np.pi / np.reshape([4, 2, 1], (3,) + (1,) * (points.ndim - 1))
    return np.stack(
        [0.5 + 0.1 * np.cos(z) + 0.2 * np.sin(x) * np.cos(y), -0.1 * np.cos(x) * np.sin(y), 0 * z], -1
    )


def export(path, points, velocity, header=PARAVIEW):
    rows = np.random.default_rng(0).permutation(np.hstack([velocity.reshape(-1, 3), points.reshape(-1, 3)]))
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
    return path


@pytest.mark.parametrize(
    "header", ["U_0,U_1,U_2,Points_0,Points_1,Points_2", "u_m_s,v_m_s,w_m_s,x_m,y_m,z_m", PARAVIEW]
)
def test_a_cloud_in_no_order_is_put_back_on_its_cells(tmp_path, duct, centres, header):
    imported = import_wind(export(tmp_path / "wind.csv", centres, swirl(centres), header), duct)
    assert imported.field.velocity_m_s == pytest.approx(swirl(centres))
    assert imported.wind.velocity(PROBE, 0) == pytest.approx(swirl(PROBE), abs=0.005)


@pytest.mark.parametrize(
    ("velocity", "unit_m_s", "position", "unit_m"),
    [
        ("U [m/s]:{n}", 1, "Points:{n}", 1),
        ("UMean:{n}", 1, "Points_{n}", 1),
        ("UMean [mm/s]:{n}", 1e-3, "Points [mm]:{n}", 1e-3),
        ("U:{n} (km/h)", 1 / 3.6, "{x}_cm", 0.01),
        ("Velocity {x} [ m s^-1 ]", 1, "{x} [ ft ]", 0.3048),
        ("{u} (ft/min)", 0.00508, "{x} (in)", 0.0254),
        ("{u}_mph", 0.44704, "{x}_m", 1),
    ],
)
def test_units_in_headers_are_converted(tmp_path, duct, centres, velocity, unit_m_s, position, unit_m):
    names = [form.format(n=n, x="xyz"[n], u="uvw"[n]) for form in (velocity, position) for n in range(3)]
    path = export(tmp_path / "wind.csv", centres / unit_m, swirl(centres) / unit_m_s, ",".join(names))
    assert import_wind(path, duct).field.velocity_m_s == pytest.approx(swirl(centres))


def test_of_several_vectors_the_velocity_is_read_and_the_choice_is_said(tmp_path, duct, centres, caplog):
    fields = {"vorticity": 7, "UMean": 2, "U_0": 3, "U [m/s]": 1}
    rows = np.concatenate([centres, *(by * swirl(centres) for by in fields.values())], -1).reshape(1000, -1)
    header = ",".join(f"{name}:{axis}" for name in ("Points", *fields) for axis in range(3)) + ",k [cm²/s²]"
    rows = np.column_stack([rows, np.full(1000, 100)])
    np.savetxt(tmp_path / "w.csv", rows, delimiter=",", header=header, comments="", encoding="utf-8")
    field = import_wind(tmp_path / "w.csv", duct).field
    assert field.velocity_m_s == pytest.approx(swirl(centres))
    assert field.k_m2_s2 == pytest.approx(0.01)
    assert "'U [m/s]:0', and not 'UMean:0'" in caplog.text


def test_an_anemometers_units_are_converted(tmp_path, duct):
    (tmp_path / "log.dat").write_text("U [m/s],u (cm/s),v (cm/s),w (cm/s)\n0.5,30,40,10\n0.5,30,40,10\n")
    assert import_wind(tmp_path / "log.dat", duct).wind.velocity(PROBE, 0)[0] == pytest.approx(
        [0.3, 0.4, 0.1]
    )


def test_columns_are_found_by_name_among_others(tmp_path, duct, centres):
    rows = np.concatenate([np.full((20, 10, 5, 2), [7, 0.01]), centres, swirl(centres)], axis=-1).reshape(
        -1, 8
    )
    np.savetxt(
        tmp_path / "w.csv",
        rows,
        delimiter=";",
        header="p;k;Points:0;Points:1;Points:2;U:0;U:1;U:2",
        comments="",
    )
    field = import_wind(tmp_path / "w.csv", duct).field
    assert field.velocity_m_s == pytest.approx(swirl(centres))
    assert field.k_m2_s2 == pytest.approx(0.01)


def test_scattered_points_are_averaged_and_the_gaps_filled_and_reported(tmp_path, duct, centres, caplog):
    points = np.random.default_rng(0).uniform(0, (4, 2, 1), (1000, 3))
    points[:7, 0] += 5
    field = import_wind(export(tmp_path / "wind.csv", points, swirl(points)), duct, cell_m=0.2).field
    assert field.velocity_m_s == pytest.approx(swirl(centres), abs=0.1)
    assert np.abs(field.velocity_m_s - swirl(centres)).mean() < 0.01
    assert "1,000 points reach 6" in caplog.text and "7 lie outside" in caplog.text


def test_gaps_are_not_filled_through_a_wall(tmp_path, duct, centres):
    room = replace(duct, boxes_m=np.array([(0, 0.8, 0, 4, 1.0, 1)]))
    points = centres[:, [0, 5, 6, 7, 8, 9]]
    velocity = np.where(points[..., 1:2] < 0.8, [0.2, 0, 0], [0.9, 0, 0])
    field = import_wind(export(tmp_path / "wind.csv", points, velocity), room).field
    assert field.velocity(np.array([(2, 0.75, 0.5), (2, 1.05, 0.5)]))[:, 0] == pytest.approx([0.2, 0.9])


def test_a_flat_case_fills_the_room(tmp_path, duct, centres):
    plane = centres[:, :, 2]
    field = import_wind(
        export(tmp_path / "wind.csv", plane * [1, 1, 0] - [0, 0, 0.05], swirl(plane)), duct
    ).field
    assert field.velocity_m_s == pytest.approx(np.repeat(swirl(plane)[:, :, None], 5, axis=2))


@pytest.mark.parametrize("name", [".", "1,2-3", "1,2-3_*.csv"])
def test_frames_go_by_number_and_a_still_first_one_is_left_out(tmp_path, duct, centres, caplog, name):
    for number in (0, 1, 2, 10):
        export(tmp_path / f"1,2-3_{number}.csv", centres, number * swirl(centres))
    imported = import_wind(tmp_path / name, duct, frame_s=2)
    scales = [
        imported.wind.velocity(PROBE, time_s)[0, 0] / swirl(PROBE)[0, 0] for time_s in (0, 1, 4, 5, 6, -2)
    ]
    assert scales == pytest.approx([1, 1.5, 10, 5.5, 1, 10], rel=0.01)
    assert imported.field.velocity_m_s == pytest.approx(13 / 3 * swirl(centres), abs=1e-5)
    assert "zero everywhere" in caplog.text


@pytest.mark.parametrize("header", ["", "u,v,w\n"])
def test_a_row_for_each_frame_is_a_uniform_wind(tmp_path, duct, header):
    (tmp_path / "wind.csv").write_text(header + "1,0,0\n9,,9\n0,-2,0.5\n")
    wind = import_wind(tmp_path / "wind.csv", duct, loop=False).wind
    assert np.vstack([wind.velocity(PROBE, t) for t in (-1, 1, 9)]) == pytest.approx(
        np.array([(1, 0, 0), (0.5, -1, 0.25), (0, -2, 0.5)])
    )


def test_an_anemometers_log_keeps_its_own_times_and_needs_no_w(tmp_path, duct):
    rows = "2024-05-01 12:00:00,,,20\n2024-05-01 12:00:02,1,0,21\n2024-05-01 12:00:12,0,2,21\n"
    (tmp_path / "log.csv").write_text("time,u_m_s,v_m_s,temperature_c\n" + rows)
    wind = import_wind(tmp_path / "log.csv", duct).wind
    assert np.vstack([wind.velocity(PROBE, t) for t in (0, 7)]) == pytest.approx(
        np.array([(1, 0, 0), (0.5, 1, 0)])
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("U:0,U:1,U:2\n1,0,0\n2,0,0\n", "apply Cell Centers"),
        ("x,y,u,v,w\n1,1,1,0,0\n2,1,2,0,0\n", "no columns Points:0"),
        ("x,y,z,u [Pa],v,w\n1,1,1,1,0,0\n2,1,2,0,0,0\n", "'Pa' is not a known unit"),
        ("x,y,z,W:0,W:1,W:2\n1,1,1,1,0,0\n2,1,2,0,0,0\n", "Give the velocity's columns those names"),
        ("time_s,u,v,w\n5,1,0,0\n5,2,0,0\n", "row 3: its time must be later"),
        ("x,y,z,u,v,w\n1,1,1e300,1,0,0\n2,1,2,0,0,0\n", "km from the origin"),
    ],
)
def test_a_table_that_is_neither_a_log_nor_a_cloud_is_refused(tmp_path, duct, text, message):
    (tmp_path / "wind.csv").write_text(text)
    with pytest.raises(UserError, match=message):
        import_wind(tmp_path / "wind.csv", duct)


def test_frames_may_lie_in_the_working_folder(tmp_path, duct, centres, monkeypatch):
    monkeypatch.chdir(tmp_path)
    export(tmp_path / "wind_0.csv", centres, swirl(centres))
    assert import_wind(".", duct).field.velocity_m_s.any()


def test_a_wind_that_does_not_fit_its_room_is_refused(tmp_path, duct, centres):
    path = export(tmp_path / "wind.csv", centres, swirl(centres))
    for room, message in [
        (replace(duct, openings=()), "about 1 m³/s of air through the room, which has no outlet"),
        (replace(duct, boxes_m=np.array([(2, 0, 0, 2.2, 2, 1)])), "does not fit the room"),
        (Room((0, 0, 0), (10, 6, 3)), "Give the room that the wind was solved in"),
        (Room((0, 0, 0), (0.4, 0.2, 0.1)), "Give the room that the wind was solved in"),
    ]:
        with pytest.raises(UserError, match=message):
            import_wind(path, room)


def test_a_sealed_room_may_hold_an_eddy(tmp_path, duct, centres):
    path = export(tmp_path / "wind.csv", centres, swirl(centres) - swirl(centres).mean(axis=(0, 1)))
    assert import_wind(path, replace(duct, openings=())).room.openings == ()


def test_bad_paths_and_tables_are_explained(tmp_path, duct, centres):
    export(tmp_path / "a_0.csv", centres, swirl(centres), "U:0,U:1,U:2,a,b,c")
    export(tmp_path / "b_1.csv", centres, swirl(centres) * 1e4)
    (tmp_path / "wind_0.csv_U").touch()
    for name, message in [
        ("a_0.csv", "no columns Points:0"),
        ("b_1.csv", "diverge"),
        ("lost.csv", "There is no wind at"),
        ("*.csv", "more than one series"),
        ("wind_0.csv", "Put its OccupancyGrid3D.csv beside it"),
    ]:
        with pytest.raises(UserError, match=message):
            import_wind(tmp_path / name, duct)


def layers(values):
    return "".join(
        "".join(" ".join(map(str, row)) + " \n" for row in layer) + ";\n"
        for layer in np.moveaxis(values, 2, 0)
    )


def gaden(folder, velocity, form, inlet=2):
    """The duct, with a layer of cells beyond each end."""
    kinds = np.zeros((22, 10, 5), int)
    kinds[0], kinds[-1] = inlet, 2
    header = "#env_min(m) -0.2 0 0\n#env_max(m) 4.2 2 1\n#num_cells 22 10 5\n#cell_size(m) 0.2\n"
    (folder / "OccupancyGrid3D.csv").write_text(header + layers(kinds))
    (wind := folder / "wind").mkdir()
    velocity = np.pad(velocity, [(1, 1), (0, 0), (0, 0), (0, 0)])
    x_fastest = velocity.transpose(2, 1, 0, 3)
    if form == "current":
        (wind / "wind_iteration_0").write_bytes(np.int32([3, 0]).tobytes() + np.float32(x_fastest).tobytes())
    elif form == "combined":
        (wind / "wind_iteration_0").write_bytes(np.moveaxis(x_fastest, 3, 0).tobytes())
    else:
        for axis, end in enumerate("UVW"):
            binary = np.int32(999).tobytes() + x_fastest[..., axis].tobytes()
            (wind / f"w_0.csv_{end}").write_bytes(
                binary if form == "binary" else layers(velocity[..., axis]).encode()
            )
    return wind


@pytest.mark.parametrize("form", ["text", "binary", "combined", "current"])
def test_each_generation_of_gadens_grids_gives_the_same_wind(tmp_path, centres, form):
    path = gaden(tmp_path, swirl(centres), form)
    field = import_wind(path, RoomSettings(file=tmp_path).build()).field
    assert field.velocity(centres.reshape(-1, 3)) == pytest.approx(swirl(centres).reshape(-1, 3), abs=1e-6)

    cut = sorted(path.iterdir())[0]
    cut.write_bytes(cut.read_bytes()[:-500])
    with pytest.raises(UserError, match=r"wrong size|need 110 lines of 10"):
        import_wind(path, RoomSettings(file=tmp_path).build())


@pytest.mark.parametrize("inlet", [1, 2], ids=["marked solid", "marked outlet"])
def test_the_wind_tells_which_opening_is_the_inlet(tmp_path, centres, inlet):
    path = gaden(tmp_path, swirl(centres), "current", inlet)
    room = import_wind(path, RoomSettings(file=tmp_path).build()).room
    assert set(room.openings) == {Opening((0, 0, 0), (0, 2, 1), 0.5), Opening((4, 0, 0), (4, 2, 1))}


def test_gadens_wind_goes_around_an_added_box_and_refuses_another_room(tmp_path, centres):
    path = gaden(tmp_path, swirl(centres), "current")
    room = RoomSettings(file=tmp_path, boxes=[{"low_m": (2, 0.8, 0), "high_m": (2.4, 1.2, 0.6)}]).build()
    front, above = import_wind(path, room).wind.velocity(np.array([(2, 1, 0.3), (2.2, 1, 0.7)]), 0)[:, 0]
    assert front == 0 and above > 0.5
    with pytest.raises(UserError, match="Import the room too"):
        import_wind(path, Room((0, 0, 0), (10, 6, 3)))


def test_the_labs_windows_are_found_from_its_wind(data):
    imported = import_wind(data / "lab_room", RoomSettings(file=data / "lab_room").build())
    windows = sorted((*o.low_m, *o.high_m, o.inflow_m_s) for o in imported.room.openings if not o.lets_out)
    assert np.array(windows) == pytest.approx(
        np.array([(-3, -5.3, 1, -1, -5.3, 2, 1), (1, -5.3, 1, 3, -5.3, 2, 1)]), abs=0.04
    )
    before_doors = imported.field.face_velocities_m_s[1][:, 100] * 0.01
    assert before_doors.sum() == pytest.approx(4, rel=0.02)


def test_a_real_export_of_still_air_is_said_to_be_one(data, caplog):
    path = data / "two_door_room/paraview_zero_wind.csv"
    points = np.loadtxt(path, delimiter=",", skiprows=1)[:, 3:]
    import_wind(path, Room((0, 0, 0), tuple(points.max(axis=0) + 0.05)))
    assert "zero everywhere" in caplog.text
