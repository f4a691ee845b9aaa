"""All the slow work of a sitting, in the background. The page reads whatever is ready."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING

import sparselift as sl
from sparselift._web.label.answers import Labels
from sparselift._web.label.corpus import Corpus
from sparselift._web.label.estimate import Estimate, Examples, estimate
from sparselift._web.label.guesses import Guesser
from sparselift._web.label.job import Job

if TYPE_CHECKING:
    from sparselift._codes.bundled import CodesSource

_BATCH, _RUNNING_OUT = 20, 6
_AHEAD = 6
_FEWEST_TO_GROUP = 16


def fit(examples: Examples, codes: "CodesSource", n_jobs: int) -> "sl.Classifier | None":
    """A model, if there are two classes. It is multi-label if any text has several labels."""
    if len({label for _, labels in examples for label in labels}) < 2:
        return None
    several = any(len(labels) > 1 for _, labels in examples)
    y = [labels if several else labels[0] for _, labels in examples]
    return sl.Classifier(codes, n_jobs=n_jobs).fit([text for text, _ in examples], y)


def _unasked(labels: Labels, positions: Iterable[int], most: int | None = None) -> list[int]:
    found = (at for at in positions if labels[at].first is None and not labels[at].classes)
    return list(islice(found, most))


@dataclass(frozen=True)
class Grouping:
    """Topics, numbered from ``first_id`` so that no id is ever that of an earlier topic."""

    found: "sl.Topics"
    first_id: int


class Learner:
    """Each attribute is replaced whole when its job ends, so reading one takes no lock.

    ``snapshot`` gives the labels as they are now, and ``queue`` the positions to ask about next.
    """

    def __init__(
        self, corpus: Corpus, snapshot: Callable[[], Labels], codes: "CodesSource", n_jobs: int
    ) -> None:
        self.guesser: Guesser | None = None
        self.queue: list[int] = []
        self.estimate: Estimate | None = None
        self.index: sl.Index | None = None
        self.grouping: Grouping | None = None
        self._corpus, self._snapshot, self._codes, self._n_jobs = corpus, snapshot, codes, n_jobs
        self._pool: sl.Pool | None = None
        self._trained_on: object = None
        self._measured_on: object = None
        self._n_labelled_at_pick = 0
        self._n_topics = 1 if len(corpus) < _FEWEST_TO_GROUP else None
        # Loaded here, because threads that import at once can meet half-made modules.
        _ = sl.Classifier, sl.Index, sl.Topics, sl.suggest
        self._jobs = {
            "Finding topics": Job(self._explore),
            "Training": Job(self._train),
            "Choosing texts": Job(self._pick),
            "Measuring": Job(self._measure, rest=3),
        }
        for job in self._jobs.values():
            job.request()

    @property
    def activities(self) -> list[str]:
        """The jobs that have work to do."""
        return [name for name, job in self._jobs.items() if job.busy]

    @property
    def problems(self) -> list[str]:
        return [f"{name} failed: {job.problem}" for name, job in self._jobs.items() if job.problem]

    def update(self) -> None:
        """Note that the labels have changed."""
        for name in ("Training", "Choosing texts", "Measuring"):
            self._jobs[name].request()

    def regroup(self, n_topics: int) -> None:
        """Find so many topics in place of the present ones."""
        self._n_topics = n_topics
        self._jobs["Finding topics"].request()

    def wait(self, *names: str) -> None:
        """Return once these jobs, or else all, are up to date."""
        for name in names or self._jobs:
            self._jobs[name].wait()

    def stop(self) -> None:
        for job in self._jobs.values():
            job.stop()

    def _explore(self) -> None:
        if self._pool is None:
            index = sl.Index(self._codes, n_jobs=self._n_jobs)
            index.add(self._corpus.texts)
            index.search(["warm up"], explain=True)  # So that no request waits for the compiler.
            self.index = index
            self._pool = sl.Pool(self._corpus.texts, codes=self._codes, n_jobs=self._n_jobs)
            self._jobs["Choosing texts"].request()
        found = sl.Topics(n_topics=self._n_topics, n_jobs=self._n_jobs).fit(self._pool)
        last = self.grouping
        self.grouping = Grouping(found, last.first_id + len(last.found.topics_) if last else 0)

    def _pick(self) -> None:
        """Choose a new batch when the last runs out, or when many labels have come at once."""
        labels, queue = self._snapshot(), self.queue
        n_labelled = sum(bool(answer.classes) for answer in labels.answers.values())
        is_stale = abs(n_labelled - self._n_labelled_at_pick) >= 2 * _BATCH
        if self._pool is not None and (is_stale or len(_unasked(labels, queue)) <= _RUNNING_OUT):
            known: list[tuple[str, ...] | None] = [None] * len(self._corpus)
            # Picks would avoid the checks' neighbours, and the tested model would then fail there.
            for at, names in self._apart_from_checks(labels).items():
                known[at] = names
            skipped = (at for at, answer in labels.answers.items() if answer.first == ())
            barred = [*range(self._corpus.n_reserved), *skipped]
            queue = sl.suggest(self._pool, known, n=_BATCH, exclude=barred)
            self._n_labelled_at_pick = n_labelled
        if guesser := self.guesser:
            guesser.prepare(self._upcoming(queue))
        self.queue = queue

    def _upcoming(self, queue: list[int]) -> list[int]:
        """The texts that may be shown soon: suggested, random, or next in line if none is left."""
        labels, n_reserved = self._snapshot(), self._corpus.n_reserved
        checks = (at for at in range(n_reserved) if labels[at].first is None)
        others = _unasked(labels, chain(queue, range(n_reserved, len(self._corpus))), _AHEAD)
        return [*others, *islice(checks, _AHEAD // 2)]

    def _train(self) -> None:
        labels = self._snapshot()
        given, ids = labels.given(), labels.classes()
        if (given, ids) == self._trained_on:
            return
        # Until a class has a text, its name stands in for one.
        used = {name for names in given.values() for name in names}
        named = [(name.replace("_", " "), (name,)) for name in ids if name not in used]
        model = fit(self._examples(given) + named, self._codes, self._n_jobs)
        guesser = None
        if model is not None:
            positions = list(given)
            disputes = {
                positions[suspect.position]: (ids[suspect.predicted], suspect.confidence)
                for suspect in (model.assessment_.suspects if model.assessment_ else ())
                if suspect.position < len(positions)
            }
            guesser = Guesser(model, ids, self._corpus.texts, disputes)
            guesser.prepare(self._upcoming(self.queue))
        self.guesser, self._trained_on = guesser, (given, ids)

    def _measure(self) -> None:
        labels = self._snapshot()
        sample, training = labels.sample(self._corpus.n_reserved), self._apart_from_checks(labels)
        if (training, sample) != self._measured_on:
            fit_one = partial(fit, codes=self._codes, n_jobs=1)
            self.estimate = estimate(fit_one, self._examples(training), self._examples(sample))
            self._measured_on = training, sample

    def _apart_from_checks(self, labels: Labels) -> dict[int, tuple[str, ...]]:
        sample = labels.sample(self._corpus.n_reserved)
        return {at: names for at, names in labels.given().items() if at not in sample}

    def _examples(self, labels: dict[int, tuple[str, ...]]) -> Examples:
        return [(self._corpus.texts[at], names) for at, names in labels.items()]
