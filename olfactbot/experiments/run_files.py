"""The files that a search leaves in its folder, which never holds a mix of two runs'."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp

from olfactbot.errors import UserError
from olfactbot.experiments.scenario_files import file_names, saved_in
from olfactbot.files import claim_file
from olfactbot.io.reading import read_json
from olfactbot.mapping.from_search import GAS_MAP

TABLE, PICTURE, VIDEO, HEADER = "trajectory.csv", "search.png", "search.gif", "run.json"
MAX_HEADER_BYTES = 50_000_000


class RunFiles:
    """The files that a new run will write, checked before it starts.

    Parameters
    ----------
    folder : where they go.
    names : those that this run writes.
    overwrite : whether an earlier run may be replaced, files that this one does not write included.
    """

    def __init__(self, folder: Path, names: Sequence[str], overwrite: bool) -> None:
        self.folder = folder
        self.paths = [claim_file(folder / name, overwrite) for name in names]
        self._others = [
            claim_file(path, overwrite) for path in _earlier_run(folder) if path.name not in names
        ]

    @contextmanager
    def replacing(self) -> Iterator[None]:
        """Clear the way for writing. If that then fails, the folder is put back as it was."""
        # A link that is written through stays a link, and one that is not is only unlinked.
        targets = [Path(os.path.realpath(path)) for path in self.paths]
        aside = Path(mkdtemp(prefix=".earlier-run-", dir=self.folder))
        moved: list[tuple[Path, Path]] = []
        try:
            for path, target in zip(self.paths + self._others, targets + self._others, strict=True):
                if target.exists():
                    moved.append((Path(shutil.move(target, aside / path.name)), target))
            try:
                yield
            except BaseException:
                for target in targets:
                    target.unlink(missing_ok=True)
                raise
        except BaseException:
            for kept, target in moved:
                shutil.move(kept, target)
            aside.rmdir()
            raise
        shutil.rmtree(aside)


def _earlier_run(folder: Path) -> list[Path]:
    """Other programs use such names too, so they count as a run's only beside its table or its header."""
    header = [folder / HEADER] if _is_header(folder / HEADER) else []
    if not header and not _is_table(folder / TABLE):
        return []
    paths = [folder / name for name in (TABLE, PICTURE, VIDEO, GAS_MAP)]
    return [
        *header,
        *filter(Path.is_file, paths),
        *(p for p in saved_in(folder) if p.name in file_names(folder)),
    ]


def _is_table(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        columns = file.readline(100_000)
    return b"command_turn_rad_s" in columns or b"entropy_bits" in columns


def _is_header(path: Path) -> bool:
    try:
        return path.is_file() and "baseline_volts" in read_json(path, MAX_HEADER_BYTES, "")
    except UserError:
        return False
