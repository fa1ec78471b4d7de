"""Repeating a bundle in the terminal."""

from pathlib import Path

import typer

from ..charts.wording import counted
from ..engine.errors import shortened
from ..flows.bundles.repeating import Repeat, repeat_bundle
from .running import json_of, print_reports, watched
from .terminal import print_json, print_table, say

_SHOWN_DIFFERENCES = 10


def run_bundle(path: Path, *, trust: bool, workers: int | None, as_json: bool) -> None:
    """Repeat a bundle's jobs and compare their figures with its own. The exit status is 1 if one differs."""
    repeat = watched(lambda watcher: repeat_bundle(path, watcher, trust=trust, workers=workers))
    if as_json:
        print_json(json_of(repeat.reports) | repeat.verdict())
    else:
        print_reports(repeat.reports)
        _print_verdict(repeat)
    if not repeat.matches:
        raise typer.Exit(1)


def _print_verdict(repeat: Repeat) -> None:
    if repeat.matches:
        say("\nThe figures match those of the bundle.", style="bold green")
        return
    say(f"\nThe figures do not match: {counted(len(repeat.differences), 'difference')}.\n", style="bold red")
    rows = [
        [each.job, each.figure, shortened(str(each.original)), shortened(str(each.repeated))]
        for each in repeat.differences[:_SHOWN_DIFFERENCES]
    ]
    print_table(["Job", "Figure", "In the bundle", "Now"], rows, left=range(4))
    if repeat.other_versions:
        versions = ", ".join(f"{name} {number}" for name, number in repeat.other_versions.items())
        say(f"\nThe bundle was made with other versions: {versions}.")
    say("\nA learner can differ on another kind of processor, and so can a bot that reads a clock or runs out of time.")
