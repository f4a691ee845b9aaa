"""A segment's bags, and the codes that they point into, as the ranking kernels read them."""

from typing import NamedTuple, Self

import numpy as np

from sparselift._kernels import bags, rank
from sparselift._search.analysis import bags_of
from sparselift._search.code_table import CodeTable
from sparselift._search.segment import Segment, inverse_lengths, unit_scales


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
