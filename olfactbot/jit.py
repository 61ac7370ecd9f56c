"""numba's `njit`, with a cache whose state cannot stop a run or change a result."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import caching, serialize


def njit(*, cache: bool = False, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile a function on its first call, as `numba.njit` does.

    Args:
        cache: Keep the machine code on disk. Code that is damaged, or cannot be kept, is compiled again.
        options: Those of `numba.njit`.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        compiled: Any = numba.njit(**options)(function)  # noqa: TID251
        if cache:
            with suppress(RuntimeError):  # No folder can be written.
                compiled._cache = _Cache(function)
        return compiled

    return decorate


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(caching.IndexDataCacheFile):
    """Code is kept with what it was compiled from, and a checksum: damaged code may load, and then crash."""

    def save(self, key: Any, data: Any) -> None:
        code = serialize.dumps(data)
        super().save(key, (key, self._source_stamp, zlib.crc32(code), code))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # A damaged pickle may raise anything.
            *label, code = super().load(key)
            if label == [key, self._source_stamp, zlib.crc32(code)]:
                return pickle.loads(code)
        return None

    def _load_index(self) -> Any:
        with suppress(Exception):
            index = super()._load_index()
            if all(name == self._data_name(n) for n, name in enumerate(index.values(), 1)):
                return index
        return {}
