"""Drawing Vega-Lite specs as pictures, in a process of its own. `python -m` runs it.

The renderer is a JavaScript engine that reserves many gigabytes of address space, and aborts its process where a limit
such as `ulimit -v` forbids that.
"""

import base64
import json
import resource
import signal
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from typing import Any, Self

from ..engine.errors import InputError
from .fitting import Frame, TooSmallError, fitted_svg

_TIMEOUT_SECONDS = 300
_PRINT_PIXELS_AN_INCH = 300
_SCREEN_SCALE = 3
"""A PNG without a size in print has this many pixels for each of the chart's."""
_TOO_SMALL_STATUS = 3
_FIRST_SPEC = {"data": {"values": [{"x": 1}]}, "mark": "point", "encoding": {"x": {"field": "x"}}}
"""Drawing this starts the engine and loads the fonts."""


class RendererError(OSError):
    """The pictures could not be drawn. The message says why."""


class Renderer:
    """A process that draws one batch of pictures. It takes most of a second to start, while the caller goes on."""

    def __init__(self, suffix: str) -> None:
        pipe = subprocess.PIPE
        command = [sys.executable, "-P", "-m", __name__, suffix]
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._process:
            self._process.kill()

    def draw(self, specs: Sequence[dict[str, Any]]) -> list[bytes]:
        """Draw each spec as the content of a file."""
        if not specs:
            return []
        try:
            pictures, complaints = self._process.communicate(json.dumps(specs).encode(), _TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            raise RendererError(f"the chart renderer took over {_TIMEOUT_SECONDS} s") from None
        if self._process.returncode == _TOO_SMALL_STATUS:
            raise InputError(_last_line(complaints))
        if self._process.returncode:
            raise RendererError(f"the chart renderer failed ({_why(self._process.returncode, complaints)})")
        return [base64.b64decode(line) for line in pictures.splitlines()]


def _why(status: int, complaints: bytes) -> str:
    """Say why the renderer's process ended with this status."""
    address_limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if address_limit != resource.RLIM_INFINITY:
        return "it needs more address space than `ulimit -v` allows"
    if status < 0:
        return str(signal.strsignal(-status))
    return _last_line(complaints)


def _last_line(complaints: bytes) -> str:
    return complaints.decode(errors="replace").strip().rpartition("\n")[2]


def _draw(spec: dict[str, Any], suffix: str) -> bytes:
    import vl_convert

    if "usermeta" in spec:
        return _draw_in_frame(spec, Frame(*spec["usermeta"]["frame"]), suffix)
    if suffix == ".png":
        return vl_convert.vegalite_to_png(spec, scale=_SCREEN_SCALE, ppi=72, allowed_base_urls=[])
    if suffix == ".pdf":
        return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()


def _draw_in_frame(spec: dict[str, Any], frame: Frame, suffix: str) -> bytes:
    """Draw a chart at an exact size.

    Only an SVG file states its unit: the converters take a bare length for points, but a browser takes it for pixels.
    """
    import vl_convert

    draw = partial(vl_convert.vegalite_to_svg, allowed_base_urls=[])
    svg = fitted_svg(spec, frame, draw, unit="pt" if suffix == ".svg" else "")
    if suffix == ".png":
        return vl_convert.svg_to_png(svg, ppi=_PRINT_PIXELS_AN_INCH)
    if suffix == ".pdf":
        return vl_convert.svg_to_pdf(svg)
    return svg.encode()


def _main(suffix: str) -> None:
    """Read a list of specs from stdin, and print each one's picture as a line of Base64."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _draw(_FIRST_SPEC, ".svg")
    for spec in json.loads(sys.stdin.buffer.read() or "[]"):
        print(base64.b64encode(_draw(spec, suffix)).decode())


if __name__ == "__main__":
    try:
        _main(sys.argv[1])
    except TooSmallError as error:
        print(error, file=sys.stderr)
        sys.exit(_TOO_SMALL_STATUS)
