"""What makes an encoder a scikit-learn transformer of raw texts."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, TransformerMixin

from sparselift._checks import texts_or_x


class TextEncoder(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A transformer that learns nothing from texts, so it works with or without ``fit``."""

    _sparse: ClassVar[bool] = False
    """Sparse rows stay a matrix whatever output is configured, as ``TfidfVectorizer``'s do."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(
            **options | ({"auto_wrap_output_keys": None} if cls._sparse else {})
        )
        if "transform" in vars(cls):  # scikit-learn's wrapper knows the texts only as X.
            cls.transform = texts_or_x(cls.transform)

    @texts_or_x
    def fit(self, texts: Iterable[str], y: object = None) -> Self:
        """Do nothing; it is here for pipelines."""
        return self

    @texts_or_x
    def fit_transform(self, texts: Iterable[str], y: object = None) -> Any:
        """The same as ``transform``."""
        return self.fit(texts, y).transform(texts)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose ``"pandas"`` or ``"polars"`` for dense rows."""
        return self if self._sparse else super().set_output(transform=transform)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags
