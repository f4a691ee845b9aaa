"""The search index."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import Stemmer

from sparselift._checks import as_texts, whole_number
from sparselift._codes.bundled import CodesSource, resolve_codes
from sparselift._codes.codes import Codes
from sparselift._errors import InputError, OptionError, listing
from sparselift._search.analysis import VERSION, Analyser
from sparselift._search.arrange import arrange
from sparselift._search.duplicates import find_duplicates
from sparselift._search.explain import explained
from sparselift._search.fields import as_fields, as_tests
from sparselift._search.ids import as_ids, is_id, keys_of
from sparselift._search.results import Document, Duplicate, Hit, Id
from sparselift._search.retrieve import best_places, hits_at, records_at
from sparselift._search.scoring import Blend, Queries
from sparselift._search.segment import MOST_TEXTS, Records, Segment
from sparselift._store import store
from sparselift._store.lock import locked
from sparselift._threads import thread_count
from sparselift._types import BoolArray, Int64Array, StrPath


class Index:
    """Exact search by words and concepts together, over texts that can change at any time.

    After any edits, the results are those of an index built anew from the same texts. Threads may
    search and edit at once. ``len(index)``, ``id in index``, ``index[id]`` (a ``Document``) and
    ``for id in index`` work as for a dict.

    Parameters
    ----------
    codes : "en", path or Codes, default="en"
    language : str or None, default="english"
        The Snowball stemmer for BM25, such as "german"; ``None`` leaves words whole.
    n_jobs : int, default=-1
        Threads; -1 is all cores.

    Attributes
    ----------
    metadata : dict
        JSON values that are saved with the index. The commands keep the names of its columns here.

    Examples
    --------
    >>> index = Index()
    >>> index.add(["My parcel never arrived", "I forgot my password"], ids=["post", "login"])
    ['post', 'login']
    >>> [hit.id for hit in index.search(["late delivery"], k=1)[0]]
    ['post']
    """

    def __init__(
        self, codes: CodesSource = "en", *, language: str | None = "english", n_jobs: int = -1
    ) -> None:
        thread_count(n_jobs)
        self.n_jobs = n_jobs
        self._analyser = Analyser(resolve_codes(codes), language)
        self._segments: tuple[Segment, ...] = ()
        self._next_id = 0
        self.metadata: dict[str, Any] = {}
        self._editing = threading.Lock()

    @property
    def concept_share(self) -> float:
        """The concepts' share of the default score: from 0.15 to 0.65, as the texts call for."""
        return Blend.of(self._segments, "auto", None).share

    @property
    def fields(self) -> list[str]:
        """The names of the fields that at least one text has."""
        return _field_names(self._segments)

    @property
    def language(self) -> str | None:
        """The name of the stemmer."""
        return self._analyser.language

    def add(
        self,
        texts: Iterable[str],
        ids: Iterable[Id] | None = None,
        *,
        fields: Iterable[Mapping[str, Any]] | None = None,
    ) -> list[Id]:
        """Add texts, and return their ids.

        Parameters
        ----------
        texts : list of str
        ids : list of int or str, optional
            By default they count on from the highest number that this index has ever held.
        fields : list of dict, optional
            Values to store with each text and to filter on: strings, numbers, bools, dates (kept
            as ISO strings), or lists of those.
        """
        rows = as_texts(texts)
        stored = as_fields(fields, len(rows))
        with self._editing:
            numbered = range(self._next_id, self._next_id + len(rows))
            new = as_ids(numbered if ids is None else ids, len(rows))
            taken = [new[at] for at in np.flatnonzero(_locate(self._segments, new) >= 0)]
            if taken:
                raise InputError(
                    f"These ids are already in the index: {listing(taken)}. "
                    "Replace those texts, or choose other ids."
                )
            self._change(np.empty(0, np.int64), Records(new, rows, stored))
        return new

    def replace(
        self,
        texts: Iterable[str],
        ids: Iterable[Id],
        *,
        fields: Iterable[Mapping[str, Any]] | None = None,
    ) -> None:
        """Give these ids new texts. They keep their fields unless new ones are given."""
        self._write(texts, ids, fields, self._places)

    def upsert(
        self,
        texts: Iterable[str],
        ids: Iterable[Id],
        *,
        fields: Iterable[Mapping[str, Any]] | None = None,
    ) -> None:
        """``replace`` the texts whose ids are in the index and ``add`` the others, in one edit."""
        self._write(texts, ids, fields, lambda ids: _locate(self._segments, ids))

    def _write(
        self,
        texts: Iterable[str],
        ids: Iterable[Id],
        fields: Iterable[Mapping[str, Any]] | None,
        locate: Callable[[list[Id]], Int64Array],
    ) -> None:
        rows = as_texts(texts)
        checked, stored = as_ids(ids, len(rows)), as_fields(fields, len(rows))
        with self._editing:
            places = locate(checked)
            if fields is None:
                stored = [old.fields if old else {} for old in self.get(checked)]
            self._change(places[places >= 0], Records(checked, rows, stored))

    def remove(self, ids: Iterable[Id]) -> None:
        """Remove the texts with these ids."""
        known = as_ids(ids)
        with self._editing:
            self._change(self._places(known), Records([], [], []))

    def get(self, ids: Iterable[Id]) -> list[Document | None]:
        """The document of each id, or None for one that is not in the index."""
        segments = self._segments
        places = _locate(segments, as_ids(ids, repeats=True))
        found = np.unique(places[places >= 0])
        documents = dict(
            zip(found.tolist(), map(Document, *records_at(segments, found)), strict=True)
        )
        return list(map(documents.get, places.tolist()))

    def search(
        self,
        queries: Iterable[str],
        *,
        k: int = 10,
        where: Mapping[str, Any] | None = None,
        score: str = "auto",
        concept_share: float | None = None,
        explain: bool = False,
    ) -> list[list[Hit]]:
        """The best hits for each query, best first. A query with no known word has none.

        Parameters
        ----------
        queries : list of str
        k : int, default=10
            The most hits for a query.
        where : dict, optional
            For each field: the value that it must have, a list of values, or a function that says
            whether a value will do. A filter changes no score.
        score : {"auto", "bm25", "concepts", "cosine", "inner", "euclidean"}, default="auto"
            "auto" mixes the next two. "cosine" compares the rows of ``LiftEncoder()``, as a vector
            store would. "inner" and "euclidean" are the paper's, on the rows of
            ``LiftEncoder(weighted=False)``; the distance is negated.
        concept_share : float, optional
            From 0 to 1: the mix for "auto", in place of ``Index.concept_share``.
        explain : bool, default=False
            Fill in each hit's ``matches``. Their weights add up to its score (for "euclidean", to
            the inner product), unless there are over 1,000: then only the strongest are kept.
        """
        texts, segments, analyser = as_texts(queries, "queries"), self._segments, self._analyser
        blend = Blend.of(segments, score, concept_share)
        k = min(whole_number("k", k, least=1), blend.n_texts)
        allowed = _allowed(segments, where)
        if not texts or not segments:
            return [[] for _ in texts]
        asked = Queries.of(analyser.analyse(texts, self.n_jobs), segments, analyser, blend)
        hits = hits_at(
            segments, *best_places(asked, segments, allowed, analyser, blend, k, self.n_jobs)
        )
        if explain:
            return [explained(h, texts[i], i, asked, analyser, blend) for i, h in enumerate(hits)]
        return hits

    def duplicates(
        self, *, threshold: float = 0.9, where: Mapping[str, Any] | None = None
    ) -> list[Duplicate]:
        """The pairs of texts whose similarity reaches ``threshold``, the most similar first.

        The similarity is the mean of the cosines of their stems and of their concepts. Texts with
        the same words in any order are copies: each is paired only with the lowest id among them,
        which stands for them all. ``threshold`` is above 0.5, and a higher one is faster.
        """
        if not isinstance(threshold, Real) or not 0.5 < float(threshold) <= 1:
            raise OptionError(f"threshold must be above 0.5 and at most 1; got {threshold!r}.")
        segments = self._segments
        allowed = _allowed(segments, where)
        if not segments:
            return []
        return find_duplicates(segments, allowed, self._analyser, float(threshold), self.n_jobs)

    def save(self, path: StrPath) -> None:
        """Write the index and its codes to one file, which ``sparselift.load`` opens.

        An earlier file stays whole until the new one is. Nothing of a removed text is written.
        """
        with self._editing:
            self._change(np.empty(0, np.int64), Records([], [], []), purge=True)
            segments, next_id = self._segments, self._next_id
        arrays, details = self._analyser.codes._pack()
        for number, segment in enumerate(segments):
            arrays |= segment.pack(f"segment.{number}")
        details |= {
            "segments": len(segments),
            "next_id": next_id,
            "language": self.language,
            "stemmer": Stemmer.version(),
            "analyser": self._analyser.version,
            "source": self.metadata,
        }
        store.write(path, "index", arrays, details)

    @classmethod
    @contextmanager
    def edit(
        cls, path: StrPath, *, n_jobs: int = -1, on_wait: Callable[[], object] | None = None
    ) -> Iterator[Self]:
        """Open a saved index, and save it when the ``with`` block ends without an error.

        Processes that edit the same file take turns, so none loses another's changes.
        ``on_wait`` is called if this one has to wait.
        """
        if not Path(path).is_file():  # A wrong path should not leave a lock file behind.
            raise InputError(f"There is no index at {path}. Check the path, or create one first.")
        with locked(path, on_wait):
            index = cls._unpack(store.read(path, "index"), n_jobs)
            yield index
            index.save(path)

    @classmethod
    def _unpack(cls, saved: store.Saved, n_jobs: int = -1) -> Self:
        codes = Codes._unpack(saved)
        index = cls(codes, language=saved.detail("language", str, type(None)), n_jobs=n_jobs)
        version = saved.detail("analyser", int) if saved.format > 1 else 1
        saved.require(1 <= version <= VERSION, "its analyser is unknown")
        index._analyser = Analyser(codes, index.language, version)
        index._next_id = saved.detail("next_id", int)
        index.metadata = saved.detail("source", dict)
        index._segments = tuple(
            Segment.unpack(saved, f"segment.{number}", len(codes))
            for number in range(saved.detail("segments", int))
        )
        if saved.detail("stemmer", str) != Stemmer.version():  # It may cut some words otherwise.
            records = Records([], [], [])
            for segment in index._segments:
                records.extend(segment.records())
            index._segments = arrange((), records, index._analyser, index.n_jobs)
        return index

    def _places(self, ids: list[Id]) -> Int64Array:
        places = _locate(self._segments, ids)
        missing = [ids[at] for at in np.flatnonzero(places < 0)]
        if missing:
            raise InputError(
                f"These ids are not in the index: {listing(missing)}. "
                "Check them; a number and its string are different ids."
            )
        return places

    def _change(self, removed: Int64Array, added: Records, *, purge: bool = False) -> None:
        segments = list(self._segments)
        numbers, rows = np.divmod(removed, MOST_TEXTS)
        for number in np.unique(numbers):
            segments[number] = segments[number].without(rows[numbers == number])
        self._segments = arrange(segments, added, self._analyser, self.n_jobs, purge=purge)
        highest = max((id for id in added.ids if isinstance(id, int)), default=-1)
        self._next_id = max(self._next_id, highest + 1)

    def __len__(self) -> int:
        return sum(segment.size for segment in self._segments)

    def __contains__(self, id: Any) -> bool:
        return is_id(id) and bool(_locate(self._segments, [id])[0] >= 0)

    def __getitem__(self, id: Id) -> Document:
        if not is_id(id) or (document := self.get([id])[0]) is None:
            raise KeyError(id)
        return document

    def __iter__(self) -> Iterator[Id]:
        ids = [id for s in self._segments for id in s.ids(np.flatnonzero(s.alive))]
        numbers = sorted(id for id in ids if isinstance(id, int))
        return iter([*numbers, *sorted(id for id in ids if isinstance(id, str))])

    def __repr__(self) -> str:
        return f"Index({len(self):,} texts)"

    def __getstate__(self) -> dict[str, Any]:
        """Leave the lock behind when joblib or Dask sends the index to a worker."""
        return {name: value for name, value in vars(self).items() if name != "_editing"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _editing=threading.Lock())


def _locate(segments: tuple[Segment, ...], ids: list[Id]) -> Int64Array:
    """The place of each id, or -1."""
    keys, places = keys_of(ids), np.full(len(ids), -1)
    for number, segment in enumerate(segments):
        rows = segment.find(keys)
        places = np.where(rows < 0, places, number * MOST_TEXTS + rows)
    return places


def _field_names(segments: tuple[Segment, ...]) -> list[str]:
    return sorted({name for s in segments for name in s.columns if s.has_field(name)})


def _allowed(segments: tuple[Segment, ...], where: Mapping[str, Any] | None) -> list[BoolArray]:
    tests = as_tests(where)
    for name in tests if segments else ():
        if not any(segment.has_field(name) for segment in segments):
            names = _field_names(segments)
            advice = f"The fields are {listing(names, 20)}." if names else "None were stored."
            raise OptionError(f"No text in the index has a field {name!r}. {advice}")
    return [segment.passing(tests) for segment in segments]
