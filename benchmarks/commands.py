"""Time and peak memory of whole commands, as inputs grow: the figures of docs/limits.md.

python -m benchmarks.commands
"""

import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.common import apart, print_table, split


def _run(arguments: list[str]) -> tuple[float, float]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, "-m", "sparselift", *arguments], **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"sparselift {' '.join(arguments)} failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 1e3


def row(title: str, *arguments: object, rounds: int = 1) -> list[str]:
    took, peak = min(apart(_run, list(map(str, arguments))) for _ in range(rounds))
    return [title, f"{took:.2f}", f"{peak:,.0f}"]


def write(path: Path, rows: Iterable[Sequence[str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        writer.writerows(rows)
    return path


def mixed(name: str, count: int) -> Iterator[tuple[str, str]]:
    """Halves of two real texts of one class, so that few are alike."""
    rows, by_class = split(name, "train"), {}
    for text, label in rows:
        by_class.setdefault(label, []).append(text.split())
    rng = np.random.default_rng(0)
    for text, label in islice(cycle(rows), count):
        start, end = text.split(), by_class[label][rng.integers(len(by_class[label]))]
        yield " ".join(start[: len(start) // 2] + end[len(end) // 2 :]), label


def many_classes(n_classes: int) -> Iterator[tuple[str, str]]:
    """Two texts a class: a real sentence, and the same without a third of its words."""
    rng = np.random.default_rng(0)
    for label, (text, _) in enumerate(split("clinc150", "train")[::5][:n_classes]):
        yield text, f"c{label}"
        yield " ".join(["please", *(w for w in text.split() if rng.random() > 1 / 3)]), f"c{label}"


def rows(folder: Path) -> Iterator[list[str]]:
    model, npz, index = folder / "x.model", folder / "x.npz", folder / "x.index"
    yield row("`--help`", "--help", rounds=5)
    for n_classes in (1000, 3000):
        title = f"`train`, {2 * n_classes:,} texts of {n_classes:,} classes"
        yield row(title, "train", write(folder / "x.csv", many_classes(n_classes)), "-o", model)
    for name, n_classes in (("mr", 2), ("banking77", 77)):
        for count in (20_000, 200_000):
            file = write(folder / "x.csv", mixed(name, count))
            yield row(
                f"`train`, {count:,} texts of {n_classes} classes", "train", file, "-o", model
            )
    for count in (1, 100_000, 1_000_000):
        file = write(folder / "x.csv", mixed("banking77", count))
        title, rounds = (f"{count:,} rows", 1) if count > 1 else ("one row", 5)
        yield row(f"`predict`, {title}", "predict", model, file, rounds=rounds)
    for size in (5, 50):
        text = " ".join(text for text, _ in mixed("mr", size * 10_000))[: size * 10**6]
        file = write(folder / "x.csv", [(text, "a")])
        yield row(f"`predict`, one text of {size} MB", "predict", model, file)
        yield row("The same with `--explain`", "predict", model, file, "--explain")
        yield row(f"`encode`, one text of {size} MB", "encode", file, "-o", npz)
        yield row(f"`index create`, one text of {size} MB", "index", "create", file, "-o", index)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print_table(["Command", "Seconds", "Peak, MB"], rows(Path(temporary)))
