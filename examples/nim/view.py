"""What a seat sees of a game of Nim."""

from dataclasses import dataclass

from sparring.engine.game import Move


@dataclass(frozen=True, slots=True)
class NimView:
    seat: int
    stones: int
    legal_actions: tuple[int, ...]
    history: tuple[Move, ...]

    def __str__(self) -> str:
        text = f"Stones left: {self.stones}."
        if self.legal_actions:
            text += f" You may take: {', '.join(map(str, self.legal_actions))}"
        return text
