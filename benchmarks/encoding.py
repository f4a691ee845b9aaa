"""The lifted encoder beside scikit-learn's way to the same rows, and the cost of loading codes.

python -m benchmarks.encoding
"""

import time

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

import sparselift as sl
from benchmarks.common import apart, glove, peak_megabytes, print_table, seconds, sentences


def load_bundled() -> float:
    sl.Codes, sl.load  # noqa: B018 (Imports are not timed.)
    start = time.perf_counter()
    sl.load("en-1")
    return time.perf_counter() - start


def lift() -> tuple[sl.Codes, float, float]:
    vectors, made = glove(), []
    (took,) = seconds(lambda: made.append(sl.lift(vectors)), rounds=2)
    return made[-1], took, peak_megabytes()


if __name__ == "__main__":
    print(f"The bundled codes load in {apart(load_bundled):.2f} s.")
    codes, took, peak = apart(lift)
    print(f"lift takes {took:.1f} s and {peak:,.0f} MB, for an error of {codes.error:.4f}.")
    texts = [text for text, _ in sentences("rt-polarity.all")] * 10
    counter = CountVectorizer(vocabulary=codes.words, token_pattern=r"\w+", dtype=np.float32)
    jobs = {
        "`LiftEncoder`": lambda: sl.LiftEncoder(codes, weighted=False).transform(texts),
        "The same, on one thread": lambda: sl.LiftEncoder(
            codes, weighted=False, n_jobs=1
        ).transform(texts),
        "`CountVectorizer` and a sparse product": lambda: counter.transform(texts) @ codes.binary,
    }
    times = zip(jobs, seconds(*jobs.values()), strict=True)
    print_table(["", "Texts a second"], ([name, f"{len(texts) / t:,.0f}"] for name, t in times))
