"""How the games were scored, in words."""

from ..engine.formatting import number_text
from ..engine.ratings.savings import Estimation, Knowledge
from .wording import listed

_MOST_NAMED = 5
_MIXED = "Some of these tables were scored by AIVAT and some by their plain returns. Both estimate the same means."
_CORRECTED: dict[Knowledge, str] = {
    "known": "It also corrects for the moves of {names}, whose probabilities are known.",
    "drawn": "The referee drew the moves of {names} from stated probabilities, in place of act, and corrects for that.",
    "unknown": "It cannot correct for the moves of {names}, whose probabilities are unknown.",
}


def _names(labels: list[str]) -> str:
    if len(labels) > _MOST_NAMED:
        labels = [*labels[:_MOST_NAMED], f"{len(labels) - _MOST_NAMED} more"]
    return listed(labels, "and")


def _saving_text(hands_saved: int) -> str:
    """Say how many hands were saved. The figure is rounded, since it is only a ratio of two estimated variances."""
    hands = number_text(float(f"{abs(hands_saved):.2g}"))
    return f"saved about {hands} hands" if hands_saved >= 0 else f"cost about {hands} hands"


def _saving_sentences(estimation: Estimation) -> list[str]:
    sentences = []
    compared = [saving for saving in estimation.savings if saving.hands_saved is not None]
    if estimation.hands_saved is not None:
        games = sum(saving.games for saving in compared)
        ratio = number_text(1 + estimation.hands_saved / games, 2)
        sentences.append(
            f"It {_saving_text(estimation.hands_saved)}: for intervals as narrow, the plain estimator needs {ratio}"
            f" times the {games:,} that were played."
        )
    exact = len(estimation.savings) - len(compared)
    if exact:
        where = f"At {exact:,} of the {len(estimation.savings):,} tables it" if compared else "It"
        sentences.append(f"{where} left no variance, which no number of hands would do for the plain estimator.")
    return sentences


def estimator_sentences(estimation: Estimation) -> list[str]:
    """Name the estimator, the hands that it saved and what it corrected for. The plain one needs no words."""
    if estimation.estimator != "aivat":
        return [_MIXED] if estimation.estimator == "mixed" else []
    sentences = ["Scored by AIVAT, which takes out the luck of the cards without bias."]
    for knowledge, sentence in _CORRECTED.items():
        labels = [label for label, known in estimation.probabilities.items() if known == knowledge]
        if labels:
            sentences.append(sentence.format(names=_names(labels)))
    return [" ".join([*sentences, *_saving_sentences(estimation)])]


def scored_by(estimation: Estimation) -> str:
    """Return the words to put at the end of a heading or a caption, with their comma."""
    return {"plain": "", "aivat": ", by AIVAT", "mixed": ", partly by AIVAT"}[estimation.estimator]


def estimator_headline(estimation: Estimation) -> list[str]:
    """Return the one short sentence that goes with a finding, if there is one."""
    if estimation.estimator != "aivat":
        return []
    saving = "" if estimation.hands_saved is None else f", which {_saving_text(estimation.hands_saved)}"
    return [f"Scored by AIVAT{saving}."]
