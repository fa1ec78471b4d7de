"""A position as its Hasse diagram and its matrix."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from ...drawing import add, at, canvas, finished, write
from ...masks import bits_of
from .view import COLOURS, SIDES, UpsetDownsetView

_FILLS = {"b": "#0072B2", "g": "#009E73", "r": "#D55E00"}
_SHAPES = {"b": "M-17-17H17V17H-17z", "g": "M-19 0a19 19 0 1 0 38 0a19 19 0 1 0-38 0", "r": "M0-24 24 0 0 24-24 0z"}
"""So that colour is not the only sign."""
_INK = "currentColor"


def _places(view: UpsetDownsetView) -> dict[int, tuple[float, float]]:
    """Each level is ordered by where the nodes beneath lie, so that few edges cross."""
    levels, edges, places = view.levels, view.edges, dict[int, tuple[float, float]]()

    def pull(node: int) -> float:
        beneath = [places[low][0] for low, high in edges if high == node]
        return sum(beneath) / len(beneath) if beneath else node

    for level in sorted(set(levels.values())):
        row = sorted((node for node in levels if levels[node] == level), key=pull)
        height = 420 - 380 * (level - 0.5) / max(levels.values())
        places |= {node: (10 + 490 * (place + 0.5) / len(row), height) for place, node in enumerate(row)}
    return places


def _matrix(svg: Element, view: UpsetDownsetView) -> None:
    order = sorted(view.nodes, key=view.levels.__getitem__)
    grid = at(svg, 545, 110, round(240 / (20 * max(6, len(order))), 3))
    write(svg, "The row lies below the column", 660, 68, 14, _INK)
    for row, low in enumerate(order):
        write(grid, str(low), -10, 20 * row + 10, 11, _INK)
        write(grid, str(low), 20 * row + 10, -9, 11, _INK)
        for column, high in enumerate(order):
            fill = _FILLS[view.position.colors[low]] if low == high or view.position.above[low] >> high & 1 else "#8883"
            add(grid, "rect", x=20 * column, y=20 * row, width=19, height=19, rx=2, fill=fill)


def draw(view: UpsetDownsetView, names: Sequence[str]) -> str:
    svg, places = canvas("A partial order", 430), _places(view)
    write(
        svg,
        "   ".join(f"{side}: {name}" for side, name in zip(SIDES, names, strict=True)),
        255,
        16,
        16,
        _INK,
        style="white-space: pre",
    )
    for low, high in view.edges:
        (x1, y1), (x2, y2) = places[low], places[high]
        add(svg, "line", x1=x1, y1=y1, x2=x2, y2=y2, stroke="#8c8c8c", stroke_width=1.5)
    beyond = view.position.below if view.seat else view.position.above
    for node, (x, y) in places.items():
        colour, taken = view.position.colors[node], [other for other in bits_of(beyond[node]) if other in places]
        shape = at(svg, x, y, round(min(1, 5 / len(places) ** 0.5), 2), node if node in view.legal_actions else None)
        add(shape, "path", d=_SHAPES[colour], fill=_FILLS[colour])
        write(shape, str(node), font_weight=700)
        takes = f"; it takes {', '.join(map(str, taken))} with it" * bool(taken and node in view.legal_actions)
        add(shape, "title").text = f"{node} is {COLOURS[colour]}{takes}"
    if places:
        _matrix(svg, view)
    else:
        write(svg, "No node is left.", 255, 220, 18, _INK)
    return finished(svg)
