"""Reading NumPy's NPZ files, without pickle and within a limit of size."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from olfactbot.errors import UserError
from olfactbot.io.reading import reading

# The last two are from a header that claims a vast array, and from a ZIP with a password or a rare method.
DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError, RuntimeError)


def read_arrays(path: Path, max_bytes: int, refusal: str) -> dict[str, np.ndarray]:
    """`refusal` follows the path in the message for any other kind of file."""
    with reading(path):
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            if size <= max_bytes:
                with np.load(path, allow_pickle=False) as arrays:
                    return {name: np.asarray(array) for name, array in arrays.items()}
        except DAMAGE:
            raise UserError(f"{path} {refusal}") from None
    raise UserError(f"{path} unpacks to {size / 1e6:,.0f} MB, and the limit is {max_bytes / 1e6:,.0f} MB.")
