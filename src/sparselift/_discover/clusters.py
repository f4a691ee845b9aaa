"""Cluster smoothed vectors: Ward's method on a sample, then k-means on all."""

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import fcluster, linkage

from sparselift._neighbours.kmeans import centroids, kmeans
from sparselift._types import Float32Array, Float64Array, Int64Array

MOST_TOPICS = 2000
_SAMPLE = 5000  # Ward's method is quadratic.
_SCORED = 30_000  # The edges, and their ends, by which a number of clusters is judged.
_MOST_FOUND, _FEWEST_TEXTS = 200, 15  # Where no number is given: topics, and their mean size.
_TOLERANCE = 0.015


def cluster(
    rows: Float32Array, walk: sp.csr_matrix, k: int | None, seed: int, n_jobs: int
) -> Int64Array:
    """A cluster for each row, of ``k`` or of as many as suit the rows and their graph ``walk``."""
    if k == 1 or len(rows) < (2 if k else _FEWEST_TEXTS + 1):
        return np.zeros(len(rows), np.int64)
    order = np.random.default_rng(seed).permutation(len(rows))
    sample = order[:_SAMPLE]
    tree = linkage(rows[sample], "ward")
    k = k or _best_count(rows, walk, tree, order)
    start = fcluster(tree, k, "maxclust").astype(np.int64) - 1
    clusters = kmeans(rows, centroids(rows[sample], start, start.max() + 1), 10, n_jobs)[0]
    emptied = ~np.isin(start, clusters)
    clusters[sample[emptied]] = start[emptied]
    return np.unique(clusters, return_inverse=True)[1]


def _best_count(
    rows: Float32Array, walk: sp.csr_matrix, tree: Float64Array, order: Int64Array
) -> int:
    """The fewest clusters whose silhouette plus coverage is nearly the best.

    The silhouette, here by distances to centroids, tends to rise with the number of clusters.
    Coverage, the share of the graph's weight that stays within clusters, falls once a cut goes
    through a real group.
    """
    sample, edges = rows[order[:_SAMPLE]], walk[order[:_SCORED]].tocoo()
    picked = np.random.default_rng(0).permutation(edges.nnz)[:_SCORED]
    heads, tails = order[edges.row[picked]], edges.col[picked]
    nodes, ends = np.unique([heads, tails], return_inverse=True)
    ends, scored = ends.reshape(2, -1), rows[nodes]
    most = min(_MOST_FOUND, len(rows) // _FEWEST_TEXTS, int(3 * len(rows) ** 0.5))
    counts, scores = np.unique(np.geomspace(2, max(most, 2), 30).round().astype(int)), []
    for k in counts:
        start = fcluster(tree, k, "maxclust").astype(np.int64) - 1
        cosines = scored @ centroids(sample, start, k).T
        clusters = cosines.argmax(axis=1)
        other, own = np.sqrt(np.maximum(1 - np.partition(cosines, k - 2)[:, -2:].T, 1e-9))
        coverage = np.average(clusters[ends[0]] == clusters[ends[1]], weights=edges.data[picked])
        scores.append(np.mean(1 - own / other) + coverage)
    return int(counts[np.argmax(np.array(scores) >= max(scores) - _TOLERANCE)])
