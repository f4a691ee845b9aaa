"""Repeat the papers' experiments and print their tables: python -m benchmarks.papers --help."""

import argparse
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

import sparselift as sl
from benchmarks.common import glove
from benchmarks.papers import disc, lifting, speed, sweep
from benchmarks.papers.study import SIZES, Study
from sparselift._evaluate.models import ignore_solver_warnings

PARTS = {
    "words": lifting.report_words,
    "accuracy": lifting.report_accuracy,
    "wmd": lifting.report_wmd,
    "speed": speed.report,
    "sweep": sweep.report,
    "disc": disc.report_texts,
    "pairs": disc.report_pairs,
    "orders": disc.report_orders,
    "variants": disc.report_variants,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.papers", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--size", choices=SIZES, default="standard", help="default: standard")
    parser.add_argument("--vectors", help="anything that Vectors.read opens; default: glove/")
    parser.add_argument("--limit", type=int, default=50_000, help="words to read from --vectors")
    parser.add_argument("--cache", type=Path, default=Path("build/papers"), help="to resume from")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)!r}; choose from {', '.join(PARTS)}")

    vectors = sl.Vectors.read(options.vectors, limit=options.limit) if options.vectors else glove()
    study = Study(vectors, options.size, options.cache)
    print(f"Size {options.size}; {study.vectors!r} from {options.vectors or 'glove/'}; one thread.")
    with threadpool_limits(1), warnings.catch_warnings():
        ignore_solver_warnings()
        for part in options.parts or PARTS:
            PARTS[part](study)


if __name__ == "__main__":
    main()
