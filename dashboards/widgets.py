"""Pieces that pages share."""

import re
from collections.abc import Callable
from typing import Any, Literal

import pandas as pd
import streamlit as st

from ..charts.cells import Number, Rows, table_of
from ..charts.ranges import CLICKED
from ..charts.spec_text import with_brief_specs
from ..infra.exports import safe_csv
from .access import is_read_only
from .data import Drawn

ShowFinding = Callable[[str], object]
"""This writes a page's finding beneath its title."""

FIRST_COMMAND = "sparring tournament unit_war broccoli carrot daikon eggplant ilama --deals 1000000"
"""A page suggests this to a workspace that has no results."""

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
_STARTS_MARKUP = ":.@-<>"
"""Even when they are escaped, these can make an emoji, an arrow or a link with the letters that follow."""
_WORD_JOINER = "\u2060"
_WARNINGS = "place for warnings"
_ROW_HEIGHT = 35
_GRID_BORDER = 3
_MOST_ROWS_IN_SIGHT = 16
_MOST_SENTENCES_IN_SIGHT = 8
_SENTENCES_HEIGHT = 400
_LETTER_WIDTH = 6.3
_MOST_LETTERS = 60
_CELL_PADDING = 28
_ROWS_MEASURED = 10
"""The grid sizes its columns by this many rows, and would cut off a longer text below them, or its sign."""


def _escaped(found: re.Match[str]) -> str:
    mark = found[0]
    return f"\\{mark}{_WORD_JOINER}" if mark in _STARTS_MARKUP else f"\\{mark}"


def plain(text: str) -> str:
    """Escape text so that Markdown shows it as it is."""
    return _PUNCTUATION.sub(_escaped, text)


def heading(title: str) -> ShowFinding:
    """Write a page's title, and return the function that writes its finding beneath."""
    st.title(title, anchor=False)
    place = st.empty()
    st.session_state[_WARNINGS] = st.container()
    return lambda finding: place.markdown(f"##### {plain(with_brief_specs(finding))}", anchors=False)


def warn(text: str) -> None:
    """Show a warning under the page's heading, where no column or closed menu can hide it."""
    st.session_state[_WARNINGS].warning(plain(text))


def nothing_yet(what: str, command: str) -> None:
    """Say that there is nothing of this kind yet, and tell the owner the command that makes some."""
    if is_read_only():
        st.info(f"There is no {what} to show.")
        return
    st.info(f"This workspace has no {what} yet. Run this in a terminal, then reload the page:")
    st.code(command, language="bash", wrap_lines=True)


def offer_file(label: str, name: str, content: str | Callable[[], str], media_type: str, key: str) -> None:
    """Show a small button that downloads a file. Content that is a function is made only at a click."""
    st.download_button(
        label, content, name, media_type, key, icon=":material/download:", on_click="ignore", type="tertiary"
    )


def _download(name: str, table: Callable[[], pd.DataFrame], caption: str) -> None:
    """Offer a table as CSV, beside the caption of the chart or the grid that shows it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        file_name = f"{name.replace('/', '_')}.csv"
        offer_file("CSV", file_name, lambda: safe_csv(table()), "text/csv", key=f"csv {name}")
        st.caption(plain(caption))


def show_chart(
    drawn: Drawn, width: Literal["stretch", "content"] = "content", on_click: Callable[[str], None] | None = None
) -> None:
    """Show a chart with its caption and its download. One that wraps always takes the page's width.

    In a grid of hands or cards, `on_click` is given the name of the cell that was clicked.
    """
    options = _reporting_clicks(drawn.name, on_click) if on_click else {}
    st.vega_lite_chart(spec=dict(drawn.spec), width="stretch" if drawn.chart.plot_widths else width, **options)
    _download(drawn.name, lambda: drawn.chart.table, drawn.chart.caption)


def _reporting_clicks(name: str, on_click: Callable[[str], None]) -> dict[str, Any]:
    """Return the options that make a chart report clicks.

    The chart gets a new key at each click. It would otherwise keep its selection, and miss a second click on the same
    cell.
    """
    counter = f"clicks on {name}"
    clicks = st.session_state.get(counter, 0)
    key = f"chart {name} {clicks}"

    def clicked() -> None:
        st.session_state[counter] = clicks + 1
        for point in st.session_state[key].selection.get(CLICKED) or ():
            on_click(str(point["hand"]))

    return {"key": key, "on_select": clicked, "selection_mode": CLICKED}


class _Sortable(float):
    """A number with its text. The grid sorts a column by the numbers, and shows the texts."""

    text: str


def _sortable(cell: object) -> _Sortable | None:
    if not isinstance(cell, Number):
        return None
    value = _Sortable(cell.value)
    value.text = str(cell)
    return value


def _is_numeric(cells: pd.Series) -> bool:
    """Tell whether a column has numbers, and nothing else but empty cells."""
    return any(isinstance(cell, Number) for cell in cells) and all(isinstance(cell, Number) for cell in cells if cell)


def _widths(table: pd.DataFrame) -> dict[str, Any]:
    """Set a width for each column whose longest text the grid would cut off.

    The grid measures only the first rows, and among empty cells it takes a long text for an outlier.
    """
    widths = {}
    for header, cells in table.items():
        lengths = [len(cell) if isinstance(cell, str) else 0 for cell in cells]
        measured = lengths[:_ROWS_MEASURED] if all(lengths) else [0]
        if max(lengths) > max(len(header), *measured):
            letters = min(max(lengths), _MOST_LETTERS)
            widths[header] = st.column_config.Column(width=round(_LETTER_WIDTH * letters) + _CELL_PADDING)
    return widths


def show_table(
    name: str,
    rows: Rows,
    caption: str = "",
    *,
    download: Callable[[], pd.DataFrame] | None = None,
    most_in_sight: int = _MOST_ROWS_IN_SIGHT,
    pinned: str | None = None,
    **columns: Any,
) -> None:
    """Show rows in a grid, and offer them as a download. `columns` has Streamlit's settings by header.

    `download` gives the same figures in another layout, where the grid's would not suit a spreadsheet. The
    `pinned` column stays in sight while the others scroll.
    """
    table = pd.DataFrame(list(rows), dtype=object)
    numeric = [header for header, cells in table.items() if _is_numeric(cells)]
    settings = _widths(table) | columns
    for header in numeric:
        table[header] = pd.Series([_sortable(cell) for cell in table[header]], dtype=object)
    grid = table.style.format(lambda value: value.text, subset=numeric, na_rep="") if numeric else table
    height = _ROW_HEIGHT * (1 + min(len(table), most_in_sight)) + _GRID_BORDER
    if pinned:
        settings[pinned] = settings.get(pinned, {}) | {"pinned": True}
    st.dataframe(grid, width="content", hide_index=True, column_config=settings, height=height, placeholder="")
    _download(name, download or (lambda: table_of(rows)), caption)


def show_sentences(name: str, rows: Rows, caption: str = "") -> None:
    """Show a table that has long texts, which a grid would cut off."""
    texts = [{header: plain(str(cell or "")) for header, cell in row.items()} for row in rows]
    height: int | Literal["content"] = _SENTENCES_HEIGHT if len(rows) > _MOST_SENTENCES_IN_SIGHT else "content"
    st.table(pd.DataFrame(texts), border="horizontal", height=height, hide_index=True)
    _download(name, lambda: table_of(rows), caption)
