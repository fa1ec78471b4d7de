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
from typing import Any

_SECONDS = 300


class RendererError(OSError):
    """The pictures could not be drawn. The message says why."""


def render(specs: Sequence[dict[str, Any]], suffix: str) -> list[bytes]:
    """Draw each spec as the content of a file with this suffix."""
    if not specs:
        return []
    command = [sys.executable, "-P", "-m", __name__, suffix]
    try:
        ended = subprocess.run(
            command, input=json.dumps(specs).encode(), capture_output=True, timeout=_SECONDS, check=False
        )
    except subprocess.TimeoutExpired:
        raise RendererError(f"the chart renderer took over {_SECONDS} s") from None
    if ended.returncode:
        raise RendererError(f"the chart renderer failed ({_why(ended)})")
    return [base64.b64decode(line) for line in ended.stdout.splitlines()]


def _why(ended: subprocess.CompletedProcess[bytes]) -> str:
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        return "it needs more address space than `ulimit -v` allows"
    if ended.returncode < 0:
        return str(signal.strsignal(-ended.returncode))
    return ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]


def _draw(spec: dict[str, Any], suffix: str) -> bytes:
    import vl_convert

    if suffix == ".png":
        return vl_convert.vegalite_to_png(spec, scale=3, ppi=72, allowed_base_urls=[])
    if suffix == ".pdf":
        return vl_convert.vegalite_to_pdf(spec, allowed_base_urls=[])
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]).encode()


def _main(suffix: str) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for spec in json.load(sys.stdin.buffer):
        print(base64.b64encode(_draw(spec, suffix)).decode())


if __name__ == "__main__":
    _main(sys.argv[1])
