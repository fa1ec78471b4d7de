"""Drawing a chart at an exact size in print. The renderer's process runs this, so it imports nothing heavy."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

LABEL_PIXELS = 10
"""Charts are laid out in pixels, and this is the size of the labels of their axes and legends."""
LEAST_FONT_POINTS = 5
POINTS_A_CM = 72 / 2.54

_ROUNDS = 3
"""A chart is drawn this many times to find the size of its plots."""
_LEAST_FONT_SHARE = 0.9
"""Even the smallest font that may be asked for can shrink to this share of its size."""
_LEAST_PLOT_PIXELS = 40
_PLOT_HEIGHT_BY_WIDTH = 0.68
_ROOT = re.compile(r'<svg ([^>]*?) width="([\d.]+)" height="([\d.]+)" viewBox="[^"]*">')

Spec = dict[str, Any]


class TooSmallError(Exception):
    """A chart would be unreadable at the size asked for. The message says what size it needs."""


class Frame(NamedTuple):
    """What a chart must fit. Lengths are in points, and without a height the chart chooses its own."""

    width: float
    height: float | None
    font_size: float
    across: int
    """This many plots that can be stretched lie side by side. With 0, the chart is only scaled as a whole."""
    down: int
    """This many of them lie above each other."""

    def pixels(self, points: float) -> float:
        """Turn a length in print into the pixels that the chart is laid out in."""
        return points * LABEL_PIXELS / self.font_size


class _Picture(NamedTuple):
    svg: str
    width: float
    height: float


def views(spec: Spec) -> Iterator[Spec]:
    """Yield a Vega-Lite spec, and every view within it."""
    yield spec
    parts = [part for key in ("layer", "vconcat", "hconcat", "concat") for part in spec.get(key, [])]
    if "spec" in spec:
        parts.append(spec["spec"])
    for part in parts:
        yield from views(part)


def fitted_svg(spec: Spec, frame: Frame, draw: Callable[[Spec], str], unit: str) -> str:
    """Draw a chart as an SVG whose width and height are the frame's, and are written with this unit."""
    picture = _stretched(spec, frame, draw) if frame.across else _measured(draw(spec))
    scale = frame.width / picture.width
    if frame.height:
        scale = min(scale, frame.height / picture.height)
    least_scale = min(LEAST_FONT_POINTS, frame.font_size * _LEAST_FONT_SHARE) / LABEL_PIXELS
    if scale < least_scale:
        width, height = (side * least_scale / POINTS_A_CM for side in (picture.width, picture.height))
        raise TooSmallError(
            f"at that size the chart's type would be {scale * LABEL_PIXELS:.1f} pt, too small to read."
            f" It needs more than {width:.1f}x{height:.1f}cm"
        )
    height = frame.height or picture.height * scale
    seen_width = frame.width / scale
    seen_height = height / scale
    left = (picture.width - seen_width) / 2
    top = (picture.height - seen_height) / 2
    root = (
        rf'<svg \1 width="{frame.width:.3f}{unit}" height="{height:.3f}{unit}"'
        f' viewBox="{left:.3f} {top:.3f} {seen_width:.3f} {seen_height:.3f}">'
        f'<rect x="{left:.3f}" y="{top:.3f}" width="{seen_width:.3f}" height="{seen_height:.3f}" fill="white"/>'
    )
    return _ROOT.sub(root, picture.svg, count=1)


def _measured(svg: str) -> _Picture:
    root = _ROOT.match(svg)
    assert root
    return _Picture(svg, float(root[2]), float(root[3]))


def _stretched(spec: Spec, frame: Frame, draw: Callable[[Spec], str]) -> _Picture:
    """Stretch a chart's plots until the whole of it fills the frame.

    Vega-Lite sizes plots, and not the axes and legends around them. So this draws, measures what is over, and draws
    again.
    """
    wide = [view for view in views(spec) if isinstance(view.get("width"), int | float)]
    tall = [view for view in wide if frame.height or isinstance(view.get("height"), int | float)]
    full_width = frame.pixels(frame.width)
    full_height = frame.pixels(frame.height or 0)
    width = full_width / frame.across
    height = full_height / frame.down
    attempts = []
    for _ in range(_ROUNDS):
        for view in wide:
            view["width"] = max(_LEAST_PLOT_PIXELS, width)
        for view in tall:
            view["height"] = max(_LEAST_PLOT_PIXELS, height if frame.height else width * _PLOT_HEIGHT_BY_WIDTH)
        picture = _measured(draw(spec))
        too_wide = picture.width - full_width
        too_tall = picture.height - full_height if frame.height else 0
        attempts.append((abs(too_wide) + abs(too_tall), picture))
        width -= too_wide / frame.across
        height -= too_tall / frame.down
    _, closest = min(attempts, key=lambda attempt: attempt[0])
    return closest
