"""The concept browser: codes packed into one page, which sums and searches them itself."""

import base64
from typing import Any

import numpy as np

from sparselift._evaluate.themes import THEMES, shared_concept
from sparselift._report.gallery import Gallery
from sparselift._report.page import write_page
from sparselift._types import Array, StrPath

_MOST_WEIGHTS = 5_000_000  # Over 20 MB of page. Rarer words beyond that are left out.
_WORDS_A_CONCEPT = 60
_EXAMPLE = "apple"


def write_browser(path: StrPath, gallery: Gallery, query: str | None = None) -> None:
    """Write the page. It opens on ``query``, or on an example."""
    codes = gallery.codes
    n = int(np.searchsorted(codes.matrix.indptr, _MOST_WEIGHTS, "right")) - 1
    matrix, words = codes.matrix[:n], codes.words[:n]
    largest = float(matrix.data.max())
    concepts = range(len(gallery.names))
    data: dict[str, Any] = {
        "words": words,
        "hidden": [row for row, word in enumerate(words) if gallery.hides_word(word)],
        "starts": _packed(matrix.indptr, "<u4"),
        "concepts": _packed(matrix.indices, "<u2"),
        # One byte each, spaced by squares so that small weights keep their precision.
        "levels": _packed(np.maximum(np.rint(255 * np.sqrt(matrix.data / largest)), 1), "u1"),
        "largest": largest,
        "names": gallery.names,
        "masked": [concept for concept in concepts if gallery.hides(concept)],
        "sizes": [gallery.size(concept) for concept in concepts],
        "typical": [[r for r in gallery.word_ids(c, _WORDS_A_CONCEPT) if r < n] for c in concepts],
    }
    themes = {}
    for theme, members in THEMES.items():
        if all(word in codes for word in members):
            themes[theme] = shared_concept(codes.matrix[[codes._row(word) for word in members]])
    if query is None:
        first = next((word for word in words if not gallery.hides_word(word)), "")
        query = _EXAMPLE if _EXAMPLE in codes else first
    write_page(
        path,
        "browser",
        title="Concept browser",
        data=data | {"query": query},
        themes=themes,
        n_words=len(codes),
    )


def _packed(values: Array, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()
