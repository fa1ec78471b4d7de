"""Fitting a chart of several plots to the width of the page, which only the browser knows."""

from typing import Any

_AXIS_WIDTH = 94
"""This many pixels are left for the labels and the title of each plot's vertical axis."""
_SPACING = 10
_ROW_SPACING = 30
_LEGEND_SYMBOL_WIDTH = 30
_LETTER_WIDTH = 6.5
_ROOM = "containerSize()[0]"
_MEASURED_ON = "window:resize, timer{400}"
"""The room also changes while the page is laid out and when the menu folds, which Vega has no event for."""


def wrapping(spec: dict[str, Any], narrowest: float, widest: float) -> dict[str, Any]:
    """Make a faceted Vega-Lite spec fill its container, with fewer columns of plots and of legend where it is narrow.

    Vega-Lite has no setting for this, but it passes signals on to Vega. A facet's `columns` may be one if each plot
    has its own axes, and a plot whose name is empty takes its width from Vega's own signal `width`.
    """
    most = min(spec["columns"], len(spec["facet"]["sort"]))
    fitting = f"floor((room + {_SPACING}) / {narrowest + _AXIS_WIDTH + _SPACING})"
    plot_width = f"floor((room + {_SPACING}) / plots_a_row) - {_AXIS_WIDTH + _SPACING}"
    signals = [
        {"name": "room", "expr": _ROOM, "on": [{"events": _MEASURED_ON, "update": _ROOM}]},
        {"name": "plots_a_row", "expr": f"clamp({fitting}, 1, {most})"},
        {"name": "width", "expr": f"clamp({plot_width}, {narrowest}, {widest})"},
    ]
    return spec | {
        "params": [*spec.get("params", []), *signals],
        "columns": {"signal": "plots_a_row"},
        "spacing": {"row": _ROW_SPACING, "column": _SPACING},
        "align": "each",
        "resolve": spec.get("resolve", {}) | {"axis": {"x": "independent", "y": "independent"}},
        "spec": _with_wrapping_legends(spec["spec"]) | {"name": ""},
    }


def _with_wrapping_legends(part: Any) -> Any:
    """Copy part of a spec. Each legend of listed labels gets as many columns as there is room for."""
    if isinstance(part, list):
        return [_with_wrapping_legends(item) for item in part]
    if not isinstance(part, dict):
        return part
    labels = part.get("scale", {}).get("domain") if part.get("legend") else None
    if labels:
        width = _LEGEND_SYMBOL_WIDTH + _LETTER_WIDTH * max(len(str(label)) for label in labels)
        limit = f"room - {_LEGEND_SYMBOL_WIDTH + _AXIS_WIDTH}"
        columns = f"max(1, floor((room - {_AXIS_WIDTH}) / {width}))"
        return part | {"legend": part["legend"] | {"columns": {"expr": columns}, "labelLimit": {"expr": limit}}}
    return {key: _with_wrapping_legends(value) for key, value in part.items()}
