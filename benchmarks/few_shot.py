"""Few labels, typos and traffic that fits no class: the figures of docs/few-labels.md.

python -m benchmarks.few_shot [shots] [typos] [scope]
"""

import re
import sys
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import sparselift as sl
from benchmarks import classifying_peers as peers
from benchmarks.common import (
    CHATBOTS,
    INTENTS,
    Task,
    minilm_vectors,
    print_table,
    save_figure,
    split,
    task,
)

SHOTS = [0, 1, 5, 10]  # At 0, a class's name is its only text.
OURS = "sparselift"


def shots_of(name: str, n: int) -> Task:
    """The published split of 5 or 10 texts a class; the first text of each; or the names."""
    whole = task(name, f"train_{max(n, 5)}")
    if n >= 5:
        return whole
    labels, firsts = np.unique(whole.labels, return_index=True)
    texts = [whole.texts[i] for i in firsts] if n else [x.replace("_", " ") for x in labels]
    return replace(whole, texts=texts, labels=labels)


def minilm(texts: list[str], labels: np.ndarray, _: int) -> peers.Predict:
    """Too few texts leave none to tune C on, so it is fixed."""
    head = LogisticRegression(C=30, max_iter=500).fit(minilm_vectors(texts), labels)
    return lambda batch: head.predict(minilm_vectors(batch))


CONTENDERS = {
    OURS: peers.ours,
    "with en-1": lambda texts, labels, threads: peers.ours(texts, labels, threads, "en-1"),
    "TF-IDF + SVM": peers.tfidf,
    "MiniLM": minilm,
}


def shots() -> None:
    means: dict[str, list[float]] = {name: [] for name in CONTENDERS}
    rows = []
    for n in SHOTS:
        tasks = [shots_of(name, n) for name in INTENTS]
        for name, fit in CONTENDERS.items():
            right = [
                np.mean(fit(t.texts, t.labels, -1)(t.test_texts) == t.test_labels) for t in tasks
            ]
            means[name].append(100 * np.mean(right))
            rows.append([n or "names", name, *(f"{100 * x:.1f}" for x in [*right, np.mean(right)])])
    print_table(["Texts a class", "", *INTENTS, "Mean"], rows)
    plot(means)


def plot(means: dict[str, list[float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    axes = figure.add_subplot(xlabel="texts a class", ylabel="mean accuracy on three sets, %")
    for (name, found), style in zip(means.items(), ["-", ":", "-.", "--"], strict=True):
        colour = "#1f5fbf" if name == OURS else "#666666"
        axes.plot(SHOTS[1:], found[1:], style, marker="o", color=colour, label=name)
    axes.set_xticks(SHOTS[1:])
    axes.legend(frameon=False, loc="lower right")
    axes.spines[["top", "right"]].set_visible(False)
    save_figure(figure, "few-labels")


def mistyped(text: str, rng: np.random.Generator) -> str:
    """A letter inside the longest word is dropped, doubled, replaced, or swapped with the next."""
    word = max(re.finditer("[A-Za-z]{5,}", text), key=lambda found: len(found[0]), default=None)
    if word is None:
        return text
    at = int(rng.integers(word.start() + 1, word.end() - 1))
    one, two, stray = text[at], text[at + 1], chr(rng.integers(97, 123))
    return (
        text[:at] + [two, one + one + two, stray + two, two + one][rng.integers(4)] + text[at + 2 :]
    )


def typos() -> None:
    tasks, rng = [shots_of(name, 10) for name in INTENTS], np.random.default_rng(0)
    slipped = [[mistyped(text, rng) for text in t.test_texts] for t in tasks]

    def row(name: str) -> list[str]:
        right = []
        for t, typed in zip(tasks, slipped, strict=True):
            predict = CONTENDERS[name](t.texts, t.labels, -1)
            right.append([np.mean(predict(x) == t.test_labels) for x in (t.test_texts, typed)])
        return [name, *(f"{100 * x:.1f}" for x in np.mean(right, axis=0))]

    print_table(["", "Clean", "One typo a text"], map(row, (OURS, "TF-IDF + SVM")))


def scope() -> None:
    """How well confidence tells in-scope from out-of-scope texts, with and without novelty."""
    sets = {bot: task(bot) for bot in CHATBOTS}
    clinc, outside = task("clinc150"), [row[0] for row in split("clinc150", "oos_test")]
    labels = np.append(clinc.test_labels, ["oos"] * len(outside))
    sets["clinc150"] = Task(clinc.texts, clinc.labels, clinc.test_texts + outside, labels)

    def row(name: str) -> list[str]:
        t = sets[name]
        model, inside = sl.Classifier().fit(t.texts, t.labels), np.isin(t.test_labels, t.labels)
        confidence = [p.confidence for p in model.classify(t.test_texts)]
        areas = (
            roc_auc_score(inside, x) for x in (confidence, model.predict_proba(t.test_texts).max(1))
        )
        return [name, f"{1 - inside.mean():.0%}", *(f"{area:.3f}" for area in areas)]

    print_table(["", "Out of scope", "Confidence", "`predict_proba`"], map(row, sets))


if __name__ == "__main__":
    parts = {"shots": shots, "typos": typos, "scope": scope}
    for part in sys.argv[1:] or parts:
        parts[part]()
