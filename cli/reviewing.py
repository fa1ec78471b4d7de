"""`sparring review`: a player's decisions in the terminal."""

from typing import Any

from ..charts.player_text import review_caption, review_row, review_sentence
from ..engine.review import ReviewedDecision
from ..flows.jobs.inputs import ResolvedInputs
from ..infra.opponents import other_table_notice, usual_adviser
from ..infra.reviews import USUAL_GAMES, GamesToReview, latest_play
from ..infra.runs import Run
from ..infra.workspace import Workspace
from .compiling import compiling_notice
from .running import watched
from .terminal import print_json, print_rows, say, say_notes

_MOST_ROWS = 40
_WORDY_COLUMNS = (1, 2, 3)


def show_review(run_id: str | None, *, agent: str | None, player: str | None, games: int | None, as_json: bool) -> None:
    """Compare a player's decisions in a run with an agent's advice. By default they are the user's latest games."""
    workspace = Workspace.open()
    run = Run.find(workspace, run_id) if run_id else latest_play(workspace)
    played = GamesToReview(workspace, run, player)
    spec = agent or usual_adviser(played.game, run.read().spec.get("agents", []))
    adviser = ResolvedInputs().agent(played.game, spec)
    with compiling_notice():
        review = watched(lambda watcher: played.review(spec, adviser, games or USUAL_GAMES, watcher.progress))
    if notice := other_table_notice(played.game, spec):
        say_notes([notice])
    if as_json:
        heading = {"run_id": run.run_id, "player": review.player, "agent": spec, "games": review.games}
        decisions = [_decision_json(decision) for decision in review.decisions]
        print_json(heading | {"unit": review.game.unit.raw, "decisions": decisions})
        return
    say(review_sentence(review), style="bold")
    rows = [review_row(review, decision) for decision in review.decisions]
    if not rows:
        return
    shown = rows[:_MOST_ROWS] if review.has_costs else rows[-_MOST_ROWS:]
    say()
    print_rows(shown, left=_WORDY_COLUMNS)
    say(f"\n{review_caption(review)}", style="dim")
    if len(shown) < len(rows):
        say(f"These are {len(shown)} of {len(rows):,}; --json and the dashboard's Review page have all.", style="dim")


def _decision_json(decision: ReviewedDecision) -> dict[str, Any]:
    cost = decision.cost
    return decision.game._asdict() | {
        "move": decision.move,
        "seat": decision.seat,
        "situation": decision.situation,
        "action": decision.action,
        "advice": decision.advice.chances,
        "agreement": decision.agreement,
        "best": cost.best if cost else None,
        "cost": cost.amount if cost else None,
        "cost_ci95": cost.ci95 if cost else None,
    }
