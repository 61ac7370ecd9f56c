"""How results show themselves in a notebook."""

from base64 import b64encode
from collections.abc import Iterable
from html import escape
from typing import TYPE_CHECKING

from olfactbot.plots.style import Picture

if TYPE_CHECKING:
    from pandas import DataFrame


def as_html(sentences: Iterable[str], tables: "Iterable[DataFrame]", figure: Picture) -> str:
    """Users' text stays text: it is escaped, and the classes keep MathJax off its dollar signs."""
    parts = [f"<p>{escape(sentence)}</p>" for sentence in sentences if sentence]
    parts += [table.to_html(index=False, na_rep="", float_format="{:.6g}".format) for table in tables]
    png = b64encode(figure._repr_png_()).decode()
    parts.append(f'<img src="data:image/png;base64,{png}" alt="The result as a picture">')
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
