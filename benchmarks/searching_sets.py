"""Search tasks, and how answers are marked."""

import inspect
import re
import tarfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module

import numpy as np

from benchmarks.common import ENGLISH, data, lines, split

_GAINS = 1 / np.log2(np.arange(2, 12))
_SCIPY = ["linalg", "signal", "stats", "special", "optimize", "interpolate", "sparse.linalg"]


@dataclass(frozen=True)
class Collection:
    name: str
    texts: list[str]
    queries: list[str]
    relevant: list[set[int]]
    depth: int
    """1 marks the first hit alone; 10 gives nDCG@10."""

    def mark(self, found: Sequence[Sequence[int]]) -> float:
        """The mean over the queries, in percent."""
        gains = _GAINS[: self.depth]
        marks = [
            sum(gain for gain, text in zip(gains, hits, strict=False) if text in good)
            / gains[: len(good)].sum()
            for hits, good in zip(found, self.relevant, strict=True)
        ]
        return 100 * float(np.mean(marks))


def labelled(
    name: str, held: Sequence[Sequence[str]], asked: Sequence[Sequence[str]]
) -> Collection:
    """A hit is right if it has the query's label."""
    with_label = defaultdict(set)
    for at, row in enumerate(held):
        with_label[row[1]].add(at)
    texts, queries = ([row[0] for row in rows] for rows in (held, asked))
    return Collection(name, texts, queries, [with_label[row[1]] for row in asked], 1)


def paired(name: str, pairs: Sequence[tuple[str, str]]) -> Collection:
    """The first text of a pair must find the second."""
    places, wanted = {}, defaultdict(set)
    for query, text in pairs:
        query = re.sub('["“”„]', " ", query)  # A sentence's quotation marks ask for no phrase.
        wanted[query].add(places.setdefault(text, len(places)))
    return Collection(name, list(places), list(wanted), list(wanted.values()), 10)


def _cranfield_parts(name: str, part: str) -> list[str]:
    records = re.split(r"^\.I ", data(f"cranfield/{name}").read_text(), flags=re.M)[1:]
    found = (re.search(rf"^\.{part}[ \t]*$(.*?)(?=^\.A$|\Z)", r, re.M | re.S) for r in records)
    return [match[1].strip() for match in found]


def cranfield() -> Collection:
    relevant = defaultdict(set)
    for query, text, grade in (map(int, line.split()) for line in lines("cranfield/cranqrel")):
        if grade > 0:
            relevant[query - 1].add(text - 1)
    texts, queries = _cranfield_parts("cran.all.1400", "W"), _cranfield_parts("cran.qry", "W")
    return Collection("Cranfield", texts, queries, [relevant[q] for q in range(len(queries))], 10)


def banking77() -> Collection:
    return labelled("Banking77", split("banking77", "train"), split("banking77", "test"))


def test_sets() -> list[Collection]:
    return [
        banking77(),
        labelled("CLINC150", split("clinc150", "train"), split("clinc150", "test")),
        cranfield(),
    ]


def validation_sets() -> Iterator[Collection]:
    """Tasks that share no query with ``test_sets``."""
    banking, clinc = _fifth(split("banking77", "train")), split("clinc150", "train")
    yield labelled("Banking77, training split", *banking)
    yield labelled("Banking77, 3 texts an intent", _few(banking[0], 3), banking[1])
    yield labelled("CLINC150, validation split", clinc, split("clinc150", "val"))
    yield labelled("CLINC150, 3 texts an intent", _few(clinc, 3), split("clinc150", "val"))
    yield labelled("TREC question types", *_fifth(split("trec", "train")))
    yield labelled("Emotions of tweets", *_fifth(split("emotion", "train")))
    rows = [line.split("\t") for line in lines("pairs/msr_paraphrase_train.txt")[1:]]
    yield paired("News paraphrases (MRPC)", [(r[3], r[4]) for r in rows if r[0] == "1"])
    yield paired("A sentence finds its film review", _reviews())
    yield paired("A title finds its Cranfield abstract", _titles())
    yield paired("A summary finds its SciPy docstring", _docstrings())


def _fifth(rows: Sequence[Sequence[str]]) -> tuple[list[Sequence[str]], Sequence[Sequence[str]]]:
    return [row for at, row in enumerate(rows) if at % 5], rows[::5]


def _few(rows: Sequence[Sequence[str]], count: int) -> list[Sequence[str]]:
    by_label = defaultdict(list)
    for at in np.random.default_rng(0).permutation(len(rows)):
        by_label[rows[at][1]].append(rows[at])
    return [row for own in by_label.values() for row in own[:count]]


def _reviews() -> list[tuple[str, str]]:
    """The middle sentence of each review, and the rest of it."""
    with tarfile.open(data("polarity_v2/review_polarity.tar.gz")) as archive:
        files = [archive.extractfile(member) for member in archive if member.name.endswith(".txt")]
        reviews = [file.read().decode("latin1").splitlines() for file in files]
    return [(review.pop(len(review) // 2), " ".join(review)) for review in reviews]


def _titles() -> list[tuple[str, str]]:
    """An abstract starts with its title, which is taken out."""
    titles, abstracts = (_cranfield_parts("cran.all.1400", part) for part in "TW")
    pairs = zip(titles, abstracts, strict=True)
    return [
        (title, text[len(title) :]) for title, text in pairs if title and text.startswith(title)
    ]


def _docstrings() -> list[tuple[str, str]]:
    modules = [import_module(f"scipy.{name}") for name in _SCIPY]
    docs = [inspect.getdoc(getattr(m, name)) or "" for m in modules for name in sorted(m.__all__)]
    parts = [doc.partition("\nExamples\n")[0].partition("\n\n") for doc in docs]
    return [(summary, rest) for summary, _, rest in parts if "(" not in summary and len(rest) > 200]


def short_texts(count: int, seed: int) -> list[str]:
    """Half of one real sentence and half of another from the same set, so that few are alike."""
    rng, texts = np.random.default_rng(seed), []
    for name in ENGLISH:
        sentences = [row[0].split() for row in split(name, "train")]
        for a, b in rng.integers(len(sentences), size=(count // len(ENGLISH) + 1, 2)).tolist():
            start, end = sentences[a], sentences[b]
            texts.append(" ".join(start[: len(start) // 2] + end[len(end) // 2 :]))
    return [texts[at] for at in rng.permutation(len(texts))[:count]]
