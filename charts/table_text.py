"""A table as LaTeX or Markdown. Numbers are aligned, and all other text is shown as it is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..engine.errors import InputError
from ..engine.formatting import markdown_text
from .cells import PERCENT, Number, Table
from .latex import latex_text
from .wording import one_line

TABLE_SUFFIXES = (".tex", ".md")
MAX_ROWS = 1000
MAX_COLUMNS = 100
_MOST_ROWS_ON_A_PAGE = 40
_LEAST_MARKDOWN_WIDTH = 3

_NUMBER = r"[+-]?\d[\d,]*(?:\.\d+)?"
_FIGURE = re.compile(
    rf"(?P<whole>\(?[+-]?\d[\d,]*)(?P<fraction>\.\d+)?(?P<mark>[%=)]?)"
    rf"(?: ± (?P<margin>{_NUMBER})| \((?P<low>{_NUMBER}) to (?P<high>{_NUMBER})\))?",
    re.ASCII,
)
"""This matches a number as Sparring writes it, such as `+0.25 ± 0.03`, `(-1.2) ± 3.0`, `4 (0 to 9)`, `12%` or `2=`."""

_OPENING = r"""% Compile this file as it is, or \input it into a document that has \usepackage{PACKAGES}.
\expandafter\ifx\csname @nodocument\endcsname\relax\else
  \documentclass{article}\usepackage{PACKAGES}\usepackage[margin=1cm]{geometry}\pagestyle{empty}
  \def\EndOfLoneTable{\end{document}}\begin{document}
\fi"""
r"""LaTeX makes `\@nodocument` mean `\relax` once a document has begun."""
_CLOSING = r"\csname EndOfLoneTable\endcsname"


class _Column(NamedTuple):
    header: str
    cells: list[str]

    @property
    def figures(self) -> list[re.Match[str]]:
        return [figure for cell in self.cells if (figure := _FIGURE.fullmatch(cell))]

    @property
    def is_numeric(self) -> bool:
        """Tell whether most of its cells are numbers. Some may be words, such as `many` or `NULL`."""
        filled = [cell for cell in self.cells if cell]
        return len(self.figures) > len(filled) / 2


def table_text(table: Table, suffix: str) -> str:
    """Write a table in the format that one of TABLE_SUFFIXES names."""
    columns = _columns_of(table)
    caption = one_line(table.caption)
    return _latex(columns, caption) if suffix == ".tex" else _markdown(columns, caption)


def _check_size(rows: int, columns: int) -> None:
    if not rows:
        raise InputError("the table has no rows")
    if rows > MAX_ROWS or columns > MAX_COLUMNS:
        raise InputError(
            f"a .tex or .md table has at most {MAX_ROWS:,} rows and {MAX_COLUMNS} columns; select fewer, or use CSV"
        )


def _columns_of(table: Table) -> list[_Column]:
    """Split a table into columns of text. A unit that a column's numbers share goes into its header."""
    headers = dict.fromkeys(header for row in table.rows for header in row)
    _check_size(len(table.rows), len(headers))
    columns = []
    for header in headers:
        cells = [row.get(header) for row in table.rows]
        units = {cell.unit for cell in cells if isinstance(cell, Number)} - {"", PERCENT}
        title = f"{header} ({units.pop()})" if len(units) == 1 else header
        columns.append(_Column(one_line(title), ["" if cell is None else one_line(str(cell)) for cell in cells]))
    return columns


def _markdown(columns: Sequence[_Column], caption: str) -> str:
    written = [_markdown_column(column) for column in columns]
    lines = [f"| {' | '.join(row)} |" for row in zip(*written, strict=True)]
    if caption:
        lines += ["", f"Table: {markdown_text(caption)}"]
    return "\n".join(lines) + "\n"


def _markdown_column(column: _Column) -> list[str]:
    """Return the header, the rule beneath it and the cells, all of one width."""
    texts = [markdown_text(text).replace("$", r"\$") for text in (column.header, *column.cells)]
    width = max(_LEAST_MARKDOWN_WIDTH, *map(len, texts))
    if column.is_numeric:
        header, *cells = (text.rjust(width) for text in texts)
        return [header, ":".rjust(width, "-"), *cells]
    header, *cells = (text.ljust(width) for text in texts)
    return [header, ":".ljust(width, "-"), *cells]


def _latex(columns: Sequence[_Column], caption: str) -> str:
    """Write a table in LaTeX. One that is too long for a page is a `longtable`, which runs over several."""
    formats, written = zip(*map(_latex_column, columns), strict=True)
    header, *rows = (f"  {' & '.join(row).rstrip()} \\\\" for row in zip(*written, strict=True))
    head = [r"  \toprule", header, r"  \midrule"]
    body = [*rows, r"  \bottomrule"]
    layout = " ".join(formats)
    titled = rf"\caption{{{latex_text(caption)}}}"
    is_long = len(rows) > _MOST_ROWS_ON_A_PAGE
    if is_long:
        first_head = [rf"  {titled} \\", *head, r"  \endfirsthead"] if caption else []
        lines = [rf"\begin{{longtable}}{{{layout}}}", *first_head, *head, r"  \endhead", *body, r"\end{longtable}"]
    else:
        lines = [rf"\begin{{tabular}}{{{layout}}}", *head, *body, r"\end{tabular}"]
        if caption:
            lines = [r"\begin{table}", r"\centering", titled, r"\smallskip", *lines, r"\end{table}"]
    opening = _OPENING.replace("PACKAGES", "booktabs,longtable" if is_long else "booktabs")
    return "\n".join([opening, *lines, _CLOSING]) + "\n"


def _latex_column(column: _Column) -> tuple[str, list[str]]:
    """Return a column's format, and its header and cells. Intervals get their own column, joined to the values'."""
    figures = column.figures
    if not column.is_numeric:
        layout = "l"
        texts = [latex_text(text) for text in (column.header, *column.cells)]
    elif any(map(_latex_interval, figures)):
        layout = "r@{}l"
        texts = [rf"\multicolumn{{2}}{{c}}{{{latex_text(column.header)}}}"]
        texts += [" & ".join(parts) for parts in _latex_figures(column)]
    else:
        layout = "r"
        texts = [latex_text(column.header), *(value for value, _ in _latex_figures(column))]
    width = max(map(len, texts))
    return layout, [text.ljust(width) for text in texts]


def _latex_figures(column: _Column) -> list[tuple[str, str]]:
    """Return each cell's value and interval. Invisible digits and marks put all the decimal points in line."""
    figures = column.figures
    longest_fraction = max((figure["fraction"] or "" for figure in figures), key=len)
    mark = max(figure["mark"] for figure in figures)
    parts = []
    for cell in column.cells:
        figure = _FIGURE.fullmatch(cell)
        if not figure:
            parts.append((latex_text(cell), ""))
            continue
        fraction = figure["fraction"] or ""
        value = _math(figure["whole"] + fraction + figure["mark"])
        padding = re.sub(r"\d", "0", longest_fraction[len(fraction) :])
        if not figure["mark"]:
            padding += mark
        if padding:
            value += rf"\phantom{{{_math(padding)}}}"
        parts.append((f"${value}$", _latex_interval(figure)))
    return parts


def _latex_interval(figure: re.Match[str]) -> str:
    if figure["margin"]:
        return rf"${{}}\pm {_math(figure['margin'])}$"
    if figure["low"]:
        return f"~(${_math(figure['low'])}$ to ${_math(figure['high'])}$)"
    return ""


def _math(number: str) -> str:
    """Braces take away the space that TeX puts after a comma and around an equals sign."""
    return number.replace(",", "{,}").replace("=", "{=}").replace("%", r"\%")
