"""The defaults that a command's help shows, taken from the code that applies them.

A flag that is left out arrives as None, and a spec model or a constant then decides. Those are slow to import, so
they are imported only for the command whose help is shown.
"""

_COMMANDS_WITH_BOTS = ("check", "join")
"""These run no job, but hold a bot to the same limits as a job does."""


def default_of(command: str, key: str) -> object:
    """Return the default of a command's flag, by its key in a spec file. It is None if there is none."""
    worked_out = _worked_out_defaults(command)
    return worked_out[key] if key in worked_out else _model_default(command, key)


def _model_default(command: str, key: str) -> object:
    from ..flows.jobs.job import BotsSpec
    from ..flows.jobs.registry import JOBS

    if command in JOBS:
        model = JOBS[command].spec_model
    elif command in _COMMANDS_WITH_BOTS:
        model = BotsSpec
    else:
        return None
    field = model.model_fields.get(key)
    if field is None or field.is_required() or field.default_factory:
        return None
    return field.default


def _worked_out_defaults(command: str) -> dict[str, object]:
    """Return the defaults that are in no spec model, since they depend on other flags or belong to no job."""
    match command:
        case "tournament" | "league":
            from ..flows.jobs.competition import CompetitionSpec

            without_flags = CompetitionSpec.model_construct(game="", deals=0)
            return {"rank_by": f"{without_flags.order}, unless --graded"}
        case "train":
            from ..flows.jobs.train import DEFAULT_STEPS

            return {"steps": f"{DEFAULT_STEPS}, unless --minutes is given"}
        case "evolve":
            from ..flows.jobs.evolve import DEFAULT_EPOCHS

            return {"epochs": f"{DEFAULT_EPOCHS}, unless --minutes is given"}
        case "solve":
            from ..agents.algorithms.cfr.iterations import Options

            return {"bits": Options().bits}
        case "tune":
            from ..flows.jobs.tuning.agents import DEFAULT_DEALS
            from ..flows.jobs.tuning.learners import DEFAULT_SOLVER_STEPS, DEFAULT_STEPS

            steps = f"{DEFAULT_STEPS}, or {DEFAULT_SOLVER_STEPS} for cfr, unless --minutes is given"
            return {"steps": steps, "deals": DEFAULT_DEALS}
        case "exploit":
            from ..engine.formatting import number_text
            from ..flows.jobs.exploit import DEFAULT_MINUTES

            return {"minutes": f"{number_text(DEFAULT_MINUTES)}, unless --steps is given"}
        case "history" | "gate":
            from ..flows.jobs.gate import USUAL_GATE_DEALS
            from ..flows.jobs.history import USUAL_PANEL_DEALS

            return {
                "deals": f"{USUAL_GATE_DEALS}, or fewer for slow agents",
                "panel_deals": f"as before; at first {USUAL_PANEL_DEALS}, or fewer for slow agents",
            }
        case "table":
            from ..agents.table.totals import LEAST_ROUNDS

            return {"deals": f"{LEAST_ROUNDS} for each seat"}
        case "review":
            from ..infra.reviews import USUAL_GAMES

            return {"games": USUAL_GAMES}
        case "stats" | "decisions":
            from ..flows.jobs.games_to_study import USUAL_GAMES

            return {"deals": f"enough for about {USUAL_GAMES} games, or fewer for slow agents"}
        case "outcome":
            from ..engine.games.upset_downset.solver import BUDGET

            return {"budget": BUDGET}
        case "plot":
            from ..charts.axes import STEPS
            from ..charts.layout import DEFAULT_FONT_POINTS
            from .plotting import PAPER_BAND, USUAL_BAND

            band = f"{USUAL_BAND}, or {PAPER_BAND} with --paper"
            return {"x": STEPS.name, "font_size": DEFAULT_FONT_POINTS, "band": band}
    return {}
