"""Turns and flops, against postflop-solver.

That program cannot be installed from a registry. Its times are known in units of an OpenSpiel solve, which is timed
here. Ours are those of the real command: they include laying out the tree, all checks of the target and the report.
"""

import json
import time
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import pyspiel

from sparring.agents.algorithms.cfr.decisions import RESPOND
from sparring.agents.algorithms.cfr.iterations import Options
from sparring.agents.algorithms.cfr.layout import Layout
from sparring.agents.algorithms.cfr.postflop_form import PostflopForm
from sparring.agents.algorithms.cfr.updates import iteration_walks, new_tables
from sparring.agents.algorithms.cfr.variants import POSTFLOP_VARIANT, VARIANTS, Variant
from sparring.agents.algorithms.cfr.walker import ONE_THREAD, Walker
from sparring.engine import make_game
from sparring.engine.specs import format_spec
from sparring.engine.trees.runouts import find_symmetries

from .commands import Command, scratch_workspace, sparring
from .measure import show

SPOTS = json.loads((Path(__file__).parents[1] / "tests" / "data" / "postflop.json").read_text())
_FLOPS = ("small_flop", "three_bet_pot")
_LEDUC_ITERATIONS = 1750
_ROUNDS = 3


def _spec(name: str, **changes: Any) -> str:
    return format_spec("postflop", SPOTS[name]["game"] | changes)


def _solve(name: str, *flags: object) -> Command:
    return sparring("solve", _spec(name), "--target", SPOTS[name]["peer"]["target"], "--no-record", *flags)


def _leduc_solve_seconds() -> float:
    """Time the OpenSpiel solve in whose units the peer's times are known."""
    solver = pyspiel.CFRPlusSolver(pyspiel.load_game("leduc_poker"))
    start = time.process_time()
    for _ in range(_LEDUC_ITERATIONS):
        solver.evaluate_and_update_policy()
    return time.process_time() - start


def postflop_speed() -> None:
    """Time to each spot's target, on one thread against postflop-solver on one, and on two threads against one."""
    unit = _leduc_solve_seconds()
    show("The OpenSpiel solve", unit, " s")
    for name, spot in SPOTS.items():
        runs = [[_solve(name, "--workers", workers).printed for workers in (1, 2)] for _ in range(_ROUNDS)]
        ours = median(one["seconds"] for one, _ in runs)
        theirs = unit * spot["peer"]["time_in_leduc_solves"]
        what = f"{name}, {runs[0][0]['iterations']} iterations: {ours:.1f} s against {theirs:.1f} s"
        show(what, theirs / ours, at_least=1)
        show(f"{name} on two threads", median(one["seconds"] / two["seconds"] for one, two in runs), at_least=1.7)


def postflop_memory() -> None:
    """Peak memory beyond that of solving a tiny spot, against postflop-solver's with 32-bit floats."""
    for bits, most in ((32, 1.1), (16, 0.6)):
        runs = [sparring("solve", "postflop", "--bits", bits, "--no-record") for _ in range(2)]  # the first may compile
        for name in _FLOPS:
            run = _solve(name, "--bits", bits)
            ours = run.megabytes - runs[-1].megabytes
            theirs = SPOTS[name]["peer"]["megabytes"]
            what = f"{name} in {bits} bits, in {run.printed['seconds']:.1f} s: {ours:,.0f} MB against {theirs:,} MB"
            show(what, ours / theirs, at_most=most)


def postflop_checkpoints() -> None:
    """What recording adds to the time of the largest spot."""
    plain = _solve("three_bet_pot").printed["seconds"]
    target = SPOTS["three_bet_pot"]["peer"]["target"]
    with scratch_workspace() as workspace:
        recorded = sparring("solve", _spec("three_bet_pot"), "--target", target, SPARRING_WORKSPACE=str(workspace))
    seconds = recorded.printed["seconds"]
    show(f"{seconds:.1f} s against {plain:.1f} s", seconds / plain, at_most=2)


def postflop_truth() -> None:
    """The figures that PioSOLVER and GTO+ publish for three_bet_pot, at an exploitability of 0.1% of the pot."""
    published = [
        ({}, {"ev/1": (105.11, 0.2), "bet_frequency": (0.552, 0.01)}),
        ({"rake": 0.05, "rake_cap": 30}, {"ev/1": (95.57, 0.2), "ev/2": (66.98, 0.2)}),
    ]
    for rake, truths in published:
        report = sparring("solve", _spec("three_bet_pot", **rake), "--target", "0.1%", "--no-record").printed
        for name, (truth, margin) in truths.items():
            ours = report["settings"][0]["figures"][name]["value"]
            what = f"{name}{' with rake' if rake else ''} is {ours:.3f} against {truth}, so it is off by"
            show(what, abs(ours - truth), "", at_most=margin)


def postflop_rivers() -> None:
    """What leaving out the rivers costs, in exploitability as a share of the pot."""
    for name in ("turn", "small_flop"):
        game = make_game(_spec(name))
        form = PostflopForm(game)
        updates = form.iterations(Options(POSTFLOP_VARIANT), 0, ONE_THREAD)
        updates.run(0, SPOTS[name]["peer"]["iterations"])
        solution = form.agent().with_weights(game, updates.interim_weights()).solution(game)
        start = time.process_time()
        whole = solution.whole()
        seconds = time.process_time() - start
        percent = 100 / game.public_tree.pot
        what = f"{name}: {percent * updates.exploitability():.2f}%, and with rivers solved again in {seconds:.0f} s"
        show(what, percent * whole.best_response().exploitability, "%")


def _iterations_needed(spec: str, variant: Variant) -> list[int]:
    """Count the iterations that a variant of CFR takes to an exploitability of 0.5% and of 0.1% of the pot."""
    tree = make_game(spec).public_tree
    layout = Layout(tree, find_symmetries(tree))
    walker = Walker(layout)
    tables = new_tables(layout, variant, layout.number_type, slice(0, layout.cells))
    needed = []
    t = 0
    for share in (0.005, 0.001):
        while not t or walker.returns(tables._replace(played=tables.average), RESPOND).mean() > share * tree.pot:
            for _ in range(max(2, t // 30)):
                t += 1
                walker.run(tables, iteration_walks(walker, variant, t - 1, t))
        needed.append(t)
    return needed


def postflop_schedules() -> None:
    """Iterations to 0.5% and to 0.1% of the pot on two turns and a narrow flop, as a mean ratio to the default's."""
    narrow = {"board": "Td9d6d", "range1": "TT+,AQs+,76s,98s", "range2": "99-66,AJs,KQs,JTs,87s"}
    specs = [_spec("turn"), _spec("three_bet_pot", board="QsJh2h7c"), _spec("small_flop", **narrow)]
    names = (POSTFLOP_VARIANT, "dcfr", "dcfr+", "cfr+", "pcfr+")
    needed = {name: [count for spec in specs for count in _iterations_needed(spec, VARIANTS[name])] for name in names}
    for name, counts in needed.items():
        show(f"{name} {counts}", geometric_mean(counts) / geometric_mean(needed[POSTFLOP_VARIANT]))


BENCHMARKS = [postflop_speed, postflop_memory]
LONG_BENCHMARKS = [postflop_checkpoints, postflop_truth, postflop_rivers, postflop_schedules]
