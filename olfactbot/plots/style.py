"""The look that all our pictures share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import FuncFormatter

from olfactbot.files import atomic

# The Okabe-Ito colours, which stay distinct for colour-blind readers.
BLUE, ORANGE, GREEN, RED, PURPLE, SKY = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9"
INK, GREY = "#222222", "#8a8f98"
GAS_COLOURS = "YlOrBr"
WIND_COLOURS = "Blues"
UNITS = {"mg_m3": "mg/m³", "ug_m3": "µg/m³", "μg_m3": "µg/m³"}
PLAIN = FuncFormatter(lambda value, _: f"{value:g}")

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=[BLUE, ORANGE, GREEN, RED, PURPLE, SKY]),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "figure.constrained_layout.use": True,
    "font.size": 10,
    "legend.frameon": False,
    "savefig.dpi": 120,
    # Users' names may hold dollar signs.
    "text.parse_math": False,
    "axes.formatter.use_mathtext": False,
}


def colour_of(source: int) -> str:
    """Counting from 1."""
    return (BLUE, PURPLE, ORANGE, SKY, GREEN, RED)[(source - 1) % 6]


class Picture(Figure):
    """A figure that keeps its style when it is saved later, and that a notebook shows without pyplot."""

    def savefig(self, *args: Any, **options: Any) -> None:
        with matplotlib.rc_context(STYLE):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(png := BytesIO(), format="png", dpi=90)
        return png.getvalue()


_unsaved: ContextVar[list[Picture] | None] = ContextVar("unsaved", default=None)


@contextmanager
def picture(path: Path, size_in: tuple[float, float]) -> Iterator[Figure]:
    """Yield a figure to draw on, then save it. It needs no display and leaves pyplot's state alone."""
    with matplotlib.rc_context(STYLE):
        figure = Picture(figsize=size_in)
        yield figure
    if (unsaved := _unsaved.get()) is not None:
        unsaved.append(figure)
    else:
        with atomic(path) as draft:
            figure.savefig(draft)


def figure_of(draw: Callable[[Path], object]) -> Picture:
    """The figure that `draw` would save at the path that it is given. It is not saved."""
    figures: list[Picture] = []
    token = _unsaved.set(figures)
    try:
        draw(Path("unsaved.png"))
    finally:
        _unsaved.reset(token)
    return figures[0]
