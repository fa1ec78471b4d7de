"""Writing a chart or a table to a new file, for `plot`, `export` and `search`."""

from pathlib import Path

from ..charts.cells import Table
from ..charts.layout import Layout, picture
from ..charts.style import IMAGE_SUFFIXES, Chart
from ..charts.table_text import table_text
from ..engine.errors import InputError
from ..infra.exports import safe_csv, write_new

_USUAL_LAYOUT = Layout()


def write_table(table: Table, path: Path, caption: str | None = None) -> None:
    """Write a table as LaTeX or Markdown. A caption takes the place of its own, and an empty one leaves that out."""
    if caption is not None:
        table = table._replace(caption=caption)
    write_new(path, table_text(table, path.suffix.lower()))


def write_chart(chart: Chart, path: Path, layout: Layout = _USUAL_LAYOUT) -> Path:
    """Write a chart as a picture, with its data beside it as CSV, and return the path of that data.

    The data may be there already, from writing the same chart in another format.
    """
    suffix = path.suffix.lower()
    if suffix not in IMAGE_SUFFIXES:
        raise InputError(f"a chart is written to a file that ends in {', '.join(IMAGE_SUFFIXES)}")
    data = safe_csv(chart.table)
    data_path = path.with_suffix(".csv")
    has_data = data_path.is_file() and data_path.read_bytes() == data.encode()
    if data_path.exists() and not has_data:
        raise InputError(f"cannot write {data_path}: File exists")
    write_new(path, picture(chart, layout, suffix))
    if not has_data:
        write_new(data_path, data)
    return data_path
