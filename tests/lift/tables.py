"""Small tables with a known structure, and the plain definition of the error."""

import numpy as np

import sparselift as sl


def table(matrix):
    return sl.Vectors([f"w{i}" for i in range(len(matrix))], matrix)


def planted(n=600, topics=12, dim=24, seed=0):
    """Word ``i`` lies near the direction of topic ``i % topics``. The mean is far from zero."""
    rng = np.random.default_rng(seed)
    directions = np.linalg.qr(rng.standard_normal((dim, topics)))[0].T
    matrix = directions[np.arange(n) % topics] * rng.uniform(2, 4, (n, 1))
    return table(5 + matrix + 0.15 * rng.standard_normal((n, dim)))


def blurred(n=6000, dim=16, seed=0):
    """No clear topics, so that solvers have work to do, and more words than the first sample."""
    rng = np.random.default_rng(seed)
    return table(rng.standard_normal((n, dim)) * np.linspace(2, 0.5, dim))


def error_of(vectors, y):
    x = vectors.matrix.astype(np.float64)
    x, y = x - x.mean(axis=0), y.toarray().astype(np.float64)
    total = np.sum((x.T @ x) ** 2)
    return (total - 2 * np.sum((y.T @ x) ** 2) + np.sum((y.T @ y) ** 2)) / total
