"""What all charts share. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import altair as alt
import pandas as pd

from .renderer import Renderer

VegaChart = alt.Chart | alt.LayerChart | alt.VConcatChart | alt.HConcatChart | alt.FacetChart
BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#F0E442",
)
GREY = "#8c8c8c"
PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY, RED, YELLOW, GREY]
ACTION_COLOURS = {"fold": "#bdbdbd", "check": SKY, "call": BLUE, "raise": ORANGE}
WIDTH = 600
ANY_WIDTH = (190, 1300)
"""A plot of curves reads well at any width between these."""
NUMBER_FORMAT = ",.4~r"
"""This is how Vega writes a number in a tooltip: as `number_text` does, with no exponent."""
FIT_WIDTH = alt.AutoSizeParams(type="fit-x", contains="padding")
"""With this, a page fits a chart's width to its column, and a legend beneath takes nothing from its height."""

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

    def captioned(self, caption: str) -> "Chart":
        return replace(self, caption=caption)

    def spec(self) -> dict[str, Any]:
        """Write it in Vega-Lite. The caption is its description, for those who cannot see it."""
        return self.vega.to_dict(validate=False) | {"description": self.caption}


def zero_line(channel: str) -> alt.Chart:
    position: dict[str, Any] = {channel: alt.datum(0)}
    return alt.Chart(alt.Data(values=[{}])).mark_rule(color=GREY, strokeDash=[4, 4]).encode(**position)  # type: ignore[no-any-return,no-untyped-call]


def in_panels(chart: Any, order: Sequence[str], columns: int = 3) -> VegaChart:
    """Repeat a chart for each value of its data's `panel`."""
    facet = alt.Facet("panel:N", title=None, sort=list(order), header=alt.Header(labelFontSize=13, labelLimit=290))
    panels: VegaChart = chart.facet(facet, columns=columns)
    return panels


def _spec_with_caption(chart: Chart) -> dict[str, Any]:
    caption = {"text": textwrap.wrap(chart.caption, 100), "orient": "bottom", "anchor": "start", "offset": 12}
    spec = chart.spec() | {"background": "white"}
    if caption["text"] and "title" not in spec:
        spec["title"] = caption | {"fontSize": 11, "fontWeight": "normal", "color": "#555555"}
    return spec


def to_images(charts: Mapping[str, Chart], suffix: str) -> dict[str, bytes]:
    """Draw each chart with its caption beneath, or raise RendererError.

    They are drawn offline: an HTML export would load its scripts from the internet.
    """
    with Renderer(suffix) as renderer:
        return drawn_by(renderer, charts)


def drawn_by(renderer: Renderer, charts: Mapping[str, Chart]) -> dict[str, bytes]:
    pictures = renderer.draw([_spec_with_caption(chart) for chart in charts.values()])
    return dict(zip(charts, pictures, strict=True))
