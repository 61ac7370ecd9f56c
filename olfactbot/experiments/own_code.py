"""The code that a user wrote for a run, which other processes and machines need and have not installed."""

import ast
import importlib
import pickle
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from importlib.util import resolve_name
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FunctionType
from typing import Any

import cloudpickle

from olfactbot.errors import UserError
from olfactbot.plugins import load_class, module_of

INSTALLED = {"site-packages", "dist-packages"}

_lock = threading.Lock()
_in_place: dict[str, list[TemporaryDirectory[str]]] = {}


@dataclass(frozen=True)
class OwnCode:
    sources: dict[Path, dict[Path, bytes]]
    """By the folder that they are imported from, and then by their path within it."""
    script_classes: dict[str, type]
    """Those of the running script or notebook. They cannot be imported, so they travel pickled."""

    @classmethod
    def of(cls, things: Iterable[object]) -> "OwnCode":
        """The modules behind objects and `module:Class` names, and those beside them that they import."""
        code, modules = cls({}, {}), set[str]()
        for thing in things:
            if not isinstance(thing, str):
                pickled(thing, modules)
            elif ":" in thing:
                kind = load_class(thing)
                modules.add(module_of(thing))
                if module_of(thing) == "__main__":
                    code.script_classes[kind.__name__] = kind
        for name in sorted(modules - {"__main__"}):
            path = Path(getattr(sys.modules.get(name), "__file__", None) or "")
            ours = name.partition(".")[0] == "olfactbot" or path.is_relative_to(sysconfig.get_path("stdlib"))
            if path.suffix == ".py" and not ours and not INSTALLED & set(path.parts):
                folder = path.parents[name.count(".") + (path.stem == "__init__")]
                _gather(name, folder, code.sources.setdefault(folder, {}))
        return code

    @property
    def fingerprint(self) -> str:
        parts: list[Any] = [sorted(files.items()) for files in self.sources.values()]
        for kind in self.script_classes.values():
            methods = [value.__code__ for value in vars(kind).values() if hasattr(value, "__code__")]
            parts += [
                (code.co_code, [c for c in code.co_consts if isinstance(c, int | float)]) for code in methods
            ]
        return sha256(repr(parts).encode()).hexdigest()

    def install(self) -> None:
        """Make it importable in a worker, in place of any version that an earlier run left there."""
        with _lock:
            vars(sys.modules["__main__"]).update(self.script_classes)
            if not self.sources or self.fingerprint in _in_place:
                return
            _in_place.clear()
            copies = _in_place[self.fingerprint] = []
            for folder, files in self.sources.items():
                # The originals are better where a worker can see them: data may lie beside them.
                shared = all((folder / p).is_file() and (folder / p).read_bytes() == files[p] for p in files)
                if not shared:
                    copies.append(_copy(files))
                sys.path.insert(0, str(folder) if shared else copies[-1].name)
                for path in files:
                    for module in (path.with_suffix(""), *path.parents[:-1]):
                        sys.modules.pop(".".join(module.parts), None)
            importlib.invalidate_caches()


def pickled(value: object, modules: set[str] | None = None) -> bytes:
    """`value` as a worker receives it. The modules of its classes and functions are added to `modules`."""

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, part: Any) -> Any:
            if modules is not None and isinstance(part, type | FunctionType):
                modules.add(str(part.__module__))
            return super().reducer_override(part)

    try:
        Pickler(file := BytesIO()).dump(value)
    except (TypeError, pickle.PicklingError) as error:
        raise UserError(
            f"Your controller or calibration cannot be sent to a worker: {error}. Put it in a module, or "
            "give its class and run it in this process, with `jobs=1` and `hang_s=0`."
        ) from error
    return file.getvalue()


def _copy(files: dict[Path, bytes]) -> TemporaryDirectory[str]:
    copy = TemporaryDirectory(prefix="olfactbot-")
    for path, source in files.items():
        Path(copy.name, path).parent.mkdir(parents=True, exist_ok=True)
        Path(copy.name, path).write_bytes(source)
    return copy


def _gather(name: str, folder: Path, files: dict[Path, bytes]) -> None:
    parts = name.split(".")
    packages = [Path(*parts[:depth], "__init__.py") for depth in range(1, len(parts) + 1)]
    for path in (*packages, Path(*parts[:-1], f"{parts[-1]}.py")):
        if parts[0] != "olfactbot" and path not in files and (folder / path).is_file():
            files[path] = (folder / path).read_bytes()
            for imported in _imports(files[path], ".".join(path.parent.parts)):
                _gather(imported, folder, files)


def _imports(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(package and package.split(".")):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
