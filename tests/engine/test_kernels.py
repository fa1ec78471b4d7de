import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from sparring.engine.compiled.streams import new_stream, uniform

COUNTING = """
from sparring.engine.compiled.jit import on_compiling
compiled = []
with on_compiling(lambda: compiled.append(1)):
    {}
print(answer, bool(compiled))
"""


def in_new_process(folder, code, **environment):
    environment = os.environ | {"SPARRING_CACHE": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"} | environment
    command = [sys.executable, "-c", COUNTING.format(code)]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True).strip()


@pytest.mark.slow
def test_the_cache_hits_and_follows_a_change_in_another_file(tmp_path):
    header = "from sparring.engine.compiled.jit import kernel\n"
    (tmp_path / "outer.py").write_text(header + "from inner import inner\n@kernel\ndef outer(): return inner()")

    def run(constant):
        (tmp_path / "inner.py").write_text(header + f"K = {constant}\n@kernel\ndef inner(): return K")
        return in_new_process(tmp_path, "from outer import outer; answer = outer()")

    assert [run(1), run(1), run(2)] == ["1 True", "1 False", "2 True"]
    for file in (tmp_path / "cache").rglob("*.nbc"):
        file.write_bytes(b"damaged")
    assert run(2) == "2 True"


@pytest.mark.slow
def test_a_second_tournament_compiles_nothing_and_any_processor_plays_the_same_games(tmp_path):
    code = (
        "from sparring import flows; "
        "answer = flows.tournament('schafkopf', ['rules', 'random'], deals=50, seed=1, record=False).pairs['mean'][0]"
    )
    mean, compiled = in_new_process(tmp_path, code).split()
    assert compiled == "True"
    assert in_new_process(tmp_path, code) == f"{mean} False"
    assert in_new_process(tmp_path, code, NUMBA_CPU_NAME="generic") == f"{mean} True"


def test_streams_are_uniform_and_unrelated_across_seeds_deals_and_lanes():
    keys = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 2)]
    draws = np.array([[uniform(new_stream(s, 2 * deal + d, lane)) for deal in range(5000)] for s, d, lane in keys])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.001
    assert np.abs(np.corrcoef(draws) - np.eye(5)).max() < 0.05


@pytest.mark.parametrize(
    ("definition", "call"),
    [
        ("def first(pair): return pair.a", "first(Pair(1, 2))"),
        ("def first(pairs): return pairs[0].a", "first((Pair(1, 2), 3))"),
        ("def first(): return CONSTANT.a", "first()"),
        ("def first(): return Pair(1, 2).a", "first()"),
    ],
)
@pytest.mark.slow
def test_the_cache_follows_the_order_of_a_named_tuples_fields(tmp_path, definition, call):
    def run(fields):
        (tmp_path / "pairs.py").write_text(
            "from collections import namedtuple\nfrom sparring.engine.compiled.jit import kernel\n"
            f"Pair = namedtuple('Pair', {fields!r})\nCONSTANT = Pair(1, 2)\n@kernel\n{definition}"
        )
        return in_new_process(tmp_path, f"from pairs import *; answer = {call}")

    assert [run("a b"), run("b a")] == ["1 True", "2 True"]
