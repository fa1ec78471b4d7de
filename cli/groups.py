"""The commands, grouped by what a user wants to do. `sparring --help` and the docs list them in this order."""

COMMAND_GROUPS: dict[str, list[str]] = {
    "Start here": ["demo", "list", "new", "check"],
    "Rank and compete": ["tournament", "league"],
    "Train and solve": ["train", "evolve", "solve", "tune"],
    "Measure an agent": ["exploit", "sweep", "history", "gate"],
    "Play": ["play", "review", "table", "join"],
    "Study hands and positions": ["stats", "replay", "decisions", "equity", "search", "outcome"],
    "Look at results": ["dashboard", "runs", "plot", "export", "sql"],
    "Keep things running": ["run", "resume", "schedule", "up", "down"],
}
