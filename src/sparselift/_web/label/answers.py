"""The classes and the labels so far: the file's own, with the journal's events played over them."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from sparselift._web.label.corpus import Corpus
from sparselift._web.label.journal import Event

Ids = tuple[int, ...]


class Answer(NamedTuple):
    """What is known of one text. Classes are given by id, so that a rename changes no answer."""

    classes: Ids = ()
    origin: str = ""
    """Where ``classes`` came from: "file", or the action that gave them."""
    first: Ids | None = None
    """The classes from when the text was judged alone: empty if skipped, None if it never was.

    Accuracy is measured on these. A review leaves them be: it shows only the texts that the model
    gets wrong, so it could only ever move the figure up.
    """


_NO_ANSWER = Answer()


def name_key(name: str) -> str:
    """Names that share this are one class, as they are when a file is read."""
    return " ".join(unicodedata.normalize("NFC", name).lower().split())


@dataclass
class Labels:
    """``names`` has each class id's name. Merged ids share one, and a deleted id has None."""

    names: tuple[str | None, ...]
    answers: dict[int, Answer]

    def __getitem__(self, at: int) -> Answer:
        return self.answers.get(at, _NO_ANSWER)

    def named(self, ids: Ids) -> tuple[str, ...]:
        """The present names of these classes, each once."""
        return tuple(dict.fromkeys(name for id in ids if (name := self.names[id]) is not None))

    def classes(self) -> dict[str, int]:
        """Each class's name and its lowest id, oldest first."""
        ids: dict[str, int] = {}
        for id, name in enumerate(self.names):
            if name is not None:
                ids.setdefault(name, id)
        return ids

    def given(self) -> dict[int, tuple[str, ...]]:
        """The labels of each text that has any, by rising position."""
        labelled = (at for at in sorted(self.answers) if self.answers[at].classes)
        return {at: self.named(self.answers[at].classes) for at in labelled}

    def sample(self, n_reserved: int) -> dict[int, tuple[str, ...]]:
        """The random sample: the reserved texts up to the first that was never judged alone.

        Labels past that gap are there because someone chose those texts, which is not random.
        """
        sample = {}
        for at in range(n_reserved):
            if (first := self[at].first) is None:
                break
            if first:
                sample[at] = self.named(first)
        return sample


@dataclass(frozen=True)
class Step:
    """An event, and what it replaced."""

    event: Event
    names: tuple[str | None, ...]
    answers: dict[int, Answer]


class Answers(Labels):
    """Labels that events change. Any event can be played, whatever the file holds by now.

    Attributes
    ----------
    tally : Counter
        How many texts have each answer, so that counting takes no pass over the texts.
    pending : bytearray
        1 for each text that is still to be shown. A reserved text is, until it is judged alone.
    """

    def __init__(self, corpus: Corpus) -> None:
        super().__init__(tuple(sorted({name for row in corpus.row_labels for name in row})), {})
        self._corpus = corpus
        self._file_ids = {name: id for id, name in enumerate(self.names)}
        self.tally = Counter({_NO_ANSWER: len(corpus)})
        self.pending = bytearray([1]) * len(corpus)
        self.history: list[Step] = []
        for at, names in corpus.file_labels().items():
            ids = tuple(self._file_ids[name] for name in names)
            self._set(at, Answer(ids, "file", ids))

    def snapshot(self) -> Labels:
        """A copy for another thread to read."""
        return Labels(self.names, self.answers.copy())

    def by_row(self) -> list[tuple[tuple[str, ...], str]]:
        """Each row's labels and their origin. It keeps its own until its text is labelled here."""
        rows = []
        for at, own in zip(self._corpus.positions, self._corpus.row_labels, strict=True):
            ids, origin, _ = _NO_ANSWER if at is None else self[at]
            if own and (at is None or origin == "file"):
                ids, origin = tuple(self._file_ids[name] for name in own), "file"
            names = self.named(ids)
            rows.append((names, origin if names else ""))
        return rows

    def play(self, event: Event) -> None:
        if event.action == "undo":
            if self.history:
                step = self.history.pop()
                # An id is never used again, since a model may still know it.
                self.names = step.names + (None,) * (len(self.names) - len(step.names))
                for at, answer in step.answers.items():
                    self._set(at, answer)
        elif event.action != "open":
            names = self.names
            changes = self._changes(event)
            self.history.append(Step(event, names, {at: self[at] for at in changes}))
            for at, answer in changes.items():
                self._set(at, answer)

    def _changes(self, event: Event) -> dict[int, Answer]:
        """Bring ``names`` up to date, and give the new answers."""
        if event.action == "rename":
            old, new = event.labels
            ids = self.classes()
            others = {name_key(name): name for name in ids if name != old}
            new = others.get(name_key(new), new)
            self.names = tuple(new if name == old else name for name in self.names)
            return {}
        if event.action == "delete":
            self.names = tuple(None if name in event.labels else name for name in self.names)
            kept = ((at, self._without_deleted(answer)) for at, answer in self.answers.items())
            return {at: answer for at, answer in kept if answer != self[at]}
        classes = self._ids(event.labels)
        found = (at for at in map(self._corpus.find, event.texts) if at is not None)
        return {at: _answered(self[at], event.action, classes) for at in found}

    def _ids(self, names: tuple[str, ...]) -> Ids:
        """The ids of these classes, which are made if they are new."""
        ids = self.classes()
        if not all(name in ids for name in names):
            by_key = {name_key(name): id for name, id in ids.items()}
            for name in names:
                ids[name] = by_key.setdefault(name_key(name), len(self.names))
                if ids[name] == len(self.names):
                    self.names += (name,)
        return tuple(dict.fromkeys(ids[name] for name in names))

    def _without_deleted(self, answer: Answer) -> Answer:
        classes = tuple(id for id in answer.classes if self.names[id] is not None)
        first = tuple(id for id in answer.first or () if self.names[id] is not None)
        if answer.classes and not classes:
            return _NO_ANSWER
        return Answer(classes, answer.origin, first or None if answer.first else answer.first)

    def _set(self, at: int, answer: Answer) -> None:
        self.tally[self[at]] -= 1
        self.tally[answer] += 1
        self.answers[at] = answer
        reserved = at < self._corpus.n_reserved
        self.pending[at] = answer.first is None and (reserved or not answer.classes)


def _answered(before: Answer, action: str, classes: Ids) -> Answer:
    if action == "skip":
        return before._replace(first=())
    if action == "ask" or (action == "bulk" and before.first):
        return Answer(classes, action, classes)
    return Answer(classes, action, before.first)
