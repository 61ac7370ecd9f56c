"""Which files a path to a wind stands for."""

import re
from pathlib import Path

from olfactbot.airflow.imports.gaden import COMPONENTS, is_gaden
from olfactbot.airflow.imports.paraview import EXPORT
from olfactbot.errors import UserError
from olfactbot.io.reading import reading
from olfactbot.rooms.gaden import OCCUPANCY_NAME
from olfactbot.rooms.gaden_project import find_configuration

# From the most finished form to the least, since GADEN leaves each stage's files beside the last one's.
FORMS = (r"_\d+", r"_\d+(\.csv)?_U", r"[_.]\d+\.csv")
NUMBER = re.compile(r"(\d+)")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".log", ".xlsx", ".xlsm", ".xls", ".ods")
WINDS = "Give an OpenFOAM case, a ParaView CSV, a GADEN project or wind file, or an anemometer's CSV"
OTHER_KINDS = {
    r".*\.(p?vt[kuprsim]|vtkhdf|pvd|series)": f"is a VTK file, which cannot be imported as it is. {EXPORT}",
    r".*\.(cgns|case|encas|cas|h5|nc|plt|xdmf|exo)": f"cannot be imported as it is. {EXPORT}",
    rf".*\.(stl|pgm)|{OCCUPANCY_NAME}": "is a room's shape, and holds no wind. Give it as room.file.",
    r".*\.(zip|tar|tgz|gz|7z)": "is an archive. Unpack it, and give the wind that it holds.",
    r".*\.foam": "is not in an OpenFOAM case. Put it beside the case's system folder.",
    r"iteration_\d+": "is named as GADEN's gas results are. Give its wind, such as wind_iteration_0.",
}


def frame_files(path: Path) -> list[Path]:
    """The tables or GADEN grids that `path` stands for, one for each frame."""
    files = _named(path) or _in_project(path)
    if not files:
        raise UserError(
            f"There is no wind at {path}. {WINDS}; for frames, give their folder or a name with a * in it."
        )
    first = files[0]
    for pattern, problem in OTHER_KINDS.items():
        if re.fullmatch(pattern, first.name, re.IGNORECASE):
            raise UserError(f"{first} {problem}")
    if not is_gaden(first) and first.suffix.lower() not in TABLE_SUFFIXES:
        raise UserError(f"{first} is not a kind of wind file that can be read. {WINDS}.")
    return files


def _in_project(path: Path) -> list[Path]:
    """The wind that a GADEN configuration names, or else the one that its preprocessing left."""
    if not (configuration := find_configuration(path)):
        return _named(path / "wind") if (path / "wind").is_dir() else []
    made = configuration.path.with_name("wind")
    if files := configuration.wind_files() or (_named(made) if made.is_dir() else []):
        return files
    prefix = configuration.wind_prefix
    problem = f"names the wind {prefix}_0.csv, which is missing" if prefix else "names no wind"
    raise UserError(f"{configuration.path} {problem}. Correct its unprocessed_wind_files.")


def _named(path: Path) -> list[Path]:
    """One file; or, in the order of their numbers, those of a folder, a prefix or a name with a *."""
    if path.is_file():
        return [] if find_configuration(path) else [path]
    if (first_component := Path(f"{path}{COMPONENTS[0]}")).is_file():
        return [first_component]
    folder = path if path.is_dir() else path.parent
    with reading(folder):
        names = [file.name for file in folder.iterdir() if file.is_file() and not file.name.startswith(".")]
    if "*" in path.name:
        pattern = ".*".join(map(re.escape, path.name.split("*")))
        names = [name for name in names if re.fullmatch(pattern, name)]
        found = [name for name in names if name.endswith(COMPONENTS[0])] or names
    else:
        prefix = ".*" if path.is_dir() else re.escape(path.name)
        matches = (
            [name for name in names if re.fullmatch(prefix + form, name, re.IGNORECASE)] for form in FORMS
        )
        found = next(filter(None, matches), [])
    if len({re.sub(r"\d+(?=\D*$)", "", name) for name in found}) > 1:
        raise UserError(
            f"{path} holds more than one series of frames. Choose one with a *, as in wind_*.csv."
        )
    ordered = sorted(found, key=lambda name: [int(number) for number in NUMBER.findall(name)])
    return [folder / name for name in ordered]
