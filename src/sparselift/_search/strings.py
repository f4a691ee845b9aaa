"""Strings that stay in a memory-mapped file until they are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from sparselift._search.analysis import offsets_of
from sparselift._store import store
from sparselift._types import Array


@dataclass(frozen=True)
class Strings:
    """UTF-8 end to end, with the offset of each string and of the end."""

    data: Array
    offsets: Array

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        joined = "".join(strings)
        data = joined.encode("utf-8", "surrogatepass")
        pieces = (
            strings
            if len(data) == len(joined)
            else (string.encode("utf-8", "surrogatepass") for string in strings)
        )
        sizes = np.fromiter(map(len, pieces), np.int64, len(strings))
        return cls(np.frombuffer(data, np.uint8), offsets_of(sizes))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def take(self, rows: Array) -> list[str]:
        data = self.data.data
        spans = zip(self.offsets[rows].tolist(), self.offsets[rows + 1].tolist(), strict=True)
        return [str(data[start:stop], "utf-8", "surrogatepass") for start, stop in spans]

    def pack(self, name: str) -> dict[str, Array]:
        return {f"{name}.utf8": self.data, f"{name}.sizes": store.narrow(np.diff(self.offsets))}

    @classmethod
    def unpack(cls, saved: store.Saved, name: str, count: int | None) -> Self:
        data = saved.array(f"{name}.utf8", np.uint8, None)
        offsets = saved.offsets(f"{name}.sizes", count, total=len(data))
        try:
            str(data.data, "utf-8", "surrogatepass")
        except UnicodeDecodeError:
            saved.refuse(f"{name} is not UTF-8")
        first_bytes = data[offsets[offsets < len(data)]]
        saved.require((first_bytes >> 6 != 2).all(), f"{name} is cut inside a character")
        return cls(data, offsets)
