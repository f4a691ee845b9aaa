"""The tasks that a Dask worker runs on its share of Y. None changes its arguments."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sparselift._codes.rows import empty_rows
from sparselift._lift.factor import apply_rule
from sparselift._lift.piece import Piece
from sparselift._lift.rules import Rule
from sparselift._lift.sums import Sums
from sparselift._threads import single_threaded_blas
from sparselift._types import Float32Array, FloatArray

# Pieces as the client sent them, each with its rows of X.
Parcel = list[tuple[Piece, Float32Array]]


@dataclass(frozen=True)
class Gain:
    """What some rows add to G and M, and to XᵀX."""

    sums: Sums
    scatter: FloatArray | float


@dataclass(frozen=True)
class Shard:
    """The pieces that a worker has solved, by number, and what its last task gained."""

    pieces: dict[int, Piece] = field(default_factory=dict)
    gain: Gain | None = None

    def __sizeof__(self) -> int:
        return sum(piece.__sizeof__() for piece in self.pieces.values())


@dataclass(frozen=True)
class Order:
    """What to do with which pieces. With no rule, they are summed afresh."""

    rule: Rule | None
    numbers: Sequence[int]
    first_new: int
    threads: int


def carry_out(order: Order, shard: Shard, known: Sums, *parcels: Parcel) -> Shard:
    """The shard after the order, given the sums over all workers."""
    x = {piece.number: rows for parcel in parcels for piece, rows in parcel}
    held = {piece.number: piece for parcel in parcels for piece, _ in parcel} | shard.pieces
    pieces = [held[number] for number in order.numbers]
    if order.rule is None:
        pieces = [replace(piece, rows=empty_rows(len(piece.words))) for piece in pieces]
    gains = Sums(known.n_concepts, known.dim)
    with single_threaded_blas():
        solved, scatter = apply_rule(
            order.rule or (lambda piece, *_: held[piece.number]),
            pieces,
            lambda piece: x[piece.number],
            order.first_new,
            known,
            gains,
            order.threads,
        )
    return Shard(shard.pieces | {piece.number: piece for piece in solved}, Gain(gains, scatter))


def gain_of(shard: Shard) -> Gain | None:
    """The only part of a shard that leaves its worker during a lift."""
    return shard.gain


def add_up(first: Gain, *others: Gain) -> Gain:
    sums = first.sums.plus(*(gain.sums for gain in others))
    return Gain(sums, sum((gain.scatter for gain in others), first.scatter))


def pieces_of(shard: Shard) -> list[Piece]:
    return list(shard.pieces.values())
