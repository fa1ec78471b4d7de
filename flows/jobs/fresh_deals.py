"""Fresh deals: each table draws its own from a secret and its lineup, so that no bot at it can have seen them."""

import hmac
import secrets
from dataclasses import replace

from ...engine.compiled.streams import MAX_SEED
from ...engine.match import Match
from .inputs import ResolvedInputs

SECRET_BYTES = 16


def new_secret() -> str:
    return secrets.token_hex(SECRET_BYTES)


class FreshDeals:
    """The secret seeds of a run's tables. The secret stays in the workspace, and a bundle has only the seeds."""

    def __init__(self, inputs: ResolvedInputs, secret: str | None) -> None:
        """Choose the secret. A resumed run keeps its own, and a new one takes its league's or draws one."""
        self.secret = inputs.deal_secret or secret or new_secret()
        inputs.deal_secret = self.secret
        self.seeds = dict(inputs.table_seeds)
        """This has the seed of each table so far, by its match's key."""

    def redealt(self, match: Match, *occasion: object) -> Match:
        """Give a match the seed that belongs to its key, and to whatever else tells this occasion from others."""
        key = match.key(*occasion)
        signature = hmac.digest(self.secret.encode(), key.encode(), "sha256")
        seed = self.seeds.setdefault(key, int.from_bytes(signature) & MAX_SEED)
        return replace(match, seed=seed, hides_seed=True)
