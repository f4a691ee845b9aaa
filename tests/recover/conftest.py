import numpy as np
import pytest

import sparselift as sl


@pytest.fixture(scope="session")
def table():
    """1,500 words with a common offset, unequal axes and unequal lengths, as real tables have."""
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(1500, 96)) + 0.4) * np.linspace(1.5, 0.6, 96)
    return sl.Vectors([f"w{i}" for i in range(1500)], matrix * rng.uniform(0.5, 2, (1500, 1)))


@pytest.fixture(scope="session")
def docs():
    """Word ids of texts of 3 to 10 words; every other one repeats a word."""
    rng = np.random.default_rng(1)
    drawn = [rng.choice(1500, rng.integers(3, 10), replace=False).tolist() for _ in range(24)]
    return [ids + ids[: i % 2] for i, ids in enumerate(drawn)]
