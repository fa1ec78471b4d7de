"""What all charts share. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import altair as alt
import pandas as pd

from .cells import Table, data_cell
from .renderer import Renderer

VegaChart = alt.Chart | alt.LayerChart | alt.VConcatChart | alt.HConcatChart | alt.FacetChart

BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
PINK = "#CC79A7"
SKY = "#56B4E9"
RED = "#D55E00"
YELLOW = "#F0E442"
GREY = "#8c8c8c"
INK = "#111111"
"""Text on a coloured cell has this colour, on a light page and on a dark one."""
PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, GREY]
ACTION_COLOURS = {"fold": "#bdbdbd", "check": SKY, "call": BLUE, "raise": ORANGE}
WIDTH = 600
ANY_WIDTH = (190, 1300)
"""A plot of curves reads well at any width between these."""
NUMBER_FORMAT = ",.4~r"
"""This is how Vega writes a number in a tooltip: as `number_text` does, with no exponent."""
FIT_WIDTH = alt.AutoSizeParams(type="fit-x", contains="padding")
"""With this, a page fits a chart's width to its column, and a legend beneath takes nothing from its height."""

CAPTION_LETTERS = 100
_TABLE_DIGITS = 4
_WHOLE_FIGURE_KEYS = ("$schema", "background", "config", "datasets", "description")

IMAGE_SUFFIXES = (".svg", ".pdf", ".png")
alt.data_transformers.disable_max_rows()


@dataclass(frozen=True)
class Chart:
    """A chart, with the figures that it shows and a caption that says what its bands or bars mean."""

    vega: VegaChart
    table: pd.DataFrame
    """This is what a reader downloads: numbers in the units on the screen, and nothing that only places a mark."""
    caption: str = ""
    plot_widths: tuple[float, float] | None = None
    """A page may give a facet's plots any width between these two, and put as many in a row as there is room for."""
    summary: Callable[[], Table] | None = None
    """This makes the table that says in print what the chart says, where `table` would be too long or too raw."""
    is_of_curves: bool = False
    quantity: str = ""
    """For a single plot of curves, this names its metric and unit, as an axis does when the plot has no heading."""

    def printed(self) -> Table:
        """Return the chart's figures as a table to print."""
        if self.summary:
            return self.summary()
        cells = self.table.astype(object).where(self.table.notna(), None)
        rows = cells.to_dict("records")
        return Table([{name: data_cell(cell, _TABLE_DIGITS) for name, cell in row.items()} for row in rows])

    def captioned(self, caption: str) -> "Chart":
        return replace(self, caption=caption)

    def spec(self) -> dict[str, Any]:
        """Write the chart in Vega-Lite. The caption is its description, for those who cannot see it."""
        return self.vega.to_dict(validate=False) | {"description": self.caption}


def zero_line(channel: str) -> alt.Chart:
    """Draw a dashed rule at zero on the channel `x` or `y`."""
    position: dict[str, Any] = {channel: alt.datum(0)}
    one_row = alt.Data(values=[{}])  # type: ignore[no-untyped-call]
    rule: alt.Chart = alt.Chart(one_row).mark_rule(color=GREY, strokeDash=[4, 4]).encode(**position)
    return rule


def hidden_axis(start: float, end: float) -> dict[str, Any]:
    """Return the settings of a position that only lays marks out, and runs exactly from one value to another."""
    return {"axis": None, "scale": alt.Scale(domain=[start, end], nice=False)}


def number_tooltips(*columns: str) -> list[alt.Tooltip]:
    """Make a line of a tooltip for each of these columns of numbers."""
    return [alt.Tooltip(f"{column}:Q", format=NUMBER_FORMAT) for column in columns]


def in_panels(chart: Any, order: Sequence[str], columns: int = 3) -> VegaChart:
    """Repeat a chart for each value of its data's `panel`."""
    facet = alt.Facet("panel:N", title=None, sort=list(order), header=alt.Header(labelFontSize=13, labelLimit=290))
    panels: VegaChart = chart.facet(facet, columns=columns)
    return panels


def with_caption(spec: dict[str, Any], caption: str, letters: int = CAPTION_LETTERS) -> dict[str, Any]:
    """Put a caption beneath a chart, in lines of so many letters.

    The caption is a title at the bottom. A view has only one, so a chart that has its own is put into an outer view.
    """
    spec = spec | {"background": "white"}
    lines = textwrap.wrap(caption, letters)
    if not lines:
        return spec
    if "title" in spec:
        whole = {key: spec.pop(key) for key in _WHOLE_FIGURE_KEYS if key in spec}
        spec.pop("autosize", None)
        own_legends = {"scale": dict.fromkeys(("color", "shape", "strokeDash"), "independent")}
        spec = whole | {"vconcat": [spec], "resolve": own_legends}
    place = {"orient": "bottom", "anchor": "start", "offset": 12}
    return spec | {"title": {"text": lines, **place, "fontSize": 11, "fontWeight": "normal", "color": "#555555"}}


def to_images(charts: Mapping[str, Chart], suffix: str) -> dict[str, bytes]:
    """Draw each chart with its caption beneath, or raise RendererError.

    They are drawn offline: an HTML export would load its scripts from the internet.
    """
    with Renderer(suffix) as renderer:
        return drawn_by(renderer, charts)


def drawn_by(renderer: Renderer, charts: Mapping[str, Chart]) -> dict[str, bytes]:
    """Draw charts as `to_images` does, with a renderer that was started earlier."""
    pictures = renderer.draw([with_caption(chart.spec(), chart.caption) for chart in charts.values()])
    return dict(zip(charts, pictures, strict=True))
