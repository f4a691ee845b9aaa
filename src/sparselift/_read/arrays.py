"""Read a matrix from a ``.npy`` or ``.npz`` file, trusting nothing that its headers claim."""

import math
import warnings
from tokenize import TokenError
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.lib import format as npy

from sparselift._errors import InputError, listing
from sparselift._read.archives import archive_members, is_zip
from sparselift._read.source import Source, damaged, open_source
from sparselift._types import Array, StrPath

_WANTED = "rows saved by numpy.save, numpy.savez or scipy.sparse.save_npz"
_CHUNK = 1 << 24
_MOST_EMPTY_ROWS = 10_000_000


def read_rows(path: StrPath) -> Any:
    """A two-dimensional array of numbers, or a CSR matrix. ``-`` is standard input.

    Of several arrays it takes the one named ``rows``, or else the only table of numbers.
    """
    with open_source(path) as source:
        name, arrays = source.name, _arrays(source)
    if {"format", "shape", "data"} <= arrays.keys():
        return _sparse(name, arrays)
    numbers = {key: a for key, a in arrays.items() if a is not None and a.dtype.kind in "fiub"}
    tables = {key: array for key, array in numbers.items() if array.ndim == 2} or numbers
    if not tables:
        raise InputError(
            f"{name} holds no array of numbers. If it holds Python objects, they are never opened, "
            "because that can run code. Save the rows with numpy.save(path, numpy.stack(rows))."
        )
    if len(tables) > 1 and "rows" not in tables:
        raise InputError(
            f"{name} holds several arrays: {listing(list(tables))}. "
            "Save the rows alone, or under the name rows."
        )
    rows = tables.get("rows", next(iter(tables.values())))
    if rows.ndim not in (1, 2) or not rows.shape[-1]:
        raise InputError(f"{name} has shape {rows.shape}. Save one row of numbers for each text.")
    return np.atleast_2d(rows)


def _arrays(source: Source) -> dict[str, Array | None]:
    if source.head.startswith(npy.MAGIC_PREFIX):
        return {"rows": _array(source)}
    if not is_zip(source):
        source.refuse_foreign(_WANTED)
        raise InputError(f"{source.name} is not a .npy or .npz file. Give {_WANTED}.")
    arrays = {}
    for member in archive_members(source):
        if member.path.suffix == ".npy":
            with member.source(source) as inside:
                arrays[member.path.stem] = _array(inside)
    if not arrays:
        raise InputError(f"{source.name} is an archive with no NumPy array in it. Give {_WANTED}.")
    return arrays


def _array(source: Source) -> Array | None:
    """The array in a ``.npy`` stream, or None if it is pickled. Memory grows only as data comes."""
    try:
        old = npy.read_magic(source.file) == (1, 0)
        with warnings.catch_warnings(action="ignore"):  # NumPy remarks on Python 2's headers.
            header = (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(source.file)
    except InputError:
        raise
    except (ValueError, TypeError, SyntaxError, TokenError, RecursionError):
        raise damaged(source.name, "its header is not NumPy's") from None
    shape, by_column, dtype = header
    if dtype.hasobject:
        return None
    size, data = math.prod(shape) * dtype.itemsize, bytearray()
    while len(data) <= size and (chunk := source.file.read(min(_CHUNK, size + 1 - len(data)))):
        data += chunk
    if len(data) > size >= 0 and data[size:] == npy.MAGIC_PREFIX[:1]:
        raise InputError(f"{source.name} holds several arrays end to end. Save them as one.")
    try:
        if len(data) == size:
            return np.ndarray(shape, dtype, data, order="F" if by_column else "C")
    except (ValueError, TypeError, OverflowError):
        pass
    raise damaged(source.name, f"its data does not match the shape {shape} in its header")


def _sparse(name: str, arrays: dict[str, Any]) -> Any:
    """The matrix that ``scipy.sparse.save_npz`` wrote, with every index checked."""
    try:
        form, shape, data = arrays["format"].astype(str).item(), arrays["shape"], arrays["data"]
        if form not in ("csr", "csc", "coo"):
            raise InputError(f"{name} is a {form!r} matrix. Save matrix.tocsr() instead.")
        if len(shape) != 2 or max(shape) > len(data) + _MOST_EMPTY_ROWS:
            raise ValueError("its shape is impossible")
        if form == "coo":
            places = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
            return sp.coo_array((data, tuple(places)), shape=tuple(shape)).tocsr()
        kind = sp.csr_array if form == "csr" else sp.csc_array
        matrix = kind((data, arrays["indices"], arrays["indptr"]), shape=tuple(shape))
        if (np.diff(matrix.indptr) < 0).any():
            raise ValueError("its rows overlap")
        matrix.check_format(full_check=True)
        return matrix.tocsr()
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, AttributeError, IndexError, OverflowError) as error:
        raise damaged(name, error) from None
