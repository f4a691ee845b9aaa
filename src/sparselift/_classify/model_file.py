"""A model as a saved file. It holds its own codes, so it answers alike in every release."""

from collections.abc import Mapping
from dataclasses import astuple, replace
from typing import Any

import numpy as np

from sparselift._classify.blocks import KINDS, LONGEST_SPAN, SCOPES, Block
from sparselift._classify.feature_map import FeatureMap
from sparselift._classify.label_file import pack_labels, unpack_labels
from sparselift._classify.model import Model, padded
from sparselift._codes.codes import Codes
from sparselift._kernels.workspace import CONTRAST, Scopes
from sparselift._store import store
from sparselift._types import StrPath

KIND = "classifier"

# Format 1 does not record these.
_FORMAT_1 = {
    "blocks": [
        ["bias"], ["capitals"], ["concept sum"], ["concept sum", "negated"],
        ["concept sum", "opening"], ["concept max"], ["word"],
        ["ngrams", "all", 2, 5, 0], ["pairs", "all", 1, 1, 1 << 61],
        ["skip pairs", "all", 2, 3, 2 << 61], ["concept pairs", "all", 1, 1, 3 << 61],
    ],
    "scopes": [4, 3, 40, 0.4],
}  # fmt: skip


def write_model(
    path: StrPath, model: Model, class_weight: Any, seed: int, extra: Mapping[str, Any]
) -> None:
    """Save a model, with the options of the ``Classifier`` that would train it again."""
    features = model.features
    arrays, details = ({}, {}) if features.codes is None else features.codes._pack()
    arrays |= store.pack_strings("words", features.words) | {
        "words.keys": features.word_keys,
        "words.weights": features.weights,
        "words.roles": features.roles,
        "keys": features.keys,
        "folded": store.narrow(np.asarray(features.folded_codes)),
        "table": model.table[:, : len(model.bias)],
        "scales": model.scales,
        "bias": model.bias,
        "fingerprints": model.fingerprints,
    }
    if isinstance(class_weight, Mapping):
        class_weight = [float(class_weight.get(label, 1)) for label in model.labels.values]
    details |= {"class_weight": class_weight, "random_state": seed}
    details |= {"outlier_score": model.outlier_score, "text_column": model.text_column}
    details |= {"blocks": [*map(astuple, features.blocks)], "scopes": features.scopes}
    details |= {"min_confidence": model.min_confidence, **extra}
    store.write(path, KIND, arrays, details | pack_labels(model.labels))


def read_model(path: StrPath) -> Model:
    return unpack_model(store.read(path, KIND))


def unpack_options(saved: store.Saved, model: Model) -> dict[str, Any]:
    class_weight = saved.detail("class_weight", list, str, type(None))
    if isinstance(class_weight, list):
        class_weight = dict(zip(model.labels.values, class_weight, strict=False))
    return {"class_weight": class_weight, "random_state": saved.detail("random_state", int)}


def unpack_model(saved: store.Saved) -> Model:
    if saved.format == 1:
        details = saved.details | _FORMAT_1 | {"outlier_score": saved.detail("doubt", float)}
        arrays = saved.arrays | {"fingerprints": np.zeros(0, np.int64)}
        saved = replace(saved, details=details | {"min_confidence": None}, arrays=arrays)
    features, labels = _unpack_features(saved), unpack_labels(saved)
    table = padded(saved.array("table", np.int8, features.n_rows, labels.n_columns))
    scales = saved.array("scales", np.float32, features.n_rows).copy()
    if saved.format == 1:  # It has the three folded rows of each code side by side.
        first = features.hashed_rows.stop
        order = np.arange(first, features.n_rows).reshape(-1, 3).T.ravel()
        table[first:], scales[first:] = table[order], scales[order]
    outlier_score = saved.detail("outlier_score", float)
    saved.require(np.isfinite(outlier_score), "outlier_score is not finite")
    bias = saved.array("bias", np.float32, labels.n_columns).copy()
    text_column = saved.detail("text_column", str, list, type(None))
    saved.require(all(isinstance(name, str) for name in text_column or ()), "a column has no name")
    least = saved.detail("min_confidence", float, type(None))
    saved.require(0 <= (least or 0) <= 1, "min_confidence is out of range")
    seen = saved.array("fingerprints", np.int64, None).copy()
    return Model(features, labels, table, scales, bias, outlier_score, text_column, least, seen)


def _unpack_features(saved: store.Saved) -> FeatureMap:
    codes = Codes._unpack(saved) if "codes.error" in saved.details else None
    words = saved.strings("words")
    weights = saved.array("words.weights", np.float32, len(words) + 1).copy()
    saved.require(weights.min() > 0, "a word's weight is not positive")
    try:
        blocks = tuple(Block(*fields) for fields in saved.detail("blocks", list))
        *reaches, weight = saved.detail("scopes", list)
        scopes = Scopes._make([*(int(np.int32(reach)) for reach in reaches), float(weight)])
        valid = blocks[0] == Block("bias") and Block("word") in blocks and np.isfinite(weight)
        for b in blocks:
            valid &= b.kind in KINDS and b.scope in SCOPES and np.int64(b.salt) >= 0
            valid &= b.low in range(1, b.high + 1) and b.high <= LONGEST_SPAN
    except (IndexError, OverflowError, TypeError, ValueError):
        valid = False
    saved.require(
        valid and len(set(blocks)) == len(blocks) < 256, "its blocks are of no known kind"
    )
    return FeatureMap(
        blocks,
        scopes,
        codes,
        words,
        saved.array("words.keys", np.int64, len(words)).copy(),
        weights,
        saved.indices("words.roles", len(weights), below=CONTRAST + 1).astype(np.uint8),
        saved.array("keys", np.int64, None).copy(),
        saved.indices("folded", None, below=len(codes or ())).astype(np.int64),
    )
