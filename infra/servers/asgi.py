"""ASGI middleware for the Prefect server's app."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import Any

from .hosting import LOOPBACK

App = Callable[[Any, Any, Any], Awaitable[None]]


def own_pages_only(app: App, port: int, note_use: Callable[[], None]) -> App:
    """Refuse other sites' requests. The API can run code, and any web page can send a request to loopback."""
    hosts = {f"{host}:{port}".encode() for host in (LOOPBACK, "localhost")}
    origins = {None, *(b"http://" + host for host in hosts)}

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "lifespan":
            headers = dict(scope["headers"])
            if headers.get(b"host") not in hosts or headers.get(b"origin") not in origins:
                if scope["type"] == "websocket":
                    await send({"type": "websocket.close"})
                else:
                    await send({"type": "http.response.start", "status": HTTPStatus.FORBIDDEN.value, "headers": []})
                    await send({"type": "http.response.body", "body": b"Only this server's own pages may call it."})
                return
            note_use()
        await app(scope, receive, send)

    return guarded


def retried_while_busy(app: App, tries: int = 20, pause: float = 0.25) -> App:
    """Repeat a request that gets a 503, after random pauses whose limit grows by `pause` seconds each time.

    On SQLite, Prefect rolls back and answers 503 whenever two writes meet, and leaves it to the caller to ask again.
    A job asks only three times, so as not to wait long for a server that has gone.
    """

    async def retried(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http":
            await app(scope, receive, send)
            return
        request: list[Any] = []
        for number in range(1, tries):
            if await _answered(app, scope, _replayed(request, receive), send):
                return
            await asyncio.sleep(random.uniform(0, pause * number))
        await app(scope, _replayed(request, receive), send)

    return retried


def _replayed(request: list[Any], receive: Any) -> Callable[[], Awaitable[Any]]:
    """Read a request from its start. `request` keeps the messages received so far."""
    unread = list(request)

    async def read() -> Any:
        if unread:
            return unread.pop(0)
        request.append(await receive())
        return request[-1]

    return read


async def _answered(app: App, scope: Any, receive: Any, send: Any) -> bool:
    """Call the app once, and tell whether it answered. A 503 is held back, and counts as no answer."""
    is_busy = False

    async def write(message: Any) -> None:
        nonlocal is_busy
        is_busy |= message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE
        if not is_busy:
            await send(message)

    try:
        await app(dict(scope), receive, write)
    except Exception:  # Starlette answers, and then raises the error again for the log
        if not is_busy:
            raise
    return not is_busy
