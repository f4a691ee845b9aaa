"""Check the rows to recover, and tell from their values how finely they were stored."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sparselift._errors import InputError
from sparselift._types import Array, BoolArray, Float64Array

# What float32 arithmetic may add to any entry of a sum, as a share of the largest entry.
_ARITHMETIC = 1e-5
_FLOAT32 = np.finfo(np.float32)
_HALF_TYPES = [(11, 2.0**-24), (8, 0.0)]  # Bits and finest step of float16 and bfloat16.


def as_rows(rows: Any, width: int, expected: str) -> Any:
    """A two-dimensional array or CSR matrix of finite numbers. ``expected`` explains the width."""
    if not sparse.issparse(rows):
        if hasattr(rows, "detach"):  # A PyTorch tensor, perhaps of a type that NumPy lacks.
            rows = rows.detach().cpu()
            rows = rows.float() if "bfloat16" in str(rows.dtype) else rows
        try:
            rows = np.asarray(rows)
            rows = np.array(rows.tolist(), float) if rows.dtype == object else rows
        except (TypeError, ValueError):
            raise InputError("rows must be rows of numbers, all of one length.") from None
        rows = rows.reshape(0, width) if rows.shape == (0,) else rows
    if rows.dtype.kind not in "fiub":
        raise InputError(f"rows must hold real numbers; got {rows.dtype}.")
    if rows.ndim != 2:
        raise InputError(
            f"rows must have one row for each text; got shape {rows.shape}. "
            "Wrap a single vector in a list: [vector]."
        )
    if rows.shape[1] != width:
        raise InputError(
            f"The rows have {rows.shape[1]:,} columns, but {expected} {width:,}. "
            "Use the table and the options that made them."
        )
    if sparse.issparse(rows):
        rows = sparse.csr_array(rows, dtype=np.float64, copy=True)
        rows.sum_duplicates()
        largest = abs(rows).max(axis=1).toarray().ravel() if rows.shape[0] else np.zeros(0)
    else:
        largest = np.maximum(rows.max(axis=1), -rows.min(axis=1).astype(float))
    usable = (largest == 0) | ((largest >= _FLOAT32.tiny) & (largest <= _FLOAT32.max))
    if not usable.all():
        raise InputError(
            f"Row {usable.argmin()} holds NaN or infinity, or is out of float32's range. "
            "Remove that row or encode its text again."
        )
    return rows


@dataclass(frozen=True)
class Target:
    """One row, and how far each entry may be from the sum that it stands for.

    ``tols`` starts with the rounding of float32 arithmetic. If the values look as if they were
    stored more coarsely, that follows. ``floor`` is the rounding that the row's type implies: an
    answer that fits more closely than that may do so by luck.
    """

    values: Float64Array
    tols: list[Float64Array]
    scaled: bool  # Whether the sum was multiplied by an unknown number.
    floor: Float64Array | float = 0.0

    @classmethod
    def of(cls, row: Array, *, scaled: bool) -> "Target":
        values = np.asarray(row, np.float64)
        fine = np.full(len(values), _ARITHMETIC * np.abs(values).max(initial=0))
        coarse = _storage_error(values) if values.any() else None
        floor = np.spacing(np.abs(row)).astype(float) / 2 if row.dtype.kind == "f" else 0.5
        return cls(values, [fine] if coarse is None else [fine, fine + coarse], scaled, floor)

    def fitted(self, sums: Float64Array, tol: Float64Array) -> BoolArray:
        """Whether each sum, at some scale if that is unknown, is within ``tol`` everywhere."""
        if not self.scaled:
            return np.asarray((np.abs(sums - self.values) <= tol).all(axis=-1))
        sums = np.where(sums == 0, 1e-100, sums)
        centre, radius = self.values / sums, tol / np.abs(sums)
        return np.maximum((centre - radius).max(axis=-1), 0) <= (centre + radius).min(axis=-1)


def _storage_error(values: Float64Array) -> Float64Array | float | None:
    """The rounding error of the grid that the values lie on, whatever type now holds them."""
    sizes = np.abs(values)
    gaps = np.diff(np.unique(np.append(sizes, 0)))
    step = gaps[gaps > _ARITHMETIC * sizes.max() / 10].min()
    step = sizes.max() / np.round(sizes.max() / step)
    if step > 1e-4 * sizes.max() and _are_whole(values / step, 0.01):
        return step / 2  # Whole numbers, perhaps scaled back.
    if sizes.max() <= 256 and _are_whole(values, 0):
        return 0.5  # Too few different values for any two to be one step apart.
    fractions, exponents = np.frexp(values)
    for bits, finest in reversed(_HALF_TYPES):
        if _are_whole(fractions * 2**bits, 0):
            # Tools that work in these types round a mean, and then its normalised form.
            return np.maximum(np.ldexp(1.5, exponents - bits) * (values != 0), finest)
    for decimals in range(7):
        if sizes.max() * 10**decimals < 1e6 and _are_whole(values * 10**decimals, 0.05):
            return 0.5 / 10**decimals if sizes.max() * 10**decimals >= 1 else None
    return None


def _are_whole(values: Float64Array, within: float) -> bool:
    return bool(np.abs(values - np.round(values)).max() <= within)
