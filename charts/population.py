"""A hall of fame as a population: its roster's cross-table, who carries Nash weight, and its families."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from ..agents.algorithms.evolution.breeding import IDS_AN_EPOCH
from ..agents.algorithms.evolution.roster import CHAMPION, EXPLOITER, FORMER_CHAMPION
from ..engine.game import Unit
from ..engine.ratings.standings import Pair
from ..engine.specs import parse_spec
from ..infra.checkpoints import Checkpoint
from .standings import pairs_chart
from .style import BLUE, GREEN, GREY, NUMBER_FORMAT, ORANGE, PALETTE, WIDTH, Chart

_ROLE_COLOURS = {CHAMPION: GREEN, FORMER_CHAMPION: BLUE, EXPLOITER: ORANGE}
_SCORES = {
    "challenge": "gain over the champion",
    "trials": "weighted return in the play-off",
    "original": "number of tables won",
}
_HEIGHT = 420
_LEAST_WEIGHT = 0.01
_NAMED_FAMILIES = 5
_OTHER_FAMILIES = "other families"
_EPOCH_AXIS = alt.X("epoch:Q", title="Epoch", axis=alt.Axis(tickMinStep=1, format=",d"), scale=alt.Scale(nice=False))


def population_charts(checkpoints: Sequence[Checkpoint], unit: Unit) -> dict[str, Chart]:
    """Draw a hall from a sample of its epochs, in order. Only the scheme `challenge` has a roster."""
    charts = {}
    if checkpoints and checkpoints[-1].rows.get("cross_tables"):
        charts["hall_cross_table"] = roster_chart(checkpoints[-1], unit)
        charts["nash_weights"] = _nash_chart(checkpoints)
    if any(checkpoint.rows.get("hall") for checkpoint in checkpoints):
        charts["families"] = _families_chart(checkpoints, unit)
    return charts


def _label(member: dict[str, Any]) -> str:
    """Name a member of a roster. An epoch has at most one champion and one exploiter, so no two get one name."""
    return f"{member['role']} of epoch {member['network'] // IDS_AN_EPOCH:,}"


def roster_chart(checkpoint: Checkpoint, unit: Unit) -> Chart:
    """Draw the cross-table of an epoch whose roster has two members or more, the newest first."""
    labels = {member["network"]: _label(member) for member in reversed(checkpoint.rows["rosters"])}
    pairs = [
        Pair(
            a=labels[cell["network"]],
            b=labels[cell["opponent"]],
            mean=cell["gain"],
            ci95=(cell["ci95_low"], cell["ci95_high"]),
            games=cell["deals"],
            winner=None,
        )
        for cell in checkpoint.rows["cross_tables"]
    ]
    caption = (
        f"The roster of @{checkpoint.name} after epoch {checkpoint.step:,}. A cell is what the row gains among copies"
        f" of the column, in {unit.shown}, with its 95% margin. In brackets: it may be zero."
    )
    return pairs_chart(pairs, list(labels.values()), unit, caption)


def _nash_chart(checkpoints: Sequence[Checkpoint]) -> Chart:
    """Draw each epoch's Nash mixture, with a circle for each member at the epoch of its birth."""
    rows = [
        {"epoch": checkpoint.step, "born": member["network"] // IDS_AN_EPOCH} | member
        for checkpoint in checkpoints
        for member in checkpoint.rows.get("rosters", [])
    ]
    table = pd.DataFrame(rows)
    colours = alt.Scale(domain=list(_ROLE_COLOURS), range=list(_ROLE_COLOURS.values()))
    weights = alt.Legend(orient="top", format=".0%", values=[0.1, 0.5, 1])
    vega = (
        alt.Chart(table[table["weight"] >= _LEAST_WEIGHT], width=WIDTH, height=_HEIGHT)
        .mark_circle(opacity=0.7)
        .encode(
            x=_EPOCH_AXIS,
            y=alt.Y("born:Q", title="Epoch in which the member was born", axis=alt.Axis(tickMinStep=1, format=",d")),
            size=alt.Size(
                "weight:Q", title="Nash weight", scale=alt.Scale(domain=[0, 1], range=[0, 140]), legend=weights
            ),
            color=alt.Color("role:N", title="Role", scale=colours, legend=alt.Legend(orient="top")),
            tooltip=["epoch:Q", "born:Q", "role:N", alt.Tooltip("weight:Q", format=".0%")],
        )
    )
    caption = (
        "Each epoch's Nash mixture is the blend of the roster that none of its members beats. Weight near the diagonal"
        " is progress. Weight that stays with an old member means that newer ones have not learnt to beat it."
    )
    return Chart(vega, table, caption)


def _scheme_of(checkpoint: Checkpoint) -> str:
    """Return the scheme that a checkpoint was evolved by. Its spec leaves out `trials`, the setting's default."""
    _, settings = parse_spec(checkpoint.method)
    return str(settings.get("scheme", "trials"))


def score_meaning(checkpoint: Checkpoint) -> str:
    """Say what a member's score is. Each scheme measures it in its own way."""
    return _SCORES[_scheme_of(checkpoint)]


def _families_chart(checkpoints: Sequence[Checkpoint], unit: Unit) -> Chart:
    """Draw each member's score as it entered the hall, in the colour of its family."""
    title = score_meaning(checkpoints[-1]).capitalize()
    scale = 1.0
    if _scheme_of(checkpoints[-1]) != "original":
        title += f", in {unit.shown}"
        scale = unit.scale
    table = pd.DataFrame(
        {"epoch": checkpoint.step, "network": member["network"], "family": member["family"]}
        | {"score": member["score"] * scale}
        for checkpoint in checkpoints
        for member in checkpoint.rows.get("hall", [])
    )
    sizes = table["family"].value_counts()
    names = {family: f"family {family}" for family in sizes[sizes > 1].index[:_NAMED_FAMILIES]}
    data = table.assign(name=table["family"].map(names).fillna(_OTHER_FAMILIES))
    colours = alt.Scale(domain=[*names.values(), _OTHER_FAMILIES], range=[*PALETTE[: len(names)], GREY])
    vega = (
        alt.Chart(data, width=WIDTH, height=_HEIGHT)
        .mark_circle(size=30, opacity=0.8)
        .encode(
            x=_EPOCH_AXIS,
            y=alt.Y("score:Q", title=title),
            color=alt.Color("name:N", title=None, scale=colours, legend=alt.Legend(orient="top", columns=3)),
            tooltip=["epoch:Q", "network:N", "family:N", alt.Tooltip("score:Q", format=NUMBER_FORMAT)],
        )
    )
    caption = "Each dot is a member as it entered the hall: one measurement, with no interval."
    if "rosters" in checkpoints[-1].rows:
        caption += (
            " The main family's are challengers. The others are exploiters, which show how large a hole they found."
        )
    if len(checkpoints) < checkpoints[-1].step:
        caption += f" They are from {len(checkpoints):,} of the {checkpoints[-1].step:,} epochs, evenly spread."
    return Chart(vega, table, caption)
