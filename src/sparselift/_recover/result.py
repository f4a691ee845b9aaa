"""What recovery returns."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Recovery:
    """The words behind one vector. Words that the table lacks leave no trace.

    Attributes
    ----------
    counts : dict of str to int
        Where the scale is unknown, the smallest whole numbers that fit. Where the words have
        weights of their own, as in SIF, each is 1.
    exact : bool
        Whether ``counts`` is certain: it reproduces the vector to its precision, is too sparse to
        do so by chance, and no other word could stand in for one of its words.
    fits : bool
        Whether the words reproduce the vector, and not by chance. Unlike ``exact``, this allows
        ``groups`` and ``weights`` that are not counts. If it is false, ``counts`` is a guess.
    residual : float
        The length of what the answer leaves unexplained, over the length of the vector.
    weights : dict of str to float
        What each word's vector was multiplied by.
    groups : tuple of tuple of str
        Words that the vector cannot tell apart. The first of each, the likeliest, is in ``counts``.
    ngrams : dict of tuple of str to int
        From DisC's later blocks. The order within an n-gram is not recorded, so each is sorted.
    tokens : tuple of str or None
        The likeliest order. A text and its reverse have the same DisC vector, so the direction is
        always a guess, made for English.
    n_orders : int
        How many orders fit, reversal aside; a lower bound where there are thousands. 0 if none was
        shown to fit, in which case any ``tokens`` are a guess.
    """

    counts: dict[str, int]
    exact: bool
    fits: bool
    residual: float
    weights: dict[str, float] = field(repr=False)
    groups: tuple[tuple[str, ...], ...] = ()
    ngrams: dict[tuple[str, ...], int] = field(default_factory=dict, repr=False)
    tokens: tuple[str, ...] | None = None
    n_orders: int = 0
