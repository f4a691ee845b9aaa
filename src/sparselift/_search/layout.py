"""A segment's bags, and the codes that they point into, as the ranking kernels read them."""

from typing import NamedTuple, Self

import numpy as np

from sparselift._kernels import bags, rank
from sparselift._search.analysis import bags_of
from sparselift._search.code_table import CodeTable
from sparselift._search.segment import Segment
from sparselift._search.text_fields import TextFields
from sparselift._types import Float32Array


class Layout(NamedTuple):
    """For one score. It is made when a search first needs it, and kept with the segment."""

    texts: rank.Texts
    table: CodeTable

    @classmethod
    def of(cls, segment: Segment, weighting: str, euclidean: bool, shared: bool) -> Self:
        """With ``shared``, bags point into all the codes; else into a copy of those in use."""
        if kept := segment.layouts.get((weighting, euclidean, shared)):
            return kept
        table, n_fields = segment.analyser.table(weighting), segment.text_fields.count
        held = bags_of(segment.rows, segment.bounds, weighting)
        biases = np.zeros(len(segment.keys), np.float32)
        if weighting == "concepts":
            scales = unit_scales(segment.squares, segment.text_fields)
        else:  # These scores take a text whole, as the encoder does.
            squares = bags.squared_lengths(held, table.by_row, n_fields)
            scales = inverse_lengths(squares) if weighting == "cosine" else np.ones_like(squares)
            scales, biases = scales.repeat(n_fields), -squares if euclidean else biases
        used = np.full(len(table), shared)
        if not shared:
            used[segment.rows] = True
            used &= table.by_row.weights > 0
            table = table.take(np.flatnonzero(used))
        numbers = used.cumsum(dtype=np.int32) - 1
        slices = rank.slice_bags(held, scales, n_fields, numbers, len(table))
        made = cls(
            rank.Texts(segment.postings, segment.lengths, segment.keys, biases, slices), table
        )
        segment.layouts[weighting, euclidean, shared] = made
        return made


def inverse_lengths(squares: Float32Array) -> Float32Array:
    return np.divide(1, np.sqrt(squares), out=np.zeros_like(squares), where=squares > 0)


def unit_scales(squares: Float32Array, text_fields: TextFields) -> Float32Array:
    """What makes a text's score the weighted mean of the cosines of its fields that have codes."""
    weights = (squares > 0).reshape(-1, text_fields.count) * text_fields.weights
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    return inverse_lengths(squares) * weights.ravel().astype(np.float32)
