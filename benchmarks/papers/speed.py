"""The lifting paper's running times: CUSTREV, nine tenths to train and a tenth to query."""

import time
from functools import partial

import numpy as np
from sklearn.svm import SVC

from benchmarks.common import print_table
from benchmarks.papers.lifting import METHODS
from benchmarks.papers.study import Study
from benchmarks.papers.texts import Texts
from sparselift._evaluate.spaces import Euclidean

KERNELS = ["linear", "poly", "rbf"]


def cpu_seconds(job, rounds: int = 1) -> float:
    best = np.inf
    for _ in range(rounds):
        start = time.process_time()
        job()
        best = min(best, time.process_time() - start)
    return best


def measure(texts: Texts, method: str) -> list[float | None]:
    """Seconds to find every query's neighbour, and to train libSVM with each kernel."""
    train, test = texts.splits[0]
    rows = texts.rows(method, train)
    times = [cpu_seconds(partial(Euclidean(rows).closest, test, train, 1), rounds=3)]
    if method == "concat":  # libSVM takes minutes over 15,000 columns.
        return [*times, None, None, None]
    for kernel in KERNELS:
        svm = SVC(kernel=kernel, gamma="auto")
        times.append(cpu_seconds(partial(svm.fit, rows[train], texts.labels[train])))
    return times


def measure_wmd(texts: Texts) -> list[float]:
    """Seconds for queries against every text, for pruned queries, and to train on a WMD kernel."""
    train, test = texts.splits[0]

    def fit() -> None:
        squares = texts.movers().distances(train, train)
        SVC(kernel="precomputed").fit(np.exp(-squares / squares.mean()), texts.labels[train])

    return [
        cpu_seconds(lambda: texts.movers().distances(test, train).argmin(axis=1)),
        cpu_seconds(lambda: texts.movers().closest(test, train, 1)),
        cpu_seconds(fit),
    ]


def report(study: Study) -> None:
    most = study.size.speed_rows
    texts = Texts(study, "CUSTREV", most)
    train, test = texts.splits[0]
    print(f"\n## CPU seconds on CUSTREV: {len(test)} queries, {len(train):,} training texts")
    times = {m: study.result(("speed", m, most), measure, texts, m) for m in METHODS}
    every, pruned, kernel = study.result(("speed", "wmd", most), measure_wmd, texts)
    times |= {"wmd, every pair": [every, None, None, kernel], "wmd, pruned": [pruned, *[None] * 3]}
    rows = [[m, *("" if t is None else f"{t:.3g}" for t in row)] for m, row in times.items()]
    print_table(["Method", "Neighbours", *(f"SVM, {kernel}" for kernel in KERNELS)], rows)
