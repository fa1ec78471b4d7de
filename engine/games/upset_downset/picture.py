"""A position as its Hasse diagram and its matrix."""

from collections.abc import Sequence
from functools import partial
from xml.etree.ElementTree import Element

from ...drawing import PAGE_INK, WIDE, Layout, add, at, picture, write
from ...masks import bits_of
from .view import COLOURS, SIDES, UpsetDownsetView

_FILLS = {"b": "#0072B2", "g": "#009E73", "r": "#D55E00"}
_SHAPES = {"b": "M-17-17H17V17H-17z", "g": "M-19 0a19 19 0 1 0 38 0a19 19 0 1 0-38 0", "r": "M0-24 24 0 0 24-24 0z"}
"""Each colour has a shape, so that colour is not the only sign."""
_NODE_WIDTH = 42
_NODE_TEXT = 18
_SMALLEST_NODE = 0.78
_TOP = 48
_HEIGHT = 430
_NARROW_LEVEL = 72
_NARROW_HEIGHT_A_NODE = 10
_WIDE_DIAGRAM = 500
_MATRIX_SIDE = 250
_LARGEST_CELL = 36
_SMALLEST_LABELLED_CELL = 17
_LONGEST_NAME = 44

_Places = dict[int, tuple[float, float]]


def _places(view: UpsetDownsetView, width: float, height: float, scale: float) -> _Places:
    """Order each level by where the nodes beneath lie, so that few edges cross. A crowded level zigzags."""
    levels = view.levels
    edges = view.edges
    places: _Places = {}

    def pull(node: int) -> float:
        beneath = [places[low][0] for low, high in edges if high == node]
        return sum(beneath) / len(beneath) if beneath else node

    for level in sorted(set(levels.values())):
        row = sorted((node for node in levels if levels[node] == level), key=pull)
        y = height - (height - _TOP) * (level - 0.5) / max(levels.values())
        pitch = (width - 20) / len(row)
        zigzag = 0.4 * _NODE_WIDTH * scale if pitch < 0.9 * _NODE_WIDTH * scale else 0
        for place, node in enumerate(row):
            places[node] = (10 + pitch * (place + 0.5), y + zigzag * (-1) ** place)
    return places


def _paint_diagram(view: UpsetDownsetView, group: Element, width: float, height: float) -> None:
    scale = round(max(_SMALLEST_NODE, min(1, 5 / len(view.nodes) ** 0.5)), 2)
    places = _places(view, width, height, scale)
    for low, high in view.edges:
        x1, y1 = places[low]
        x2, y2 = places[high]
        add(group, "line", x1=x1, y1=y1, x2=x2, y2=y2, stroke="#8c8c8c", stroke_width=1.5)
    beyond = view.position.below if view.seat else view.position.above
    for node, (x, y) in places.items():
        colour = view.position.colors[node]
        is_legal = node in view.legal_actions
        shape = at(group, x, y, scale, node if is_legal else None)
        add(shape, "path", d=_SHAPES[colour], fill=_FILLS[colour])
        write(shape, str(node), size=_NODE_TEXT, font_weight=700)
        about = f"{node} is {COLOURS[colour]}"
        taken = [str(other) for other in bits_of(beyond[node]) if other in places]
        if taken and is_legal:
            about += f"; it takes {', '.join(taken)} with it"
        add(shape, "title").text = about


def _paint_matrix(view: UpsetDownsetView, group: Element, layout: Layout) -> None:
    """Draw the order as a matrix. Its rows and columns are numbered where there is room."""
    order = sorted(view.nodes, key=view.levels.__getitem__)
    cell = min(_LARGEST_CELL, _MATRIX_SIDE / len(order))
    grid = at(group, 540, 110)
    write(grid, "The row lies below the column", _MATRIX_SIDE / 2, -42, layout.small_text, PAGE_INK)
    for row, low in enumerate(order):
        if cell >= _SMALLEST_LABELLED_CELL:
            write(grid, str(low), -12, cell * (row + 0.5), layout.small_text, PAGE_INK)
            write(grid, str(low), cell * (row + 0.5), -11, layout.small_text, PAGE_INK)
        for column, high in enumerate(order):
            is_below = low == high or view.position.above[low] >> high & 1
            fill = _FILLS[view.position.colors[low]] if is_below else "#8883"
            add(grid, "rect", x=cell * column, y=cell * row, width=0.94 * cell, height=0.94 * cell, rx=2, fill=fill)


def _paint(view: UpsetDownsetView, names: Sequence[str], group: Element, layout: Layout) -> float:
    """The narrow layout leaves out the matrix, which says nothing that the diagram does not."""
    width = _WIDE_DIAGRAM
    height = _HEIGHT
    if layout is not WIDE:
        width = layout.width
        levels = max([3, *view.levels.values()])
        height = _TOP + max(_NARROW_LEVEL * levels, _NARROW_HEIGHT_A_NODE * len(view.nodes))
    for line, (side, name) in enumerate(zip(SIDES, names, strict=True)):
        shown = name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"
        write(group, f"{side}: {shown}", 4, 12 + 20 * line, 16, PAGE_INK, text_anchor="start")
    if not view.nodes:
        write(group, "No node is left.", width / 2, height / 2, 18, PAGE_INK)
        return height
    _paint_diagram(view, group, width, height)
    if layout is WIDE:
        _paint_matrix(view, group, layout)
    return height


def draw(view: UpsetDownsetView, names: Sequence[str]) -> str:
    """Draw the nodes that are left. Those that the seat may take can be clicked."""
    return picture("A partial order", partial(_paint, view, names))
