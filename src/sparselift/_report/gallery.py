"""Codes as people are shown them: familiar words first, and obscenities masked."""

from dataclasses import dataclass
from functools import cached_property

from sparselift._codes.codes import Codes, Neighbour
from sparselift._codes.names import is_masked, is_obscene, typical_words

_SPARE = 200  # Words fetched beyond those shown, to stand in for masked ones.


@dataclass(frozen=True)
class Gallery:
    """With ``unmask``, obscene concepts have real names and obscene words are listed."""

    codes: Codes
    unmask: bool = False

    @cached_property
    def names(self) -> list[str]:
        return [
            "/".join(self.words(concept, 3)) if self.unmask and is_masked(name) else name
            for concept, name in enumerate(self.codes.names)
        ]

    def hides(self, concept: int) -> bool:
        return not self.unmask and is_masked(self.codes.names[concept])

    def hides_word(self, word: str) -> bool:
        return not self.unmask and is_obscene(word)

    def word_ids(self, concept: int, n: int) -> list[int]:
        """The rows of up to ``n`` words that are strong in a concept and common."""
        if self.hides(concept):
            return []
        rows = typical_words(self.codes._columns, self.codes._ranks, concept, n + _SPARE).tolist()
        shown: list[int] = []
        for row in rows:
            if len(shown) < n and not self.hides_word(self.codes.words[row]):
                shown.append(row)
        return shown

    def words(self, concept: int, n: int) -> list[str]:
        return [self.codes.words[row] for row in self.word_ids(concept, n)]

    def size(self, concept: int) -> int:
        """How many words have a concept."""
        starts = self.codes._columns.indptr
        return int(starts[concept + 1] - starts[concept])

    def similar(self, word: str, n: int) -> list[Neighbour]:
        found = self.codes.similar(word, n=n + _SPARE)
        return [other for other in found if not self.hides_word(other.word)][:n]
