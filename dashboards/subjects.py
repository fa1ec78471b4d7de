"""The saved agents that the subjects of `plot` stand for: a name, a study, a pattern or a run, each with its label."""

import re
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ..charts.lines import LineStyle
from ..charts.wording import one_line
from ..engine.errors import InputError
from ..engine.specs import plain_name
from ..flows.jobs.learning_reports import LearningReport
from ..flows.jobs.stored_runs import stored_report
from ..infra.checkpoints import CheckpointStore, list_stores
from ..infra.library import find_checkpoint, is_saved
from ..infra.runs import Run, is_run_id
from ..infra.workspace import Workspace

_LABELLED = re.compile(r"(.*)=\s*(@.*|[0-9a-fA-F]+)\s*", re.DOTALL)
"""The label ends at the last such sign, so that it may hold a setting, as in `PPO, clip=0.1=@study`."""
_STUDY = re.compile(r"\s*@([\w\s.*-]+)", re.ASCII)


def has_curves(subject: str) -> bool:
    """Tell whether a subject is a run or names saved agents, rather than a game."""
    return is_saved(subject) or is_run_id(subject) or bool(_LABELLED.fullmatch(subject))


def agents_of(workspace: Workspace, subjects: Sequence[str], style: LineStyle) -> tuple[list[str], LineStyle]:
    """List the saved agents that the subjects stand for, and add their labels to the style.

    Once a study or a pattern is among the subjects, lines are named after their learners.
    """
    specs = []
    labels: dict[str, str] = {}
    for subject in subjects:
        label, named = _split_label(subject)
        if not is_saved(named):
            own = _trials_of_run(workspace, named)
        elif own := _trials_of_study(workspace, named):
            style = replace(style, names_learners=True)
        else:
            own = [named]
        if label:
            labels |= {find_checkpoint(workspace, spec).name: label for spec in own}
        specs += own
    return specs, replace(style, labels=labels)


def _split_label(subject: str) -> tuple[str, str]:
    """Split a subject into its label, which is empty if it has none, and what it names."""
    labelled = _LABELLED.fullmatch(subject)
    if not labelled:
        return "", subject
    label = one_line(labelled[1])
    if not label:
        raise InputError(f"{subject!r} has an empty label before its =")
    return label, labelled[2].strip()


def _trials_of_run(workspace: Workspace, subject: str) -> list[str]:
    if not is_run_id(subject):
        raise InputError(f"{subject} has no curves: give saved agents, or runs of train, evolve or solve")
    run = Run.find(workspace, subject)
    report = stored_report(run)
    if not isinstance(report, LearningReport) or report.kind == "exploit":
        raise InputError(
            f"run {run.run_id} ({report.kind}) has no curves to overlay, as runs of train, evolve and solve do."
            f" Plot it alone: sparring plot {run.run_id}"
        )
    return [f"@{trial.name}" for trial in report.trials]


def _trials_of_study(workspace: Workspace, subject: str) -> list[str]:
    """List the trials `@NAME_1`, `@NAME_2` and so on, unless `@NAME` is an agent itself; or what `@NAME*` matches."""
    study = _STUDY.fullmatch(subject)
    if not study:
        return []
    name = plain_name(study[1])
    if "*" in name:
        return _matching(workspace, name)
    if CheckpointStore(workspace, name).steps:
        return []
    parts = (store.name.rpartition("_") for store in list_stores(workspace))
    numbers = [number for stem, _, number in parts if stem == name and number.isdecimal()]
    return [f"@{name}_{number}" for number in sorted(numbers, key=int)]


def _matching(workspace: Workspace, pattern: str) -> list[str]:
    """List the agents whose names match, in the order in which their training began.

    A best response has no curves, so it never matches.
    """
    began = {}
    for store in list_stores(workspace):
        if not fnmatchcase(store.name, pattern):
            continue
        first = next(store.described(range(1, store.steps + 1)), None)
        if first and first.command != "exploit":
            began[f"@{store.name}"] = store.time_of(first)
    if not began:
        raise InputError(f"no trained agent's name matches @{pattern}; `sparring list` shows the saved agents")
    return sorted(began, key=began.__getitem__)
