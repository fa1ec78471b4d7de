import asyncio

import httpx
import pytest

from sparring.infra.servers.asgi import retried_while_busy


@pytest.mark.parametrize(
    ("statuses", "asked", "answer"), [([503, 503, 201], 3, 201), ([500, 201], 1, 500), ([503] * 9, 4, 503)]
)
def test_only_a_busy_answer_is_retried_and_not_for_ever(statuses, asked, answer):
    bodies = []

    async def app(scope, receive, send):
        parts = [await receive()]
        while parts[-1]["more_body"]:
            parts.append(await receive())
        bodies.append(b"".join(part["body"] for part in parts))
        await send({"type": "http.response.start", "status": statuses[len(bodies) - 1]})
        await send({"type": "http.response.body", "body": b"try %d" % len(bodies)})
        if statuses[len(bodies) - 1] >= 500:
            raise OSError("as Starlette does after its answer")

    async def ask():
        transport = httpx.ASGITransport(retried_while_busy(app, tries=4, pause=0), raise_app_exceptions=False)
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.post("http://localhost/", content=b"whole request")

    response = asyncio.run(ask())
    assert (response.status_code, response.text) == (answer, f"try {asked}")
    assert bodies == [b"whole request"] * asked
