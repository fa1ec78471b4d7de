"""Reading hand histories in the PHH format."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

from ...capabilities import Lesson, Replay, Replays
from ...compiled.rules import MAX_SEATS
from ...errors import InputError, located
from ...files import TextFile
from .phh_hand import RecordedHand, Setup

_AMOUNT = r"\d+(?:\.\d*)?|\.\d+"
_MAX_UNITS = 10**14
_MAX_DECIMALS = 8


def _hands(file: TextFile, skipped: Counter[str]) -> Iterator[tuple[RecordedHand, Replay]]:
    document = _lower_keys(file.toml(parse_float=Decimal))
    many = all(isinstance(value, dict) for value in document.values())
    for name, fields in (hands := document if many else {"1": document}).items():
        with located(f"{file.name}, hand {name}"):
            fields = _lower_keys(fields)
            if str(_required(fields, "variant")).strip().upper() == "NT":
                hand = _played(fields)
                yield hand, _replay(name, fields, hand)
            else:
                skipped["only no-limit hold'em (variant NT) can be replayed"] += 1
    if skipped.total() == len(hands):
        raise InputError(f"{file.name} has no hand of no-limit hold'em (variant NT)")


def replay_histories(file: TextFile) -> Replays:
    skipped: Counter[str] = Counter()
    return Replays([replay for _, replay in _hands(file, skipped)], dict(skipped))


def read_lessons(file: TextFile) -> Iterator[Sequence[Lesson]]:
    return (hand.lessons for hand, _ in _hands(file, Counter()))


def _lower_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {key.strip().lower(): value for key, value in fields.items()}


def _required(fields: dict[str, Any], key: str) -> Any:
    if key not in fields:
        raise InputError(f"{key} is required")
    return fields[key]


def _amounts(fields: dict[str, Any], key: str, count: int | None) -> list[Decimal]:
    values = _required(fields, key)
    values = values if isinstance(values, list) else [values]
    if not all(type(value) in (int, Decimal) and Decimal(value).is_finite() for value in values):
        raise InputError(f"{key} must hold finite numbers")
    if count is not None and len(values) != count:
        raise InputError(f"{key} needs {count} amounts, not {len(values)}")
    return [Decimal(value) for value in values]


def _actions(fields: dict[str, Any]) -> list[str]:
    actions = _required(fields, "actions")
    if not isinstance(actions, list) or not all(isinstance(action, str) for action in actions):
        raise InputError("actions must be a list of text")
    return [" ".join(action.partition("#")[0].split()) for action in actions]


def _setup(fields: dict[str, Any], actions: list[str]) -> Setup:
    stacks = _amounts(fields, "starting_stacks", None)
    if not 2 <= len(stacks) <= MAX_SEATS:
        raise InputError(f"starting_stacks must list 2 to {MAX_SEATS} players, not {len(stacks)}")
    antes, blinds = (_amounts(fields, key, len(stacks)) for key in ("antes", "blinds_or_straddles"))
    least = _amounts(fields, "min_bet", 1)
    if min(stacks + least) <= 0 or min(antes) < 0:
        raise InputError("stacks and min_bet must be above zero, and antes not below it")
    if len(stacks) == 2:  # the format lists the small blind first, but heads-up it is the second player's
        antes, blinds = antes[::-1], blinds[::-1]
    bets = [Decimal(bet) for action in actions for bet in re.findall(f"cbr ({_AMOUNT})$", action.lower())]
    amounts = stacks + antes + blinds + least + bets
    decimals = max(0, *(-int(amount.as_tuple().exponent) for amount in amounts))
    if decimals > _MAX_DECIMALS or max(amount.copy_abs() for amount in amounts) > _MAX_UNITS / 10**decimals:
        raise InputError(f"amounts can have at most {_MAX_DECIMALS} decimals and 14 digits")
    names = fields.get("players")
    named = isinstance(names, list) and len(names) == len(stacks)
    return Setup(
        names=[f"p{seat + 1}" + (f" ({fields['players'][seat]})" if named else "") for seat in range(len(stacks))],
        chip=Decimal(10) ** -decimals,
        stacks=stacks,
        antes=antes,
        blinds=blinds,
        min_bet=least[0],
        trim_antes=fields.get("ante_trimming_status") is True,
    )


def _play(hand: RecordedHand, action: str) -> None:
    def seat(player: str) -> int:
        if not re.fullmatch(r"p[1-9]", player) or int(player[1]) > len(hand.setup.stacks):
            raise InputError(f"there is no player {player}")
        return int(player[1]) - 1

    match action.lower().split():
        case []:
            pass
        case ["d", "dh", player, *cards] if cards:
            hand.deal_hole(seat(player), "".join(cards))
        case ["d", "db", *cards] if cards:
            hand.deal_board("".join(cards))
        case [player, "f"]:
            hand.fold(seat(player))
        case [player, "cc"]:
            hand.call(seat(player))
        case [player, "cbr", amount] if re.fullmatch(_AMOUNT, amount):
            hand.raise_to(seat(player), Decimal(amount))
        case [player, "sm"]:
            hand.muck(seat(player))
        case [player, "sm", *cards]:
            hand.show(seat(player), "".join(cards))
        case _:
            raise InputError("not an action of hold'em; expected d dh, d db, f, cc, cbr AMOUNT or sm")


def _number(amount: Decimal) -> int | float:
    return int(amount) if amount == int(amount) else float(amount)


def _played(fields: dict[str, Any]) -> RecordedHand:
    actions = _actions(fields)
    hand = RecordedHand(_setup(fields, actions))
    for number, action in enumerate(actions, start=1):
        with located(f"action {number} {action!r}"):
            _play(hand, action)
    return hand


def _scenes(fields: dict[str, Any]) -> list[tuple[str, str]]:
    hand, scenes = RecordedHand(_setup(fields, _actions(fields))), []
    for action in filter(None, _actions(fields)):
        _play(hand, action)
        scenes.append((hand.story[-1], hand.picture()))
    stacks = hand.finishing_stacks()
    return scenes + [("The end", hand.picture())] * (stacks is not None or not scenes)


def _replay(name: str, fields: dict[str, Any], hand: RecordedHand) -> Replay:
    stacks = hand.finishing_stacks()
    if stacks is None:
        return Replay(
            f"Hand {name}", hand.story, None, {"hand": name, "finishing_stacks": None}, partial(_scenes, fields)
        )
    details: dict[str, Any] = {"hand": name, "finishing_stacks": [_number(stack) for stack in stacks]}
    hand.story.append(f"Finishing stacks: {', '.join(map(str, stacks))}")
    if "finishing_stacks" in fields:  # they may differ by a rake, so this is no error
        recorded = _amounts(fields, "finishing_stacks", len(stacks))
        details["agrees"] = all(abs(a - b) < hand.setup.chip for a, b in zip(stacks, recorded, strict=True))
        if not details["agrees"]:
            hand.story.append(f"The record differs: {', '.join(map(str, recorded))}")
    returns = [_number(end - start) for end, start in zip(stacks, hand.setup.stacks, strict=True)]
    return Replay(f"Hand {name}", hand.story, returns, details, partial(_scenes, fields))
