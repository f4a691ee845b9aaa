"""The options that choose an encoder, shared so that ``recover`` undoes what ``encode`` wrote."""

from enum import StrEnum
from typing import Annotated, Any

import typer

import sparselift as sl
from sparselift._errors import OptionError

DEFAULT_DIM = 300


class Pooling(StrEnum):
    sum = "sum"
    mean = "mean"
    max = "max"


class Norm(StrEnum):
    l1 = "l1"
    l2 = "l2"


class Composition(StrEnum):
    product = "product"
    convolution = "convolution"


class Combine(StrEnum):
    concat = "concat"
    sum = "sum"


# Each defaults to None (or False), so that one given with the wrong method can be refused.
Binary = Annotated[
    bool, typer.Option("--binary", help="lift: count each of a word's concepts as 1.")
]
PoolingOption = Annotated[
    Pooling | None, typer.Option("--pooling", help="lift: how to pool the words.  [default: sum]")
]
NormOption = Annotated[Norm | None, typer.Option("--norm", help="lift: scale rows to length 1.")]
VectorsSource = Annotated[
    str | None,
    typer.Option(
        "--vectors",
        help="Word vectors: a file, or a spaCy or model2vec model. Without them, disc uses "
        "random vectors for the words of --codes.",
    ),
]
Dim = Annotated[
    int | None,
    typer.Option("--dim", help=f"disc: the width of the random vectors.  [default: {DEFAULT_DIM}]"),
]
Ngrams = Annotated[
    int | None, typer.Option("--ngrams", help="disc: the longest n-gram.  [default: 2]")
]
CompositionOption = Annotated[
    Composition | None,
    typer.Option("--composition", help="disc: how words make an n-gram.  [default: product]"),
]
CombineOption = Annotated[
    Combine | None,
    typer.Option("--combine", help="disc: blocks side by side, or added up.  [default: concat]"),
]

_METHOD_OPTIONS = {
    "lift": {"binary", "pooling", "norm"},
    "disc": {"vectors", "dim", "ngrams", "composition", "combine"},
    "mean": {"vectors"},
}


def given_options(method: str, **options: Any) -> dict[str, Any]:
    """The options that the user gave, as plain values. Those of another method are refused."""
    given = {
        name: value.value if isinstance(value, StrEnum) else value
        for name, value in options.items()
        if value is not None and value is not False
    }
    for name in sorted(given.keys() - _METHOD_OPTIONS[method]):
        owner = next(other for other, names in _METHOD_OPTIONS.items() if name in names)
        raise OptionError(f"--{name} belongs to --method {owner}, not to --method {method}.")
    if "vectors" in given and "dim" in given:
        raise OptionError("--dim is for random vectors; those of --vectors have their own width.")
    return given


def make_encoder(
    method: str, *, codes: str, seed: int, jobs: int, **options: Any
) -> "sl.LiftEncoder | sl.DiscEncoder":
    """The encoder of ``--method lift`` or ``--method disc``.

    ``options`` are the values of binary, pooling, norm, vectors, dim, ngrams, composition and
    combine.
    """
    given = given_options(str(method), **options)
    if method == "lift":
        return sl.LiftEncoder(codes, weighted=not given.pop("binary", False), n_jobs=jobs, **given)
    if "vectors" in given:
        vectors = sl.Vectors.read(given.pop("vectors"))
    else:
        if not isinstance(table := sl.load(codes), sl.Codes):
            raise OptionError(f"{codes} holds no codes. Give --codes a file from sparselift lift.")
        vectors = sl.Vectors.random(table.words, given.pop("dim", DEFAULT_DIM), random_state=seed)
    return sl.DiscEncoder(vectors, n_jobs=jobs, **given)
