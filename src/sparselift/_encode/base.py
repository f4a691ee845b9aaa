"""What makes an encoder a scikit-learn transformer of raw texts."""

from collections.abc import Iterable
from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin


class TextEncoder(TransformerMixin, BaseEstimator):
    """A transformer that learns nothing from texts, so it works with or without ``fit``."""

    def fit(self, texts: Iterable[str], y: object = None) -> Self:
        """Do nothing; it is here for pipelines."""
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
