"""Telling a user of a schedule's firing. An address is a secret, so no message or error here repeats one."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self, get_args

from pydantic import BaseModel, ConfigDict, Field

from ..engine.errors import InputError, unknown
from ..engine.specs import plain_name
from .runs import Event

EVENTS: tuple[Event, ...] = get_args(Event)
KEYS = ("notify", "notify_on")
"""These are the keys of a spec file's `[schedule]` table that say whom to tell, and of what."""

_BLOCK = re.compile(r"block:([a-z0-9-]+/[a-z0-9-]+)")


class Notice(NamedTuple):
    title: str
    body: str


class Recipients(BaseModel):
    """The addresses that a schedule notifies, and the events that it notifies them of."""

    model_config = ConfigDict(hide_input_in_errors=True)
    addresses: list[str] = Field([], repr=False)
    events: list[Event] = list(EVENTS)

    @classmethod
    def asked(cls, table: Mapping[str, Any], more: Sequence[str]) -> Self:
        """Read them from a `[schedule]` table, and add the addresses of the command line."""
        addresses = [*_texts(table, "notify", []), *more]
        events = [plain_name(event) for event in _texts(table, "notify_on", EVENTS)]
        if strange := [event for event in events if event not in EVENTS]:
            raise unknown("event", "(an address)" if ":" in strange[0] else strange[0], EVENTS)
        for number, address in enumerate(addresses, start=1):
            if not (_BLOCK.fullmatch(address.strip()) or _apprise(address.strip())):
                raise InputError(
                    f"cannot notify address {number}: write one of Apprise's, such as ntfys://TOPIC, or jsons://HOST/PATH"
                    " for a webhook; or name a block of Prefect's, as in block:slack-webhook/lab"
                )
        return cls.model_validate({"addresses": list(dict.fromkeys(map(str.strip, addresses))), "events": events})


def _texts(table: Mapping[str, Any], key: str, default: Sequence[str]) -> list[str]:
    """Read a key whose value is one text or a list of texts."""
    value = table.get(key, list(default))
    texts = [value] if isinstance(value, str) else value
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"{key} must be text in quotes, or a list of such")
    return texts


@contextmanager
def _unlogged() -> Iterator[None]:
    """Turn logging off within a block, since Apprise and the libraries below it quote addresses in their logs."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        yield
    finally:
        logging.disable(before)


@_unlogged()
def _apprise(address: str) -> Any:
    """Give a notifier, which is false if the address is none that Apprise knows."""
    from apprise import Apprise, AppriseAsset

    notifier = Apprise(asset=AppriseAsset(app_id="Sparring", app_desc="Sparring", body_format="text"))
    notifier.add([address])
    return notifier


@_unlogged()
def send(address: str, notice: Notice) -> None:
    """Send a notice, or raise ConnectionError. A block is loaded from the Prefect server that is in use."""
    try:
        if block := _BLOCK.fullmatch(address):
            _send_by_block(block[1], notice)
            return
        if _apprise(address).notify(title=notice.title, body=notice.body):
            return
        cause = "it did not answer, or refused"
    except Exception as error:
        cause = type(error).__name__
    raise ConnectionError(cause)  # outside the handler, so that it does not carry the other error along


def _send_by_block(slug: str, notice: Notice) -> None:
    from prefect.blocks import notifications  # noqa: F401 - importing them registers their kinds
    from prefect.blocks.core import Block

    block: Any = Block.load(slug)
    with block.raise_on_failure():
        block.notify(body=notice.body, subject=notice.title)
