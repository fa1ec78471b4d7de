"""Every built-in agent, and the spec strings that name agents."""

import re
from collections.abc import Mapping
from pathlib import Path

from ..engine.agent import Agent
from ..engine.errors import InputError, unknown
from ..engine.files import read_text
from ..engine.game import Game
from ..engine.specs import parse_spec, plain_name
from .built_in import BuiltIn
from .holdem_bots import AllIn, CheckCall, CheckFold, Equity
from .ramsch_rules import RamschRules
from .uniform import Random
from .unit_war_fixed import Broccoli, Carrot, Daikon, Eggplant, Ilama
from .user_bot import UserBot

BUILT_INS: tuple[type[BuiltIn], ...] = (
    Random,
    Broccoli,
    Carrot,
    Daikon,
    Eggplant,
    Ilama,
    CheckCall,
    CheckFold,
    AllIn,
    Equity,
    RamschRules,
)

_LABELLED = re.compile(r"((?:[^(=]|\([^()]*\))*)=(.*)", re.DOTALL)  # at the first = outside brackets
_BOT_FILE = re.compile(r"(?P<path>.+?\.py)\s*(:(?P<call>.*))?", re.IGNORECASE | re.DOTALL)


def built_ins_for(game: type[Game]) -> dict[str, type[BuiltIn]]:
    return {agent.name: agent for agent in BUILT_INS if agent.plays(game)}


def split_label(text: str) -> tuple[str, str]:
    """The label and the spec of `label=spec`. Without a label, the text is both."""
    found = _LABELLED.fullmatch(text)
    if not found:
        return text.strip(), text.strip()
    label, spec = found.groups()
    if not label.strip():
        raise InputError(f"{text!r} has an empty label before its =")
    return label.strip(), spec.strip()


def make_agent(game: Game, spec: str) -> Agent:
    """The agent that a spec such as `daikon(bet=0.8)` or `bots/mine.py:MyBot` names."""
    return resolve_agent(game, spec, Path(), {})


def resolve_agent(game: Game, spec: str, folder: Path, sources: Mapping[str, str]) -> Agent:
    """Like `make_agent`. Bot files are relative to `folder`, unless `sources` already has the text for the spec."""
    if bot := _BOT_FILE.fullmatch(spec.strip()):
        path = folder / Path(bot["path"]).expanduser()
        if not bot["call"]:
            raise InputError(f"name the class too, as in {bot['path']}:MyBot")
        agent = UserBot(path, sources[spec] if spec in sources else read_text(path), *parse_spec(bot["call"]))
        agent.check()
        return agent
    name, arguments = parse_spec(spec)
    if name.startswith("@"):
        raise InputError(f"{name} is in a workspace: open it with sparring.infra.load_agent")
    available = built_ins_for(type(game))
    if plain_name(name) in available:
        return available[plain_name(name)].from_arguments(arguments)
    if any(agent.name == plain_name(name) for agent in BUILT_INS):
        raise InputError(f"{name} does not play {game.name}. Choose from: {', '.join(available)}.")
    raise unknown("agent", name, available)
