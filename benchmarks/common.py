"""Data sets, timers and tables shared by the benchmarks."""

import csv
import json
import multiprocessing
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import sparselift as sl

FIGURES = Path(__file__).parent.parent / "docs/figures"
ENGLISH = ["cr", "mr", "subj", "mpqa", "trec", "sst2", "emotion", "banking77", "clinc150"]
INTENTS = ["banking77", "clinc150", "hwu64"]
CHATBOTS = ["curekart", "sofmattress"]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_UNSPLIT = {"cr": "custrev", "mr": "rt-polarity", "subj": "subj", "mpqa": "mpqa"}


def data(name: str = "") -> Path:
    """A path in the folder of public data sets."""
    if not os.environ.get("SPARSELIFT_DATA"):
        raise SystemExit("Set SPARSELIFT_DATA to the folder that docs/benchmarks.md describes.")
    return Path(os.environ["SPARSELIFT_DATA"]) / name


def lines(name: str, encoding: str = "utf-8") -> list[str]:
    return data(name).read_bytes().decode(encoding).rstrip("\n").split("\n")


def csv_rows(name: str, delimiter: str = ",") -> list[list[str]]:
    """The rows below the header."""
    with data(name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))[1:]


def glove() -> sl.Vectors:
    """The 50,000 most frequent words of en_core_web_lg."""
    return sl.Vectors(lines("glove/words.txt"), np.load(data("glove/vectors.npy")))


def sentences(name: str) -> list[tuple[str, str]]:
    """(text, label) for each line of a file in ``sentences/``."""
    parts = (line.partition(" ") for line in lines(f"sentences/{name}", "latin1"))
    return [(text, label) for label, _, text in parts]


@dataclass(frozen=True)
class Task:
    texts: list[str]
    labels: np.ndarray
    test_texts: list[str]
    test_labels: np.ndarray


def split(name: str, part: str) -> Sequence[Sequence[str]]:
    """Rows that start with a text and its label. A set with no test split holds out a quarter."""
    if name in _UNSPLIT:
        rows = sentences(f"{_UNSPLIT[name]}.all")
        return [row for i, row in enumerate(rows) if (i % 4 == 3) == (part == "test")]
    if name == "trec":
        return sentences(f"TREC.{part}.all")
    if name == "sst2":
        return sentences(f"stsa.binary.{part}")
    if name == "hwu64" or part in ("train_5", "train_10"):  # Published: so many texts a class.
        return csv_rows(f"few_shot/{name}_{part}.csv")
    if name in CHATBOTS:
        return csv_rows(f"hint3/{name}_{part}.csv")
    if name == "clinc150":
        return json.loads(data("clinc150/data_full.json").read_bytes())[part]
    if name == "banking77":
        return csv_rows(f"banking77/{part}.csv")
    if name == "germeval":
        file_name = f"germeval2018_de/germeval2018.{'training' if part == 'train' else part}.txt"
        return [line.split("\t") for line in lines(file_name)]
    columns = (lines(f"tweeteval_{name}/{part}_{column}.txt") for column in ("text", "labels"))
    return list(zip(*columns, strict=True))


def task(name: str, training: str = "train") -> Task:
    train, test = split(name, training), split(name, "test")
    return Task(
        [row[0] for row in train],
        np.array([row[1] for row in train]),
        [row[0] for row in test],
        np.array([row[1] for row in test]),
    )


@cache
def _minilm() -> tuple[Any, dict[str, np.ndarray]]:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(MINILM), {}


def minilm_vectors(texts: list[str]) -> np.ndarray:
    """MiniLM's unit vectors. It reads each text only once, so this is not for timing."""
    model, known = _minilm()
    if new := [text for text in dict.fromkeys(texts) if text not in known]:
        known.update(zip(new, model.encode(new), strict=True))
    return np.array([known[text] for text in texts])


def seconds(*jobs: Callable[[], object], rounds: int = 3) -> list[float]:
    """The best wall time of each job. They take turns, so that they share the machine's noise."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for i, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[i] = min(best[i], time.perf_counter() - start)
    return best


def peak_megabytes() -> float:
    """The most memory that this process has held."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def apart(job: Callable[..., Any], *arguments: object) -> Any:
    """Run a job in a fresh process. A spawned one would inherit this one's peak of memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(job, *arguments).result()


def save_figure(figure: Any, name: str) -> None:
    from matplotlib import rc_context

    FIGURES.mkdir(parents=True, exist_ok=True)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(FIGURES / f"{name}.svg", metadata={"Date": None})


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is known."""
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
