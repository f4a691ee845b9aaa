"""``lift``: check the options, run a solver, and cut its factor into codes."""

import numpy as np

from sparselift._checks import one_of, whole_number
from sparselift._errors import InputError
from sparselift._io.progress import progress_line
from sparselift._io.vectors.table import Vectors
from sparselift._lift.admm import Multipliers
from sparselift._lift.anls import Alternation
from sparselift._lift.basis import Basis, Space
from sparselift._lift.centred import Centred
from sparselift._lift.codes import MOST_CONCEPTS, Codes
from sparselift._lift.cut import cut
from sparselift._lift.descent import Descent, settle
from sparselift._lift.factor import Factor, shuffle
from sparselift._lift.start import seed
from sparselift._threads import single_threaded_blas

_SOLVERS = {"auto": Descent, "anls": Alternation, "admm": Multipliers}


class _Default(int):
    """A default that may give way to another option, as a number that the user chose may not."""


_TWENTY = _Default(20)


def lift(
    vectors: Vectors,
    *,
    n_concepts: int = 1000,
    n_active: int | None = _TWENTY,
    solver: str = "auto",
    random_state: int = 0,
    n_jobs: int = -1,
    progress: bool | None = None,
) -> Codes:
    """Turn dense word vectors into sparse codes of named concepts.

    With X the centred vectors, this minimises ‖XXᵀ − YYᵀ‖² over Y ≥ 0 and keeps the largest
    entries of Y (Li and Hao, 2019). Time and memory are linear in the number of words.

    Parameters
    ----------
    vectors : Vectors
    n_concepts : int, default=1000
        Columns of Y. With more concepts than words, some stay unused.
    n_active : int or None, default=20
        Concepts a word, on average; every word keeps at least one. ``None`` keeps all of Y.
    solver : {"auto", "anls"}, default="auto"
        The fastest solver, or the paper's Algorithm 1.
    random_state : int, default=0
        The same seed gives the same codes, with any ``n_jobs``.
    n_jobs : int, default=-1
        Threads; -1 is all cores.
    progress : bool, optional
        Show progress on standard error. By default, only if that is a terminal.

    Examples
    --------
    >>> vectors = Vectors(["cat", "dog", "red", "blue"], [[9, 1], [8, 0], [0, 8], [1, 9]])
    >>> lift(vectors, n_concepts=2, n_active=1).similar("cat", n=1)[0].word
    'dog'
    """
    if not isinstance(vectors, Vectors):
        raise InputError(
            f"lift takes Vectors; got {type(vectors).__name__}. "
            "Use Vectors.read(path) or Vectors(words, matrix)."
        )
    n_concepts = whole_number("n_concepts", n_concepts, least=1, most=MOST_CONCEPTS)
    if n_active is not None and n_active is not _TWENTY:
        n_active = whole_number("n_active", n_active, least=1, most=n_concepts)
    state = _SOLVERS[one_of("solver", solver, list(_SOLVERS))]()
    rng = np.random.default_rng(whole_number("random_state", random_state, least=0))

    with single_threaded_blas(), progress_line("Lifting", progress) as report:
        x = Centred(vectors.matrix, n_jobs)
        factor = Factor(x, n_concepts, shuffle(len(x), rng), n_jobs)
        seed(factor, rng, whole=solver == "anls")
        if solver != "anls":
            settle(factor, report)
        while not state.done:
            state.advance(factor, report)
        matrix, threshold = cut(factor, n_active)
    matrix.data *= x.scale
    basis = Basis(
        factor.sums.gram, (Space(x.mean, x.scale, factor.sums.cross),), x.scale, threshold
    )
    return Codes(vectors.words, matrix, factor.error(), basis)
