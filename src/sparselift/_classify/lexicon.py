"""Which words and features a model knows, and the rows of its table that they have.

The rows are: the bias and two of style, four blocks of concepts, the words, the keyed features,
and in a finished model three for each folded code.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from sparselift._codes.codes import Codes
from sparselift._kernels import design, features, keys
from sparselift._kernels.features import Lexicon
from sparselift._text.tokens import batches, character_table, pack, tokenise
from sparselift._threads import map_threads, spans
from sparselift._types import Array

# These words are English, and in other languages they do nothing. A model saves their roles.
_ROLES = {
    features.NEGATION: "not n't no never without nothing neither nor hardly cannot dont cant wont",
    features.PAUSE: ". , ; : ! ?",
    features.CONTRAST: "but",
}
_RARITY = 0.5
BATCHES_AT_ONCE = 16


@dataclass(frozen=True)
class Terms:
    """Words and keyed features. ``weights`` and ``roles`` start with those of an unseen word."""

    codes: Codes | None
    words: Sequence[str]
    word_keys: Array
    weights: Array
    roles: Array
    keys: Array
    folded_codes: Array | None = None  # None while training.

    @property
    def n_concepts(self) -> int:
        return 0 if self.codes is None else self.codes.matrix.shape[1]

    @cached_property
    def seen(self) -> Array:
        """Whether each word id occurred in training. Some words with a role did not."""
        return self.weights < self.weights[0]

    def concept_rows(self, block: int) -> slice:
        first = features.FIRST_CONCEPT_ROW + (block - features.SUM) * self.n_concepts
        return slice(first, first + self.n_concepts)

    @property
    def word_rows(self) -> slice:
        first = self.concept_rows(features.MAXIMUM).stop + 1
        return slice(first, first + len(self.words))

    @property
    def keyed_rows(self) -> slice:
        return slice(self.word_rows.stop, self.word_rows.stop + len(self.keys))

    @property
    def n_rows(self) -> int:
        folded = 0 if self.folded_codes is None else len(self.folded_codes)
        return self.keyed_rows.stop + 3 * folded

    def __getstate__(self) -> dict[str, object]:
        """Leave the key tables behind when joblib or Dask sends a model to a worker."""
        return {name: value for name, value in vars(self).items() if name != "lexicon"}

    def blocks(self) -> Array:
        """The block of each row, while training."""
        blocks = np.full(self.n_rows, features.WORD, np.uint8)
        blocks[: features.FIRST_CONCEPT_ROW] = features.STYLE
        blocks[features.BIAS_ROW] = features.BIAS
        for block in range(features.SUM, features.MAXIMUM + 1):
            blocks[self.concept_rows(block)] = block
        blocks[self.keyed_rows] = self.keys >> features.BLOCK_SHIFT
        return blocks

    @cached_property
    def lexicon(self) -> Lexicon:
        """All this as the kernels take it."""
        matrix = sp.csr_matrix((0, 0), dtype=np.float32)
        vocabulary = keys.empty_table(0)
        if self.codes is not None:
            matrix, vocabulary = self.codes.matrix, self.codes._vocabulary.table
        code_arrays = (
            np.asarray(matrix.indptr, np.int64),
            np.asarray(matrix.indices, np.int32),
            matrix.data,
        )
        folded = np.zeros(matrix.shape[0], np.int32)
        if self.folded_codes is not None:
            folded[self.folded_codes] = np.arange(self.keyed_rows.stop, self.n_rows, 3)
        return Lexicon(
            character_table(),
            _key_table(self.word_keys, 1),
            self.weights,
            self.roles,
            _key_table(self.keys, self.keyed_rows.start),
            vocabulary,
            *code_arrays,
            *design.summarise_codes(*code_arrays),
            folded,
            self.n_concepts,
            int(np.diff(matrix.indptr).max(initial=0)),
            self.folded_codes is None,
        )


def _key_table(known: Array, first: int) -> Array:
    table = keys.make_table(known)
    table[table[:, 1] >= 0, 1] += first
    return table


def rarity(counts: Array, n_texts: int) -> Array:
    """The inverse document frequency, from how many texts hold each feature."""
    return (1 + np.log((1 + n_texts) / (1 + counts))).astype(np.float32)


def gather_terms(texts: list[str], codes: Codes | None, most_keys: int, n_jobs: int) -> Terms:
    """The commonest words and keyed features of some texts."""
    words, word_keys, counts = _count_words(texts, most_keys // 4, n_jobs)
    weights = rarity(np.concatenate([[0], counts]), len(texts)) ** _RARITY
    weights /= np.sqrt(np.average(weights[1:] ** 2, weights=counts + 1e-9))
    roles = np.zeros(len(weights), np.uint8)
    for role, listed in _ROLES.items():
        roles[1:][np.isin(word_keys, tokenise([listed]).keys)] = role
    no_keys = np.zeros(0, np.int64)
    lexicon = Terms(codes, words, word_keys, weights, roles, no_keys).lexicon

    def keys_of(batch: slice) -> tuple[Array, Array]:
        listed = design.list_all_keys(lexicon, *pack(texts[batch]))
        numbers, firsts = keys.number(listed)
        return listed[firsts], np.bincount(numbers, minlength=len(firsts))

    common, _ = _commonest(keys_of, batches(texts), most_keys, n_jobs)
    return Terms(codes, words, word_keys, weights, roles, common)


def _count_words(texts: list[str], most: int, n_jobs: int) -> tuple[list[str], Array, Array]:
    """The spelling and key of the commonest words, and how many texts hold each."""
    with_roles = tokenise([" ".join(_ROLES.values())])
    spellings = dict(zip(with_roles.keys.tolist(), with_roles.spell(), strict=True))

    def words_of(batch: slice) -> tuple[Array, Array]:
        tokens = tokenise(texts[batch])
        numbers, firsts = keys.number(tokens.keys)
        spellings.update(zip(tokens.keys[firsts].tolist(), tokens.spell(firsts), strict=True))
        holders = np.repeat(np.arange(len(tokens.indptr) - 1), np.diff(tokens.indptr))
        once = np.unique(holders * len(firsts) + numbers) % max(len(firsts), 1)
        return tokens.keys[firsts], np.bincount(once, minlength=len(firsts))

    word_keys, counts = _commonest(words_of, batches(texts), most, n_jobs)
    absent = np.setdiff1d(with_roles.keys, word_keys)
    word_keys, counts = np.append(word_keys, absent), np.append(counts, np.zeros(len(absent)))
    return [spellings[key] for key in word_keys.tolist()], word_keys, counts


def _commonest(
    count: Callable[[slice], tuple[Array, Array]], parts: list[slice], most: int, n_jobs: int
) -> tuple[Array, Array]:
    """Add up the counts of keys over batches, and keep the largest, which come first."""
    known: Array = np.zeros(0, np.int64)
    totals: Array = np.zeros(0)
    for group in spans(len(parts), BATCHES_AT_ONCE):
        found, counts = zip((known, totals), *map_threads(count, parts[group], n_jobs), strict=True)
        listed = np.concatenate(found)
        numbers, firsts = keys.number(listed)
        known, totals = listed[firsts], np.bincount(numbers, np.concatenate(counts))
        if len(known) > 4 * most:  # Forget the rarest so far, so that memory stays bounded.
            kept = np.argsort(-totals, kind="stable")[: 2 * most]
            known, totals = known[kept], totals[kept]
    kept = np.argsort(-totals, kind="stable")[:most]
    return known[kept], totals[kept]
