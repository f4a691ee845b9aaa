"""The four concepts that the lifting paper shows, and how to find them in any English codes."""

import numpy as np
import scipy.sparse as sp

# The paper names the themes. The lists are model-written.
_WORDS = {
    "countries": "france germany italy spain japan brazil canada sweden poland argentina",
    "colours": "red blue green yellow purple pink orange brown grey white",
    "flowers": "tulip daisy lily orchid violet poppy carnation daffodil sunflower lilac",
    "IT companies": "microsoft intel ibm oracle cisco dell google nvidia samsung adobe",
}
THEMES = {theme: words.split() for theme, words in _WORDS.items()}


def shared_concept(codes: sp.csr_matrix) -> int:
    """The concept with the most weight in some words' codes."""
    return int(np.ravel(codes.sum(axis=0)).argmax())
