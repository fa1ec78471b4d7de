"""The command `plot`: from its flags to a figure or a table."""

from dataclasses import dataclass, replace
from pathlib import Path

from ..charts.axes import AXES, STEPS, USUAL_SCALE, Axis, Scale, read_limits
from ..charts.layout import COLUMN_SIZE, DEFAULT_FONT_POINTS, Layout, read_size
from ..charts.lines import Band, LineStyle
from ..charts.style import IMAGE_SUFFIXES, Chart
from ..charts.table_text import TABLE_SUFFIXES
from ..dashboards.figures import charts_against, charts_of
from ..engine.errors import InputError, unknown
from ..infra.workspace import Workspace
from .figure_files import write_chart, write_table
from .terminal import print_table, say

USUAL_BAND = Band.INTERVAL
PAPER_BAND = Band.RANGE
_IS_LOGARITHMIC = {"log": True, "linear": False}


@dataclass(frozen=True, kw_only=True)
class PlotRequest:
    """The command's arguments as they were typed. One that was left out is None."""

    subjects: list[str]
    chart: str | None
    out: Path | None
    x: str | None
    metrics: list[str]
    paper: bool
    size: str | None
    font_size: float | None
    title: str | None
    x_label: str | None
    y_label: str | None
    caption: str | None
    band: str | None
    x_scale: str | None
    y_scale: str | None
    x_range: str | None
    y_range: str | None

    def carry_out(self) -> None:
        """Write the chosen chart or its table. Without a file, list the charts."""
        if self.out and self.out.suffix.lower() not in (*IMAGE_SUFFIXES, *TABLE_SUFFIXES):
            raise InputError(
                f"a chart is written to a file that ends in {', '.join(IMAGE_SUFFIXES)},"
                f" and its table to {' or '.join(TABLE_SUFFIXES)}"
            )
        layout = self._layout()
        charts = self._charts()
        chart = self._chosen(charts)
        if self.out is None:
            print_table(["Chart", "Caption"], [(key, each.caption) for key, each in charts.items()], left=[0, 1])
            say("\nTo write one, add: --chart NAME --out FILE.svg", style="dim")
        elif self._is_table:
            table = chart.printed()
            write_table(table, self.out, self.caption)
            say(f"Wrote {self.out}. {table.caption}".rstrip())
        else:
            data_path = write_chart(chart, self.out, layout)
            say(f"Wrote {self.out} and {data_path}. {chart.caption}")

    @property
    def _is_table(self) -> bool:
        return self.out is not None and self.out.suffix.lower() in TABLE_SUFFIXES

    def _layout(self) -> Layout:
        of_pictures = (self.size, self.font_size, self.title, self.x_label, self.y_label)
        of_axes = (self.x_scale, self.y_scale, self.x_range, self.y_range)
        if self._is_table and any(option is not None for option in (*of_pictures, *of_axes)):
            raise InputError("a table has no size, title or axes; it takes --caption, --metric and --band")
        if self.font_size is not None and self.size is None and not self.paper:
            raise InputError("--font-size is in points of print, so it needs --size or --paper")
        layout = Layout(
            title=self.title,
            x_label=self.x_label,
            y_label=self.y_label,
            caption=self.caption,
            y_scale=_read_scale(self.y_scale, self.y_range),
            size=None if self.size is None else read_size(self.size),
            font_size=DEFAULT_FONT_POINTS if self.font_size is None else self.font_size,
        )
        if self.paper:
            return replace(layout, title=self.title or "", caption=self.caption or "", size=layout.size or COLUMN_SIZE)
        return layout

    def _line_style(self) -> LineStyle:
        band = self.band or (PAPER_BAND if self.paper else USUAL_BAND)
        if band not in list(Band):
            raise unknown("band", band, Band)
        return LineStyle(band=Band(band), is_for_print=self.paper, names_learners=self.paper or self._is_table)

    def _axis(self) -> Axis | None:
        """Return the axis of the curves, if any flag says that only curves are wanted."""
        scale = _read_scale(self.x_scale, self.x_range)
        if self.x is None and not self.metrics and scale == USUAL_SCALE:
            return None
        name = STEPS.name if self.x is None else self.x
        if name not in AXES:
            raise unknown("axis", name, AXES)
        return replace(AXES[name], scale=scale)

    def _charts(self) -> dict[str, Chart]:
        if axis := self._axis():
            charts = charts_against(Workspace.open(), self.subjects, axis, self._line_style(), self.metrics)
        else:
            charts = charts_of(Workspace.open(), self.subjects, self._line_style())
        if not charts:
            raise InputError(f"there is no chart of {' '.join(self.subjects)}")
        if len(charts) > 1 and self.metrics and self.out and not self.chart:
            raise InputError(f"those metrics are in different charts, so write each in turn: {', '.join(charts)}")
        return charts

    def _chosen(self, charts: dict[str, Chart]) -> Chart:
        name = self.chart or next(iter(charts))
        if name in charts:
            return charts[name]
        if self.x is None:
            raise unknown("chart", name, charts)
        raise InputError(
            f"there is no chart {name!r} against {self.x}. Leave out --x, or choose from: {', '.join(charts)}."
        )


def _read_scale(kind: str | None, limits: str | None) -> Scale:
    """Read the flags for the scale and the range of one axis."""
    if kind is not None and kind not in _IS_LOGARITHMIC:
        raise unknown("scale", kind, _IS_LOGARITHMIC)
    return Scale(
        is_logarithmic=None if kind is None else _IS_LOGARITHMIC[kind],
        limits=None if limits is None else read_limits(limits),
    )
