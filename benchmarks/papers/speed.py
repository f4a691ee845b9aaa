"""The lifting paper's running times: CUSTREV, nine tenths to train and a tenth to query."""

import time
from functools import partial

import numpy as np
from sklearn.svm import SVC

from benchmarks.common import print_table
from benchmarks.papers.lifting import METHODS
from benchmarks.papers.metrics import Euclidean
from benchmarks.papers.study import Study
from benchmarks.papers.texts import Texts

AS_ARRAY = ", as an array"
# Weights change no time, so lifting's second row is for its other layout.
TIMED = [*(method for method in METHODS if method != "lift"), f"lift-binary{AS_ARRAY}"]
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
    rows = texts.rows(method.removesuffix(AS_ARRAY), train)
    rows = rows.toarray() if method.endswith(AS_ARRAY) else rows
    times = [cpu_seconds(partial(Euclidean(rows).closest, test, train, 1), rounds=3)]
    if method == "concat":  # libSVM takes minutes over 15,000 columns.
        return [*times, None, None, None]
    for kernel in KERNELS:
        svm = SVC(kernel=kernel, gamma="auto")
        times.append(cpu_seconds(partial(svm.fit, rows[train], texts.labels[train])))
    return times


def measure_pruned(texts: Texts) -> float:
    """Seconds for WMD queries that skip the texts which a lower bound rules out."""
    train, test = texts.splits[0]
    return cpu_seconds(partial(texts.movers().closest, test, train, 1))


def measure_wmd(texts: Texts) -> list[float | None]:
    """Seconds for WMD queries against every text, and to train on an RBF kernel of WMD."""
    train, test = texts.splits[0]
    movers = texts.movers()

    def fit() -> None:
        squares = movers.distances(train, train)
        SVC(kernel="precomputed").fit(np.exp(-squares / squares.mean()), texts.labels[train])

    return [cpu_seconds(partial(movers.distances, test, train)), None, None, cpu_seconds(fit)]


def report(study: Study) -> None:
    for most in dict.fromkeys([study.size.wmd_rows, study.size.neighbour_rows]):
        texts = Texts(study, "CUSTREV", most)
        train, test = texts.splits[0]
        print(f"\n## CPU seconds on CUSTREV: {len(test)} queries, {len(train):,} training texts")
        times = {m: study.result(("speed", m, most), measure, texts, m) for m in TIMED}
        pruned = study.result(("speed", "pruned", most), measure_pruned, texts)
        times["wmd, pruned"] = [pruned, None, None, None]
        if most == study.size.wmd_rows:
            times["wmd, every pair"] = study.result(("speed", "wmd", most), measure_wmd, texts)
        rows = [
            [method, *("" if t is None else f"{t:.2g}" for t in row)]
            for method, row in times.items()
        ]
        print_table(["Method", "Neighbours", *(f"SVM, {kernel}" for kernel in KERNELS)], rows)
