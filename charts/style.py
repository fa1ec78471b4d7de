"""What all charts share. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from typing import Any

import altair as alt
import vl_convert

Chart = alt.Chart | alt.LayerChart | alt.VConcatChart | alt.HConcatChart | alt.FacetChart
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


def zero_line(channel: str) -> alt.Chart:
    position: dict[str, Any] = {channel: alt.datum(0)}
    return alt.Chart(alt.Data(values=[{}])).mark_rule(color=GREY, strokeDash=[4, 4]).encode(**position)  # type: ignore[no-any-return,no-untyped-call]


def to_svg(chart: Chart) -> str:
    """Drawn offline. An HTML export would load its scripts from the internet."""
    with alt.data_transformers.enable(max_rows=None):
        return vl_convert.vegalite_to_svg(chart.to_dict(validate=False), allowed_base_urls=[])
