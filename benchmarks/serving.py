"""Latency and throughput over loopback, beside scikit-learn behind the same server.

python -m benchmarks.serving

Each server is a process of its own, on a free port. The clients share the machine with it.
"""

import http.client
import json
import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle, islice
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union

import sparselift as sl
from benchmarks.common import print_table, task
from sparselift._web.serve.service import MAX_BATCH, MAX_BODY, start

LOADS = [(1, 1), (1, 4), (100, 1), (100, 4)]  # Texts a request, and clients at once.
MOST_REQUESTS, MOST_SECONDS = 2_000, 3.0  # For each client under each load.


class Pipeline:
    """TF-IDF and logistic regression, with answers of the same form as ours."""

    def __init__(self, characters: bool) -> None:
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
        spelling = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        features = make_union(words, spelling) if characters else words
        data = task("banking77")
        self.steps = make_pipeline(features, LogisticRegression(C=30, max_iter=200))
        self.steps.fit(data.texts, data.labels)
        # In the order that the product reads them, or each call would copy them all.
        self.steps[-1].coef_ = np.asfortranarray(self.steps[-1].coef_)

    def classify(self, texts: list[str]) -> list[sl.Prediction]:
        chances = self.steps.predict_proba(texts)
        order = np.argsort(-chances, axis=1)[:, :5]
        odds = np.take_along_axis(chances, order, axis=1).tolist()
        return [
            sl.Prediction(labels[0], p[0], (labels[0],), tuple(zip(labels, p, strict=True)), 1.0)
            for labels, p in zip(self.steps.classes_[order].tolist(), odds, strict=True)
        ]


def _serve(path: Path, characters: bool | None, parent: Connection) -> None:
    if characters is None:
        service = sl.serve(path, port=0)
    else:
        peer = Pipeline(characters)
        limits: dict[str, Any] = {"max_body": MAX_BODY, "max_batch": MAX_BATCH}
        service = start(path, lambda _: peer, host="127.0.0.1", port=0, api_key=None, **limits)
    with service:
        parent.send(urlsplit(service.url).netloc)
        parent.recv()


@contextmanager
def served(path: Path, characters: bool | None = None) -> Iterator[str]:
    """The address of a server for the file, or for a pipeline in its place."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_serve, args=(path, characters, theirs), daemon=True)
    process.start()
    theirs.close()
    yield ours.recv()
    ours.send("stop")
    process.join()


def post(connection: http.client.HTTPConnection, route: str, body: bytes) -> bytes:
    connection.request("POST", route, body, {"Content-Type": "application/json"})
    answer = connection.getresponse()
    if answer.status != 200:
        raise RuntimeError(answer.read().decode())
    return answer.read()


def bodies(route: str, texts: list[str], size: int) -> list[bytes]:
    name = "queries" if route == "/search" else "texts"
    return [json.dumps({name: texts[at : at + size]}).encode() for at in range(0, len(texts), size)]


def accuracy(address: str, texts: list[str], labels: np.ndarray) -> str:
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        answers = [post(connection, "/classify", b) for b in bodies("/classify", texts, 100)]
    given = [p["label"] for answer in answers for p in json.loads(answer)["predictions"]]
    return f"{np.mean(np.array(given) == labels):.1%}"


def load(address: str, route: str, texts: list[str], size: int, clients: int) -> list[str]:
    """The median and 99th percentile in milliseconds, and texts a second."""
    requests = bodies(route, texts[: len(texts) // size * size], size)

    def client(_: int) -> list[float]:
        delays = []
        with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
            for body in islice(cycle(requests), MOST_REQUESTS):
                if (sent := time.perf_counter()) > begun + MOST_SECONDS:
                    break
                post(connection, route, body)
                delays.append(time.perf_counter() - sent)
        return delays

    with ThreadPoolExecutor(clients) as pool:
        begun = time.perf_counter()
        delays = np.concatenate(list(pool.map(client, range(clients))))
        rate = size * len(delays) / (time.perf_counter() - begun)
    return [*(f"{1e3 * delay:.2f}" for delay in np.percentile(delays, [50, 99])), f"{rate:,.0f}"]


def main(folder: Path) -> None:
    data, model, index = task("banking77"), folder / "x.model", sl.Index()
    texts = data.test_texts
    sl.Classifier().fit(data.texts, data.labels).save(model)
    index.add(data.texts)
    index.save(folder / "x.index")
    with ExitStack() as stack:
        rivals = {
            "sparselift": stack.enter_context(served(model)),
            "scikit-learn, words": stack.enter_context(served(model, False)),
            "scikit-learn, words and characters": stack.enter_context(served(model, True)),
        }
        searcher = stack.enter_context(served(folder / "x.index"))
        print_table(
            ["Behind `/classify`", "Accuracy"],
            ([name, accuracy(at, texts, data.test_labels)] for name, at in rivals.items()),
        )
        cases = [("/classify", name, at, *how) for how in LOADS for name, at in rivals.items()]
        for route, at in (("/explain", rivals["sparselift"]), ("/search", searcher)):
            cases += [(route, "sparselift", at, *how) for how in (LOADS[0], LOADS[-1])]
        print_table(
            ["Route", "Behind it", "Texts", "Clients", "Median, ms", "99%, ms", "Texts a second"],
            (
                [f"`{route}`", name, size, clients, *load(at, route, texts, size, clients)]
                for route, name, at, size, clients in cases
            ),
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
