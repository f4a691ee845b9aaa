"""Run methods over the folds of a plan."""

import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from sparselift._errors import InputError, OptionError
from sparselift._evaluate import models
from sparselift._evaluate.checkpoint import Checkpoint, Fold
from sparselift._evaluate.comparison import Comparison, Run, summarise
from sparselift._evaluate.folds import splits
from sparselift._evaluate.matrices import Matrix, bytes_a_row, unit_rows
from sparselift._evaluate.methods import Encoded, Job, Method
from sparselift._evaluate.plan import Plan
from sparselift._evaluate.pooling import KnownWords
from sparselift._evaluate.spaces import Cosine
from sparselift._evaluate.tables import Tables
from sparselift._store.progress import progress_line
from sparselift._text.tokens import split
from sparselift._threads import map_threads, thread_count
from sparselift._types import Array

MOST_BULKY_TEXTS = 15_000
_FOLDS_AT_ONCE = 4
_FEW_KNOWN = 0.7


@dataclass(frozen=True)
class Options:
    """``model`` is "linear", "knn" or "rbf"."""

    model: str = "linear"
    ngrams: int = 2
    seed: int = 0
    n_jobs: int = -1


def compare(
    plan: Plan,
    methods: Mapping[str, Method],
    tables: Tables,
    options: Options,
    say: Callable[[str], None],
) -> Comparison:
    """Run what an earlier, interrupted call left to do. ``say`` hears notes and progress."""
    cores = thread_count(options.n_jobs)
    judges = {
        name: options.model if options.model in method.models else method.models[0]
        for name, method in methods.items()
    }
    _check_sizes(plan, methods, judges)
    notes = _table_notes(plan.texts, methods, tables)
    for note in (*plan.notes, *notes):
        say(note)
    inputs = [plan.texts, plan.labels, plan.folds, [options.model, options.ngrams, options.seed]]
    inputs += [tables.codes.words, tables.codes.matrix.indices, tables.codes.matrix.data]
    inputs += [] if tables.given is None else [tables.given.words, tables.given.matrix]
    checkpoint, runs = Checkpoint(*inputs), {}
    for i, (name, method) in enumerate(methods.items()):
        title = f"{name} ({i + 1} of {len(methods)})"
        with progress_line(title, True) as report, threadpool_limits(cores, "blas"):
            job = Job(plan.texts, tables, options.ngrams, options.seed, options.n_jobs, report)
            folds = _run(name, method, judges[name], job, plan, checkpoint, say)
        runs[name] = Run(method.description, judges[name], folds)
    checkpoint.discard()
    return summarise(plan, runs, notes)


def _check_sizes(plan: Plan, methods: Mapping[str, Method], judges: Mapping[str, str]) -> None:
    """Refuse at once what would fill the memory later."""
    if len(plan.texts) <= MOST_BULKY_TEXTS:
        return
    limit = f"takes at most {MOST_BULKY_TEXTS:,} texts; got {len(plan.texts):,}. Use --sample"
    if "rbf" in judges.values():
        raise OptionError(f"--model rbf {limit}, or another model.")
    for name, method in methods.items():
        if method.bulky:
            raise OptionError(f"{name} {limit}, or leave it out of --methods.")


def _table_notes(texts: list[str], methods: Mapping[str, Method], tables: Tables) -> list[str]:
    """Say which tables stand in for others or hardly fit. This also loads them, off the clock."""
    notes, n_tokens = [], sum(map(len, split(texts)))
    if n_tokens == 0:
        raise InputError("Every text is empty. Check --text.")
    for table in ("codes", "vectors"):
        if not (users := ", ".join(name for name in methods if methods[name].table == table)):
            continue
        vocabulary = tables.codes._vocabulary if table == "codes" else tables.vocabulary
        share = len(KnownWords.find(texts, vocabulary).ids) / n_tokens
        if share == 0:
            raise InputError(
                f"The {table} have none of the texts' words, so {users} cannot run. "
                f"Give --{table} in the texts' language, or choose --methods bow,tfidf,nbsvm."
            )
        if share < _FEW_KNOWN:
            notes.append(f"The {table} have only {share:.0%} of the tokens; that hurts {users}.")
        if table == "vectors" and tables.vectors is not tables.given:
            notes.append(
                f"Without --vectors, the dense vectors for {users} are derived from the codes. "
                "Pretrained vectors may do better."
            )
    return notes


def _run(
    name: str,
    method: Method,
    model: str,
    job: Job,
    plan: Plan,
    checkpoint: Checkpoint,
    say: Callable[[str], None],
) -> list[Fold]:
    parts = splits(plan.folds)
    done = {i: fold for i in range(len(parts)) if (fold := checkpoint.get(name, i))}
    if done:
        say(f"Resuming {name}: {len(done)} of {len(parts)} folds are done.")
    if len(done) == len(parts):
        return [done[i] for i in range(len(parts))]
    job.report("encoding")
    if method.compiled:  # Load its kernels off the clock.
        method.encode(replace(job, texts=[""]))
    start = time.perf_counter()
    encoded = method.encode(job)
    encode_seconds = time.perf_counter() - start

    def run_fold(i: int) -> None:
        (train, test), start = parts[i], time.perf_counter()
        rows = encoded.rows(train) if encoded.rows else None
        predicted = _predict(encoded, rows, model, plan.labels, train, test).tolist()
        size = (None, None) if rows is None else (rows.shape[1], bytes_a_row(rows))
        done[i] = Fold(predicted, encode_seconds, time.perf_counter() - start, *size)
        checkpoint.put(name, i, done[i])
        job.report(f"{len(done)} of {len(parts)} folds done")

    # Linear models run folds side by side. The rest need the memory, and leave the cores to BLAS.
    cores, waiting = thread_count(job.n_jobs), [i for i in range(len(parts)) if i not in done]
    threads = min(cores, _FOLDS_AT_ONCE, len(waiting)) if model in ("linear", "own") else 1
    with warnings.catch_warnings(), threadpool_limits(cores // threads, "blas"):
        models.ignore_solver_warnings()
        map_threads(run_fold, waiting, threads)
    return [done[i] for i in range(len(parts))]


def _predict(
    encoded: Encoded, rows: Matrix | None, model: str, labels: Array, train: Array, test: Array
) -> Array:
    labels = np.where(np.isin(np.arange(len(labels)), train), labels, -1)  # Hide the answers.
    if len(np.unique(labels[train])) == 1:
        return np.full(len(test), labels[train[0]])
    if encoded.predict:
        return encoded.predict(labels, train, test)
    assert rows is not None
    if model == "linear":
        return models.linear_svm(unit_rows(rows), labels, train, test)
    judge = models.neighbours if model == "knn" else models.rbf_svm
    return judge(encoded.space or Cosine(rows), labels, train, test)
