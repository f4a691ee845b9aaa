"""A model as a saved file. It holds its own codes, so it answers alike in every release."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sparselift._classify.label_file import pack_labels, unpack_labels
from sparselift._classify.lexicon import Terms
from sparselift._classify.model import Model, padded
from sparselift._codes.codes import Codes
from sparselift._kernels import features
from sparselift._store import store
from sparselift._types import StrPath

KIND = "classifier"


def write_model(path: StrPath, model: Model, class_weight: Any, seed: int) -> None:
    """Save a model, with the options of the ``Classifier`` that would train it again."""
    terms = model.terms
    arrays, details = ({}, {}) if terms.codes is None else terms.codes._pack()
    arrays |= store.pack_strings("words", terms.words) | {
        "words.keys": terms.word_keys,
        "words.weights": terms.weights,
        "words.roles": terms.roles,
        "keys": terms.keys,
        "folded": store.narrow(np.asarray(terms.folded_codes)),
        "table": model.table[:, : len(model.bias)],
        "scales": model.scales,
        "bias": model.bias,
    }
    if isinstance(class_weight, Mapping):
        class_weight = [float(class_weight.get(label, 1)) for label in model.labels.values]
    details |= {"class_weight": class_weight, "random_state": seed}
    details |= {"doubt": model.doubt, "text_column": model.text_column}
    store.write(path, KIND, arrays, details | pack_labels(model.labels))


def read_model(path: StrPath) -> Model:
    return unpack_model(store.read(path, KIND, mapped=True))


def unpack_options(saved: store.Saved, model: Model) -> dict[str, Any]:
    class_weight = saved.detail("class_weight", list, str, type(None))
    if isinstance(class_weight, list):
        class_weight = dict(zip(model.labels.values, class_weight, strict=False))
    return {"class_weight": class_weight, "random_state": saved.detail("random_state", int)}


def unpack_model(saved: store.Saved) -> Model:
    codes = Codes._unpack(saved) if "codes.gaps" in saved.arrays else None
    labels, words = unpack_labels(saved), saved.strings("words")
    weights = saved.array("words.weights", np.float32, len(words) + 1).copy()
    saved.require(weights.min() > 0, "a word's weight is not positive")
    terms = Terms(
        codes,
        words,
        saved.array("words.keys", np.int64, len(words)).copy(),
        weights,
        saved.indices("words.roles", len(weights), below=features.CONTRAST + 1).astype(np.uint8),
        saved.array("keys", np.int64, None).copy(),
        saved.indices("folded", None, below=len(codes or ())).astype(np.int64),
    )
    doubt = saved.detail("doubt", float)
    saved.require(np.isfinite(doubt), "doubt is not finite")
    return Model(
        terms,
        labels,
        padded(saved.array("table", np.int8, terms.n_rows, labels.n_columns)),
        saved.array("scales", np.float32, terms.n_rows).copy(),
        saved.array("bias", np.float32, labels.n_columns).copy(),
        doubt,
        saved.detail("text_column", str, type(None)),
    )
