"""What one model says: a text's likely labels with the words behind them, and what it disputes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sparselift import Classifier

SHOWN_CHARACTERS = 10_000
_FEW_CLASSES, _N_LABELS, _N_WORDS = 9, 5, 8  # A few classes are all ranked.
_UNLIKELY = 0.02  # A label below this is not explained.
_FAINTEST = 0.2  # A word counts if it has this share of the strongest word's weight.


@dataclass(frozen=True)
class Span:
    """``text[start:end]``, and how strongly it speaks, up to 1."""

    start: int
    end: int
    strength: float
    sense: str | None = None  # Of a foreign word, in English.


@dataclass(frozen=True)
class Guess:
    """A class by its id, which outlasts a rename, and its words from the strongest down."""

    id: int
    confidence: float
    words: list[Span]


class Guesser:
    """A model's guesses, each made once.

    ``ids`` has the class id of each of the model's labels. ``disputes`` has, for a text's position,
    the id of the class that a model which had not seen it prefers, and how sure that model is.
    """

    def __init__(
        self,
        model: "Classifier",
        ids: dict[str, int],
        texts: list[str],
        disputes: dict[int, tuple[int, float]],
    ) -> None:
        self.disputes = disputes
        self._model, self._ids, self._texts = model, ids, texts
        self._labels = {id: label for label, id in ids.items()}
        self._made: dict[int, list[Guess]] = {}
        for call in (model.classify, model.explain):  # So that no request waits for the compiler.
            call(["warm up"])

    def prepare(self, positions: list[int]) -> None:
        """Make these texts' guesses now, so that showing one takes no time."""
        for at in positions:
            self.guesses(at)

    def guesses(self, at: int) -> list[Guess]:
        """The likeliest classes of the text at this position."""
        if at not in self._made:
            k = _FEW_CLASSES if len(self._ids) <= _FEW_CLASSES else _N_LABELS
            [prediction] = self._model.classify([self._shown(at)], k=k)
            ranking = prediction.ranking if prediction.coverage else ()
            self._made[at] = [self._guess(at, label, chance) for label, chance in ranking]
        return self._made[at]

    def objection(self, at: int) -> list[Guess]:
        """The class that the model would give a disputed text."""
        if at not in self.disputes:
            return []
        id, confidence = self.disputes[at]
        return [self._guess(at, self._labels[id], confidence)]

    def _shown(self, at: int) -> str:
        return self._texts[at][:SHOWN_CHARACTERS]

    def _guess(self, at: int, label: str, confidence: float) -> Guess:
        if confidence < _UNLIKELY:
            return Guess(self._ids[label], confidence, [])
        [explanation] = self._model.explain([self._shown(at)], label=label)
        words = [w for w in explanation.words if w.weight > 0 and any(map(str.isalnum, w.text))]
        words = sorted(words, key=lambda word: -word.weight)[:_N_WORDS]
        spans = [Span(w.start, w.end, w.weight / words[0].weight, w.sense) for w in words]
        return Guess(self._ids[label], confidence, [s for s in spans if s.strength >= _FAINTEST])
