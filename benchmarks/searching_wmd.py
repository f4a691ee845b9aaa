"""The index beside exact Word Mover's Distance, on Banking77.

python -m benchmarks.searching_wmd [accuracy] [speed]
"""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
import ot
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from sklearn.preprocessing import normalize

from benchmarks.common import glove, print_table, seconds
from benchmarks.searching_peers import Engine, ours, word_counter
from benchmarks.searching_sets import banking77

_ROUNDING = 1e-9


def wmd(texts: list[str], *, prune: bool = True, stop_words: bool = True) -> Engine:
    """The nearest text alone, with unit GloVe vectors. Pruning by relaxed WMD keeps it exact."""
    vectors = glove()
    count, table = word_counter(vectors.words), normalize(vectors.matrix)
    kept = [w.isalnum() and (stop_words or w not in ENGLISH_STOP_WORDS) for w in vectors.words]
    kept = np.flatnonzero(kept)

    def shares(some: list[str]):
        return normalize(count(some)[:, kept].astype(np.float64), "l1")

    held = shares(texts)
    ids, used = np.flatnonzero(np.diff(held.indptr)), np.unique(held.indices)
    held, held_vectors = held[ids][:, used], table[kept[used]]

    def nearest(query) -> list[int]:
        if query.nnz == 0:
            return []
        cosines = held_vectors @ table[kept[query.indices]].T
        costs = np.sqrt(np.maximum(2 - 2 * cosines, 0), dtype=np.float64)
        bounds = np.zeros(len(ids))
        if prune:
            outward = np.minimum.reduceat(costs[held.indices], held.indptr[:-1]) @ query.data
            bounds = np.maximum(outward, held @ costs.min(axis=1))
        best = np.inf, 0
        for text in np.argsort(bounds).tolist():
            if bounds[text] > best[0] + _ROUNDING:
                break
            own = slice(held.indptr[text], held.indptr[text + 1])
            between = costs[held.indices[own]]
            plan = ot.emd(
                held.data[own], query.data, between, check_marginals=False, center_dual=False
            )
            best = min(best, (np.vdot(plan, between), text))
        return [ids[best[1]]]

    return lambda queries: [nearest(query) for query in shares(queries)]


def accuracy() -> None:
    task = banking77()
    task = replace(task, queries=task.queries[::3], relevant=task.relevant[::3])
    makers = {
        "`Index`": ours,
        '`score="euclidean"`': partial(ours, score="euclidean"),
        "WMD": wmd,
        "WMD without stop words": partial(wmd, stop_words=False),
    }
    marks = ((name, task.mark(make(task.texts)(task.queries))) for name, make in makers.items())
    header = ["", f"Right intent, of {len(task.queries):,}"]
    print_table(header, ((name, f"{mark:.1f}") for name, mark in marks))


def speed() -> None:
    """All on one thread. WMD is timed on an even sample of the queries."""
    task = banking77()
    few, more = task.queries[::400], task.queries[::30]
    jobs = {
        "`Index`": (ours(task.texts, n_jobs=1, k=1), task.queries),
        "WMD, every pair": (wmd(task.texts, prune=False), few),
        "WMD, pruned": (wmd(task.texts), more),
    }
    times = seconds(*(partial(*job) for job in jobs.values()), rounds=2)
    each = [time / len(queries) for time, (_, queries) in zip(times, jobs.values(), strict=True)]
    rows = zip(jobs, each, strict=True)
    print_table(
        ["", "Milliseconds a query", "Times the index's"],
        ([name, f"{1000 * time:,.3f}", f"{time / each[0]:,.0f}"] for name, time in rows),
    )


if __name__ == "__main__":
    from threadpoolctl import threadpool_limits

    parts = {part.__name__: part for part in (accuracy, speed)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
