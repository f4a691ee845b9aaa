import numpy as np
import pytest

THEMES = {
    "parcel": "courier delivery shipping tracking late lost doorstep warehouse postman",
    "password": "login reset account locked username forgot authentication email code",
    "invoice": "payment refund charged billing price receipt fee tax discount",
    "oven": "bake recipe bread flour butter sugar dough cake yeast",
}


def planted_texts(n=40, seed=0, themes=THEMES):
    """Texts that have their theme's name and four of its words, and the theme of each."""
    rng, labels = np.random.default_rng(seed), list(themes) * n
    words = (rng.choice(THEMES[label].split(), 4, replace=False) for label in labels)
    return [f"the {a} is {' '.join(b)}" for a, b in zip(labels, words, strict=True)], labels


@pytest.fixture(scope="session")
def planted():
    return planted_texts
