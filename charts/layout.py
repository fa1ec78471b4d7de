"""A chart as a figure: with the user's own title, labels, caption, scale of values and size in print."""

import math
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..engine.errors import InputError
from .axes import USUAL_SCALE, Scale
from .fitting import LEAST_FONT_POINTS, POINTS_A_CM, Frame, Spec, views
from .renderer import Renderer
from .style import ANY_WIDTH, WIDTH, Chart, with_caption
from .wording import one_line

DEFAULT_FONT_POINTS = 8.0
MAX_FONT_POINTS = 72
_POINTS = {"cm": POINTS_A_CM, "mm": POINTS_A_CM / 10, "in": 72.0, "pt": 1.0}
_LENGTH = rf"\s*(\d+\.?\d*|\.\d+)\s*({'|'.join(_POINTS)})?\s*"
_SIZE = re.compile(rf"{_LENGTH}(?:[x\N{{MULTIPLICATION SIGN}}]{_LENGTH})?", re.IGNORECASE)
_LEAST_SIDE_CM = 2
_MOST_SIDE_CM = 100

_TITLE_PIXELS = 12
_TITLE_LETTER_PIXELS = 6.6
_LETTER_PIXELS = 5.4
_LEGEND_KEY_PIXELS = 20
_AXIS_PIXELS = 55
_LEAST_PLOT_PIXELS = 230
_LOG_PADDING_PIXELS = 6
_LEAST_DECADES = 2.5
"""A logarithmic axis that spans fewer has ticks at 2 and 5 too."""
_LEAST_TICKED_DECADES = 0.8
"""One that spans fewer keeps Vega's own ticks."""
_BELOW_THE_AXIS = 1e-6
"""A logarithmic axis has no zero, so whatever is not positive is drawn at this share of its foot, out of sight."""
_PRINT_CONFIG = {
    "padding": 3,
    "axis": {"titleFontWeight": "normal", "gridColor": "#e6e6e6", "gridWidth": 0.6, "tickSize": 3},
    "legend": {"offset": 6, "columnPadding": 8, "labelOffset": 2},
    "line": {"strokeWidth": 1.3, "strokeJoin": "round"},
}


class Size(NamedTuple):
    """A figure's size in points, of which an inch has 72."""

    width: float
    height: float | None = None


COLUMN_SIZE = Size(8.5 * POINTS_A_CM)
"""This is about one column of a paper that has two."""


def read_size(text: str) -> Size:
    """Read a width, or a width and a height: `8.5cm`, `3.25x2in` or `240pt x 6cm`."""
    found = _SIZE.fullmatch(text)
    width, width_unit, height, height_unit = found.groups() if found else ("", "", "", "")
    last_unit = height_unit if height else width_unit
    if not last_unit:
        raise InputError(f"cannot read the size {text!r}: write it as 8.5cm or 8.5x6cm, in cm, mm, in or pt")
    sides = [float(width) * _POINTS[(width_unit or height_unit).lower()]]
    if height:
        sides.append(float(height) * _POINTS[height_unit.lower()])
    if not all(_LEAST_SIDE_CM <= round(side / POINTS_A_CM, 6) <= _MOST_SIDE_CM for side in sides):
        raise InputError(f"a figure's sides are from {_LEAST_SIDE_CM} to {_MOST_SIDE_CM} cm, and {text} is not")
    return Size(*sides)


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What a user asks of a figure. For each text, None keeps the chart's own, and an empty one leaves it out."""

    title: str | None = None
    x_label: str | None = None
    y_label: str | None = None
    caption: str | None = None
    y_scale: Scale = USUAL_SCALE
    size: Size | None = None
    font_size: float = DEFAULT_FONT_POINTS
    """In a figure that has a size, the labels have this many points."""

    def __post_init__(self) -> None:
        if not LEAST_FONT_POINTS <= self.font_size <= MAX_FONT_POINTS:
            raise InputError(f"--font-size is from {LEAST_FONT_POINTS} to {MAX_FONT_POINTS} points")


def picture(chart: Chart, layout: Layout, suffix: str) -> bytes:
    """Draw a chart as the content of a file."""
    spec = figure_spec(chart, layout)
    with Renderer(suffix) as renderer:
        return renderer.draw([spec])[0]


def figure_spec(chart: Chart, layout: Layout) -> Spec:
    """Write a figure in Vega-Lite. If it has a size, the renderer finds that in its `usermeta`."""
    spec = chart.spec()
    y_label = layout.y_label
    if layout.title is not None and chart.quantity:
        spec = _without_heading(spec)
        y_label = chart.quantity if y_label is None else y_label
    frame = _fit_for_print(spec, chart, layout.size, layout.font_size) if layout.size else None
    _label_axis(spec, "x", layout.x_label)
    _label_axis(spec, "y", y_label)
    if layout.y_scale != USUAL_SCALE:
        _scale_values(spec, chart, layout.y_scale)
    if chart.is_of_curves and (frame or layout.y_scale != USUAL_SCALE):
        _tick_at_decades(spec)
    width = frame.pixels(frame.width) if frame else WIDTH
    if layout.title is not None:
        _set_title(spec, one_line(layout.title), width)
    caption = chart.caption if layout.caption is None else one_line(layout.caption)
    if not frame:
        return with_caption(spec, caption)
    return with_caption(spec, caption, letters=int(width / _LETTER_PIXELS)) | {"usermeta": {"frame": frame}}


def _without_heading(spec: Spec) -> Spec:
    """Take the only plot of a facet out of it."""
    plot: Spec = spec["spec"]
    return {key: part for key, part in spec.items() if key not in ("facet", "spec", "columns", "resolve")} | plot


def _fields(spec: Spec, *channels: str) -> list[Spec]:
    """List every encoding of these channels that shows a column of the data."""
    encodings = [view.get("encoding", {}).get(channel, {}) for view in views(spec) for channel in channels]
    return [encoding for encoding in encodings if "field" in encoding]


def _label_axis(spec: Spec, channel: str, label: str | None) -> None:
    if label is None:
        return
    for encoding in _fields(spec, channel):
        encoding["title"] = one_line(label) or None
        if encoding.get("axis"):
            encoding["axis"].pop("title", None)


def _set_title(spec: Spec, title: str, width: float) -> None:
    spec.pop("title", None)
    if title:
        lines = textwrap.wrap(title, max(1, int(width / _TITLE_LETTER_PIXELS)))
        spec["title"] = {"text": lines, "anchor": "middle", "fontSize": _TITLE_PIXELS}


def _numbers_in(spec: Spec, *columns: str) -> list[float]:
    cells = (row.get(column) for rows in spec["datasets"].values() for row in rows for column in columns)
    return [cell for cell in cells if cell is not None]


def _scale_values(spec: Spec, chart: Chart, scale: Scale) -> None:
    """Change the kind of scale, or the limits, of the y axis of a chart of curves. Marks beyond those are cut off."""
    if not chart.is_of_curves:
        raise InputError("--y-scale and --y-range are for the curves of learners")
    encodings = _fields(spec, "y")
    was_logarithmic = any(encoding.get("scale", {}).get("type") == "log" for encoding in encodings)
    is_logarithmic = was_logarithmic if scale.is_logarithmic is None else scale.is_logarithmic
    limits = scale.limits
    if is_logarithmic and not limits and not was_logarithmic:
        positive = [number for number in _numbers_in(spec, "value", "ci95_low", "ci95_high") if number > 0]
        if not positive or min(_numbers_in(spec, "value")) <= 0:
            raise InputError("a logarithmic axis cannot show values of 0 or less; leave them out with --y-range")
        limits = min(positive), max(positive)
    for encoding in encodings:
        encoding["scale"] = Scale(is_logarithmic, limits).vega_scale().to_dict()
    if not limits:
        return
    for view in views(spec):
        if "mark" not in view:
            continue
        view["mark"]["clip"] = True
        if is_logarithmic:
            _keep_positive(view, limits[0] * _BELOW_THE_AXIS)


def _keep_positive(view: Spec, least: float) -> None:
    """Raise a view's lower values to `least`, so that a logarithmic axis has a place for them."""
    for channel in ("y", "y2"):
        encoding = view.get("encoding", {}).get(channel, {})
        if "datum" in encoding:
            encoding["datum"] = max(encoding["datum"], least)
        elif "field" in encoding:
            column = encoding["field"]
            view.setdefault("transform", []).append({"calculate": f"max(datum.{column}, {least})", "as": column})


def _tick_at_decades(spec: Spec) -> None:
    """Put the ticks of each logarithmic axis at powers of ten, and end the axis near its data.

    Vega by itself draws nine ticks and grid lines in each decade, and extends the axis to whole decades.
    """
    for channel in "xy":
        encodings = _fields(spec, channel)
        logarithmic = [encoding for encoding in encodings if encoding.get("scale", {}).get("type") == "log"]
        if not logarithmic:
            continue
        scale = logarithmic[0]["scale"]
        places = scale.get("domain") or _numbers_in(spec, *{encoding["field"] for encoding in encodings})
        exponents = [math.log10(place) for place in places if place > 0]
        low, high = min(exponents), max(exponents)
        if "domain" not in scale:
            scale = scale | {"nice": False, "padding": _LOG_PADDING_PIXELS}
        axis: Spec = {"format": ",~r", "labelOverlap": "greedy", "labelFlush": False, "labelSeparation": 3}
        if high - low >= _LEAST_TICKED_DECADES:
            digits = (1,) if high - low >= _LEAST_DECADES else (1, 2, 5)
            powers = range(math.floor(low) - 1, math.ceil(high) + 1)
            axis["values"] = [float(f"{digit}e{power}") for power in powers for digit in digits]
            axis["tickCount"] = 10 * len(powers)  # with fewer, Vega leaves out labels
        for encoding in encodings:
            encoding |= {"scale": scale, "axis": axis}


def _legend_columns(labels: Sequence[object], width: float) -> int:
    """Count the columns of the legend with the fewest rows that fits this width. Keys fill it row by row."""
    keys = [_LEGEND_KEY_PIXELS + _LETTER_PIXELS * len(str(label)) for label in labels]
    for rows in range(1, len(keys)):
        columns = math.ceil(len(keys) / rows)
        if sum(max(keys[column::columns]) for column in range(columns)) <= width:
            return columns
    return 1


def _fit_for_print(spec: Spec, chart: Chart, size: Size, font_size: float) -> Frame:
    """Put as many plots and keys of the legend in a row as there is room for, and say how the plots can stretch."""
    frame = Frame(size.width, size.height, font_size, across=0, down=1)
    width = frame.pixels(size.width)
    spec["config"] = spec.get("config", {}) | _PRINT_CONFIG
    spec.pop("autosize", None)
    for encoding in _fields(spec, "color", "shape", "strokeDash"):
        legend = encoding.get("legend") or {}
        labels = (encoding.get("scale") or {}).get("domain")
        if "columns" in legend and labels:
            legend["columns"] = _legend_columns(labels, width - _AXIS_PIXELS)
    if "facet" in spec and chart.plot_widths == ANY_WIDTH:
        plots = len(spec["facet"]["sort"])
        across = min(plots, max(1, int(width / _LEAST_PLOT_PIXELS)))
        spec["columns"] = across
        spec["facet"]["header"]["labelFontSize"] = _TITLE_PIXELS - 1
        return frame._replace(across=across, down=math.ceil(plots / across))
    if any(view.get("width") == WIDTH for view in views(spec)):
        return frame._replace(across=1, down=len(spec.get("vconcat", [spec])))
    return frame
