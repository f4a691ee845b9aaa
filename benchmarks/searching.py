"""The index beside BM25 and dense brute force, on the test splits.

python -m benchmarks.searching [accuracy] [speed] [neural] [defaults]
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np

import sparselift as sl
from benchmarks.common import print_table, seconds
from benchmarks.searching_peers import Engine, bm25s, dense_mean, minilm, ours
from benchmarks.searching_sets import test_sets, validation_sets

Makers = dict[str, Callable[[list[str]], Engine]]

SINGLE_QUERIES = 200
SHARES = [0, 0.3, 0.65, 1]


def accuracy() -> None:
    scores = ["bm25", "concepts", "cosine", "inner", "euclidean"]
    alone = {f'`score="{score}"`': partial(ours, score=score) for score in scores}
    _mark({"`Index`": ours, **alone, "bm25s": bm25s, "Dense mean": dense_mean})


def neural() -> None:
    _mark({"all-MiniLM-L6-v2": minilm})


def _mark(makers: Makers) -> None:
    tasks = test_sets()
    rows = (
        [name, *(f"{task.mark(make(task.texts)(task.queries)):.1f}" for task in tasks)]
        for name, make in makers.items()
    )
    print_table(["", *(task.name for task in tasks)], rows)


def speed() -> None:
    """Queries a second, from strings to the best ten ids."""
    makers: Makers = {
        "`Index`": ours,
        "`Index`, one thread": partial(ours, n_jobs=1),
        "bm25s": bm25s,
        "bm25s, numba, two threads": partial(bm25s, backend="numba", n_threads=2),
        "Dense mean": dense_mean,
    }
    tasks, columns = test_sets(), []
    for task in tasks:
        engines = [make(task.texts) for make in makers.values()]
        times = seconds(*(partial(engine, task.queries) for engine in engines))
        columns.append([f"{len(task.queries) / time:,.0f}" for time in times])
        if task is tasks[0]:
            queries = task.queries[:: len(task.queries) // SINGLE_QUERIES]
            times = seconds(*(lambda e=e, qs=queries: [e([q]) for q in qs] for e in engines))
            singly = [f"{len(queries) / time:,.0f}" for time in times]
    header = ["", *(task.name for task in tasks), f"{tasks[0].name}, one at a time"]
    print_table(header, zip(makers, *columns, singly, strict=True))


def defaults() -> None:
    """The default beside fixed shares of the concepts, on the validation sets."""

    def rows():
        for task in validation_sets():
            index = sl.Index()
            index.add(task.texts)
            found = (index.search(task.queries, concept_share=share) for share in [*SHARES, None])
            marks = [task.mark([[hit.id for hit in hits] for hits in each]) for each in found]
            marks.append(task.mark(bm25s(task.texts)(task.queries)))
            yield [task.name, f"{index.concept_share:.2f}", *np.char.mod("%.1f", marks)]

    print_table(["", "Its share", *map(str, SHARES), "Default", "bm25s"], rows())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, neural, defaults)}
    for name in sys.argv[1:] or parts:
        parts[name]()
