"""Which segments to build after an edit, so that there are few and each text is rebuilt rarely."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from sparselift._search.segment import MOST_TEXTS, Records, Segment
from sparselift._threads import map_threads

# A text counts for at least this many characters, so a full segment has at most MOST_TEXTS.
_LEAST_CHARS = 256
_MOST_CHARS = MOST_TEXTS * _LEAST_CHARS


def arrange(
    segments: Sequence[Segment],
    new: Records,
    build: Callable[[Records, int | None], Segment],
    n_jobs: int | None,
    *,
    purge: bool = False,
) -> tuple[Segment, ...]:
    """Segments for the texts of ``segments`` and of ``new``, the largest first.

    A segment is rebuilt when half of it has been removed, or with ``purge`` any of it. Small ones
    join the new texts as in a binary counter, so a text is rebuilt a logarithmic number of times.
    """
    waiting, kept = Records([], [], []), []
    waiting.extend(new)
    for segment in segments:
        if segment.size < len(segment.alive) * (1 if purge else 0.5):
            waiting.extend(segment.records())
        else:
            kept.append(segment)
    for segment in sorted(kept, key=lambda segment: segment.size):
        roomy = max(segment.size * _LEAST_CHARS, len(segment.texts.data)) * 2 < _MOST_CHARS
        if roomy and segment.size <= 2 * len(waiting.ids):
            kept.remove(segment)
            waiting.extend(segment.records())

    parts = _parts(waiting.texts)

    def build_part(part: slice) -> Segment:
        records = Records(waiting.ids[part], waiting.texts[part], waiting.fields[part])
        return build(records, n_jobs if len(parts) == 1 else 1)

    kept += map_threads(build_part, parts, n_jobs)
    return tuple(sorted(kept, key=lambda segment: -segment.size))


def _parts(texts: list[str]) -> list[slice]:
    sizes = np.maximum(np.fromiter(map(len, texts), np.int64, len(texts)), _LEAST_CHARS)
    numbers = (np.cumsum(sizes) - sizes) // _MOST_CHARS
    edges = [*np.flatnonzero(np.diff(numbers, prepend=-1)).tolist(), len(texts)]
    return [slice(start, stop) for start, stop in pairwise(edges)]
