"""Self-contained HTML: the stylesheet, page and fragment wrappers, and embedded images."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import TYPE_CHECKING

from zoo.display.text import escape_html

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Text inherits the host's color and every fill is translucent, so any theme works.
# The long selectors are more specific than Jupyter's rules for tables.
_STYLE = """
.zoo{font:14px/1.5 system-ui,sans-serif}
.zoo .scroll{overflow-x:auto;max-width:100%;scrollbar-color:#8888 transparent}
.zoo .row{display:flex;flex-wrap:wrap;gap:0 2.5em;align-items:flex-start}
.zoo .note{opacity:.75}
.zoo img{max-width:100%;height:auto;border-radius:4px}
.zoo summary{cursor:pointer;margin:.4em 0}
.zoo table{border-collapse:collapse;table-layout:auto;margin:.6em 0;font:inherit;color:inherit}
.zoo caption{caption-side:top;text-align:start;font-weight:600;white-space:nowrap;color:inherit}
.zoo .scroll table :is(th,td){padding:.2em .7em;text-align:left;white-space:nowrap;
border-bottom:1px solid #8884}
.zoo .scroll table th{font-weight:600;border-color:#888}
.zoo .scroll table .number{text-align:right;font-variant-numeric:tabular-nums}
.zoo .sentence{padding:.7em 0}
.zoo .sentence+.sentence{border-top:1px solid #8886}
.zoo .text{font-size:16px;line-height:2.1;margin:0 0 .3em;text-align:start;overflow-wrap:anywhere}
.zoo mark{color:inherit;background:hsl(var(--hue) 85% 55%/.3);padding:.2em .3em;border-radius:4px}
.zoo mark small{font-size:10px;font-weight:700;margin-inline-start:.5em;user-select:none;
white-space:nowrap}
.zoo svg{display:block;max-width:none}
.zoo .arc:hover{color:#d9730d}
"""

_PAGE_START = """<!DOCTYPE html>
<html><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title}</title></head>
<body style="margin:1.5em">
"""
# The last two classes stop Jupyter from typesetting "$5 or $6" as a formula.
_FRAGMENT_START = f'<div class="zoo tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>\n'

_IMAGE_DPI, _CSS_DPI = 110, 96


def render_fragment(body: str) -> str:
    """Return `body` with its styles, for a notebook's `_repr_html_`."""
    return f"{_FRAGMENT_START}{body}</div>"


def render_page(body: str, title: str) -> str:
    """Return a self-contained page. `body` is HTML and `title` is text."""
    return "".join(stream_page([body], title))


def stream_page(parts: Iterable[str], title: str) -> Iterator[str]:
    """Like `render_page`, one part at a time."""
    yield _PAGE_START.format(title=escape_html(title)) + _FRAGMENT_START
    yield from parts
    yield "</div></body></html>\n"


def render_details(summary: str, body: str) -> str:
    """Return a collapsed `<details>` element. `summary` is text and `body` is HTML."""
    return f"<details><summary>{escape_html(summary)}</summary>{body}</details>"


def encode_png(figure: "Figure", dpi: int) -> bytes:
    figure.savefig(stream := BytesIO(), format="png", dpi=dpi, metadata={"Software": None})
    return stream.getvalue()


def render_image(figure: "Figure", description: str) -> str:
    """Return an `<img>` with the figure embedded, on an opaque background for any theme."""
    return (
        f'<img alt="{escape_html(description)}" width="{figure.get_figwidth() * _CSS_DPI:.0f}" '
        f'src="data:image/png;base64,{b64encode(encode_png(figure, _IMAGE_DPI)).decode()}">'
    )
