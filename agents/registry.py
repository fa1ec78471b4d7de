"""Every built-in agent, and the spec strings that name agents."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..engine.agent import Agent
from ..engine.errors import InputError, unknown
from ..engine.files import user_path
from ..engine.game import Game
from ..engine.referee import Limits
from ..engine.specs import MODELS, check_spec, format_spec, parse_spec, plain_name, split_path
from ..engine.user_code import defined_methods
from .algorithms.search.agents import Ismcts, Mcts
from .algorithms.search.guides import register_guides
from .built_in import BuiltIn
from .games.holdem.acpc.agent import AcpcBot, AssumedRules, looks_like_acpc
from .games.holdem.bots import AllIn, CheckCall, CheckFold, Equity
from .games.open_spiel.bots import OpenSpielBot
from .games.schafkopf.expert import RamschExpert
from .games.schafkopf.guides import GUIDES
from .games.schafkopf.rules import SchafkopfRules
from .games.unit_war.fixed import Broccoli, Carrot, Daikon, Eggplant, Ilama
from .games.unit_war.networks import Artichoke, Fig, Grape, Habanero
from .games.upset_downset.perfect import Perfect
from .outside.bot import UserBot
from .outside.installed import installed_agents
from .outside.snapshot import Snapshot
from .uniform import Random

BUILT_INS: tuple[type[BuiltIn], ...] = (
    Random,
    Broccoli,
    Carrot,
    Daikon,
    Eggplant,
    Ilama,
    Artichoke,
    Fig,
    Grape,
    Habanero,
    CheckCall,
    CheckFold,
    AllIn,
    Equity,
    SchafkopfRules,
    RamschExpert,
    Perfect,
    Mcts,
    Ismcts,
    OpenSpielBot,
)
"""Within a game, the agents are listed from the simplest on. `best_yardstick` relies on that."""
register_guides(GUIDES)

_LABELLED = re.compile(r"((?:[^(=]|\([^()]*\))*)=(.*)", re.DOTALL)  # at the first = outside brackets


def built_ins_for(game: type[Game]) -> dict[str, type[BuiltIn]]:
    """Return the built-in agents that play a kind of game, by name."""
    return {agent.name: agent for agent in BUILT_INS if agent.plays(game)}


def agents_for(game: type[Game]) -> dict[str, type[BuiltIn]]:
    """Return the agents that play a kind of game, by name: the built-in ones and those of installed packages."""
    return {name: agent for name, agent in installed_agents().items() if agent.plays(game)} | built_ins_for(game)


def yardsticks(game: Game) -> dict[str, Agent]:
    """Make the quick built-in agents that play this game with its parameters."""
    bots: dict[str, Agent] = {}
    for name, kind in built_ins_for(type(game)).items():
        if kind.is_yardstick:
            with suppress(InputError):
                kind().check(game)
                bots[name] = kind()
    return bots


def best_yardstick(game: Game) -> str:
    """Name the most elaborate of a game's yardsticks, which is the last in BUILT_INS."""
    return next(reversed(yardsticks(game)), "random")


def split_label(text: str) -> tuple[str, str]:
    """Split `label=spec` into the label and the spec. A text without a label is both."""
    check_spec(text)
    found = _LABELLED.fullmatch(text)
    if not found:
        return text.strip(), text.strip()
    label, spec = found.groups()
    if not label.strip():
        raise InputError(f"{text!r} has an empty label before its =")
    return label.strip(), spec.strip()


def distinct_labels(texts: Sequence[str]) -> list[str]:
    """Return a label for each `label=spec`. An agent that is entered twice is numbered, as in `carrot #2`."""
    labels: list[str] = []
    owners: dict[str, str] = {}
    for label, spec in map(split_label, texts):
        if owners.setdefault(label, spec) != spec:
            raise InputError(f"the label {label!r} is given to both {owners[label]} and {spec}")
        if not label.isprintable():
            raise InputError(f"the label {label!r} has a character that cannot be printed")
        numbered = (label if n == 1 else f"{label} #{n}" for n in range(1, len(texts) + 1))
        labels.append(next(name for name in numbered if name not in labels))
    return labels


def make_agent(game: Game, spec: str) -> Agent:
    """Make the agent that a spec such as `daikon(bet=0.8)` or `bots/mine.py:MyBot` names."""
    return resolve_agent(game, spec, Path(), Snapshot.read, Limits())


def resolve_agent(game: Game, spec: str, folder: Path, read: Callable[[Path], Snapshot], limits: Limits) -> Agent:
    """Make an agent as `make_agent` does. A user's bot is found relative to `folder`, and read by `read`."""
    if in_file := split_path(spec):
        file, class_spec = in_file
        path = user_path(file, folder)
        class_name, arguments = parse_spec(class_spec)
        return _users_bot(game, UserBot(path, read(path), class_name or None, arguments), limits)
    name, arguments = parse_spec(spec)
    if name.startswith(("@", MODELS)):
        raise InputError(f"{name} is a saved agent: open it with sparring.infra.load_agent")
    if plain_name(name).endswith(f":{AssumedRules.name}"):
        raise InputError(f"a path needs a slash or a suffix: write ./{spec.strip()}")
    return _named_agent(game, *_expand_shorthand(name, arguments))


def _named_agent(game: Game, name: str, arguments: dict[str, Any]) -> BuiltIn:
    """Make a built-in or an installed agent, or say why this game has none of that name."""
    available = built_ins_for(type(game))
    if name not in available:  # only then are installed packages loaded
        available = agents_for(type(game))
    if name in available:
        built_in = available[name].from_arguments(arguments)
        built_in.check(game)
        return built_in
    for other in BUILT_INS:
        if other.name == name:
            reason = f": it needs {other.needs}" if other.needs else ""
            raise InputError(f"{name} does not play {game.name}{reason}. Choose from: {', '.join(available)}.")
    raise unknown("agent", name, available)


def _users_bot(game: Game, bot: UserBot, limits: Limits) -> Agent:
    """Load a user's bot. It is run as an ACPC bot if its spec says so, or if it can only be one."""
    if plain_name(bot.class_name or "") == AssumedRules.name and not _has_class_that_acts(bot):
        return _acpc_bot(game, bot, limits)
    if bot.class_name or bot.arguments or not looks_like_acpc(bot.snapshot):
        bot.check(game, limits)
        return bot
    try:
        bot.check(game, limits._replace(debug=False))  # debugging would pass any Python file without loading it
    except InputError as own_error:
        try:
            return _acpc_bot(game, bot, limits)
        except InputError:
            if _has_class_that_acts(bot):
                raise own_error from None
            raise
    return bot


def _has_class_that_acts(bot: UserBot) -> bool:
    snapshot = bot.snapshot
    return snapshot.is_python and "act" in defined_methods(snapshot.files[snapshot.entry], bot.class_name)


def _acpc_bot(game: Game, bot: UserBot, limits: Limits) -> AcpcBot:
    agent = AcpcBot.of(bot.path, bot.snapshot, bot.arguments)
    agent.check(game, limits)
    return agent


def _expand_shorthand(name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Return the registered name and the full arguments for any spelling of an agent's name."""
    for agent in BUILT_INS:
        if implied := agent.shorthand(plain_name(name)):
            return agent.name, implied | {plain_name(key): value for key, value in arguments.items()}
    return plain_name(name), arguments


def with_arguments(spec: str, arguments: Mapping[str, Any]) -> str:
    """Return any agent's spec with these arguments set, in place of those of the same names."""
    file, named = split_path(spec) or ("", spec)
    name, given = parse_spec(named)
    replaced = set(map(plain_name, arguments))
    kept = {key: value for key, value in given.items() if plain_name(key) not in replaced}
    separator = ":" if file and name else ""
    return file + separator + format_spec(name, kept | dict(arguments))
