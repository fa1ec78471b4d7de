"""What games draw themselves with: SVG, in which a click on a part can be an action. All text is escaped.

A picture holds two layouts of the same scene. The wide one shows by default. The narrow one is a hidden group, which
a page shows in its place where the wide one's text would be too small to read.
"""

import textwrap
from collections.abc import Callable
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, tostring

INK = "#1d2330"
PAPER = "#fdfcf8"
GOLD = "#f2c14e"
PAGE_INK = "currentColor"
"""This is the colour of the page's own text, in the light theme and in the dark one."""

_LARGEST_MONOSPACE = 18.0
_MONOSPACE_ASPECT = 0.61
_LINE_SPACING = 1.3
_TEXT_MARGIN = 4


class Layout(NamedTuple):
    """A layout is one of the two sizes in which every picture is drawn."""

    name: str
    width: int
    small_text: int
    """No text is smaller than this, which comes to 11 pixels on the smallest screen that the layout is for."""


WIDE = Layout("wide", 800, 14)
NARROW = Layout("narrow", 400, 13)


def add(parent: Element, tag: str, **attributes: object) -> Element:
    """Add an element, and leave out any attribute that is None."""
    spelt = {key.replace("_", "-"): value for key, value in attributes.items() if value is not None}
    return SubElement(parent, tag, {k: f"{v:.1f}" if isinstance(v, float) else str(v) for k, v in spelt.items()})


def picture(about: str, paint: Callable[[Element, Layout], float]) -> str:
    """Make a picture with both layouts. `paint` draws one of them into a group, and returns its height."""
    svg = Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "role": "group", "aria-label": about})
    svg.set("font-family", "'Source Sans', 'DejaVu Sans', sans-serif")
    for layout in (WIDE, NARROW):
        group = add(svg, "g", data_layout=layout.name)
        box = f"0 0 {layout.width} {paint(group, layout):.0f}"
        group.set("data-view-box", box)
        if layout is WIDE:
            svg.set("viewBox", box)
        else:
            group.set("display", "none")
    return tostring(svg, encoding="unicode")


def at(parent: Element, x: float, y: float, scale: float = 1, action: object = None) -> Element:
    """Add a group with its own origin. With an action it can be clicked."""
    return add(parent, "g", transform=f"translate({x:.1f} {y:.1f}) scale({scale})", data_action=action)


def write(
    parent: Element, text: str, x: float = 0, y: float = 0, size: float = 15, fill: str = PAPER, **more: object
) -> None:
    """Write a line of text, by default centred on the point."""
    attributes = {"text_anchor": "middle"} | more
    add(parent, "text", x=x, y=y + 0.35 * size, font_size=size, fill=fill, **attributes).text = text


def text_picture(text: str) -> str:
    """Draw text in a fixed-width font. A line that would be too small to read is wrapped."""

    def paint(group: Element, layout: Layout) -> float:
        room = (layout.width - 2 * _TEXT_MARGIN) / _MONOSPACE_ASPECT
        columns = int(room / layout.small_text)
        lines = [part for line in text.expandtabs().splitlines() or [""] for part in _wrapped(line, columns)]
        size = min(_LARGEST_MONOSPACE, room / max(1, *map(len, lines)))
        style = "white-space: pre; font-family: monospace"
        for number, line in enumerate(lines, start=1):
            write(
                group,
                line,
                _TEXT_MARGIN,
                _LINE_SPACING * size * number,
                size,
                PAGE_INK,
                text_anchor="start",
                style=style,
            )
        return _LINE_SPACING * size * (len(lines) + 1)

    return picture("The game, as text", paint)


def _wrapped(line: str, columns: int) -> list[str]:
    if len(line) <= columns:
        return [line]
    return textwrap.wrap(line, columns) or [""]
