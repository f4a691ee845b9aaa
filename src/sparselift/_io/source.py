"""Open a file or standard input as a stream of bytes, unpacked, whose start is known."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import IO, Any

from sparselift._errors import InputError
from sparselift._types import StrPath

HEAD_BYTES = 1 << 18
MOST_LINE = 1 << 27
MOST_LAYERS = 4
# Text packs 3 to 10 times smaller. Any input may unpack to the allowance, whatever its ratio.
MOST_RATIO, ALLOWANCE = 200, 1 << 28
DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)

_BUFFER = 1 << 16
_PACKINGS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_FOREIGN = {
    rb"\x80[\x02-\x05]": "a pickle, which is never opened because it can run code",
    rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html\b)": "an HTML web page",
    rb"(\xef\xbb\xbf)?<\?xml ": "an XML document",
    rb"version https://git-lfs": "a Git LFS pointer (`git lfs pull` fetches the real file)",
    rb"%PDF-\d": "a PDF document",
    rb"\{\\rtf1": "a rich text document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x89HDF": "an HDF5 file",
    rb"SQLite format 3\0": "an SQLite database",
    rb"ARROW1\0": "an Arrow file",
    rb"\x28\xb5\x2f\xfd": "packed with Zstandard (unpack it first)",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive (unpack it first)",
    rb'(?s).{4}\0{4}\{"': "a safetensors file, such as saved codes or a model",
}


class Source:
    """A named stream of bytes. ``head`` is its start, which ``file`` also gives.

    ``path`` is set only if the same bytes lie on disk there, and so can be read in any order.
    """

    def __init__(
        self, name: str, file: IO[bytes], *, path: StrPath | None = None, depth: int = 0
    ) -> None:
        if depth > MOST_LAYERS:
            raise InputError(f"{name} is packed over {MOST_LAYERS} layers deep. Unpack it first.")
        self.name, self.path, self.depth = name, path, depth
        self._stream = _Stream(name, file)
        self.head = self._stream.look_ahead(HEAD_BYTES)
        self.file = io.BufferedReader(self._stream, _BUFFER)
        self._content: bytes | None = None

    @property
    def suffix(self) -> str:
        """The name's ending, such as ``.csv``, without that of its packing."""
        return PurePath(re.sub(r"\.(gz|bz2|xz)$", "", self.name.lower())).suffix

    def unpacked(self) -> "Source":
        """This source without its gzip, bzip2 or xz packing."""
        for magic, unpack in _PACKINGS.items():
            if re.match(magic, self.head):
                meter = _Meter(self.name, self.file, unpack)
                inside: Any = _Stream(self.name, meter, suspect=meter.suspect)
                return Source(self.name, inside, depth=self.depth + 1).unpacked()
        return self

    def seekable(self) -> IO[bytes]:
        """The whole content as a file that can be read in any order. The caller closes it."""
        if self.path:
            return open(self.path, "rb")
        if self._content is None:
            self._content = self.file.read()
        return io.BytesIO(self._content)

    def skip(self, size: int) -> None:
        """Pass over the next bytes, without reading them if they lie on disk."""
        size -= len(self.file.read1(min(size, _BUFFER)))  # This empties the buffer.
        if self.path:
            self._stream.skip(size)
            return
        while size and (data := self.file.read(min(size, 1 << 22))):
            size -= len(data)

    def refuse_foreign(self, wanted: str) -> None:
        """Refuse an empty file, or one of a well-known kind that cannot hold what is wanted."""
        if len(self.head) < HEAD_BYTES and not self.head.strip(b"\xef\xbb\xbf \t\r\n"):
            raise InputError(f"{self.name} is empty. Give {wanted}.")
        for magic, kind in _FOREIGN.items():
            if re.match(magic, self.head):
                raise InputError(f"{self.name} is {kind}. Give {wanted}.")


@contextmanager
def open_source(path: StrPath) -> Iterator[Source]:
    """The unpacked bytes of a file, or of standard input if ``path`` is the string ``-``."""
    if path == "-":
        stdin = getattr(sys.stdin, "buffer", None)
        if stdin is None:  # A notebook's or a test's stand-in holds text.
            stdin = io.BytesIO(sys.stdin.read().encode(errors="replace") if sys.stdin else b"")
        yield Source("standard input", stdin).unpacked()
        return
    name = os.fspath(path)
    try:
        file = open(path, "rb")  # noqa: SIM115
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check the name and the folder.") from None
    with file:
        yield Source(name, file, path=path if os.path.isfile(path) else None).unpacked()


def damaged(name: str, cause: object) -> InputError:
    """The refusal of a file that a library could not unpack or parse."""
    return InputError(f"{name} is damaged or cut off ({cause}). Download or save it again.")


def check_unpacked(name: str, unpacked: int, packed: int) -> None:
    """Refuse an archive that grows as no real data does."""
    if unpacked > max(ALLOWANCE, MOST_RATIO * packed):
        raise InputError(
            f"{name} unpacks to over {MOST_RATIO} times its size, which is past the limit. "
            "If you trust it, unpack it yourself."
        )


class _Meter:
    """Unpacks a stream, and keeps count of the bytes in and out."""

    def __init__(self, name: str, packed: IO[bytes], unpack: Callable[[Any], Any]) -> None:
        self._name, self._packed = name, _Counted(packed)
        self._file = unpack(self._packed)
        self._given = 0

    def read(self, size: int) -> bytes:
        data = self._file.read(size)
        self._given += len(data)
        check_unpacked(self._name, self._given, self._packed.count)
        return data

    def suspect(self) -> bool:
        return self._given > MOST_RATIO * self._packed.count


class _Counted:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.count = file, 0

    def read(self, size: int) -> bytes:
        data = self._file.read(min(size, 1 << 13))  # Small reads keep the count close.
        self.count += len(data)
        return data


class _Stream(io.RawIOBase):
    """A stream that can look ahead, and whose unpacking faults are refusals."""

    def __init__(self, name: str, file: Any, suspect: Callable[[], bool] = bool) -> None:
        self._name, self._file, self._suspect = name, file, suspect
        self._ahead = bytearray()
        self._ended = False

    def readable(self) -> bool:
        return True

    def look_ahead(self, size: int) -> bytes:
        while len(self._ahead) < size and not self._ended:
            self._fill(size - len(self._ahead))
        return bytes(self._ahead[:size])

    def skip(self, size: int) -> None:
        self._file.seek(max(0, size - len(self._ahead)), os.SEEK_CUR)
        del self._ahead[:size]

    def readinto(self, buffer: Any) -> int:
        if not self._ahead and not self._ended:
            self._fill(min(len(buffer), 1 << 20))
        # Parsed rows take far more memory than their bytes, so settle a doubt before parsing.
        while self._suspect() and not self._ended:
            self._fill(1 << 20)
        size = min(len(buffer), len(self._ahead))
        buffer[:size] = self._ahead[:size]
        del self._ahead[:size]
        return size

    def _fill(self, size: int) -> None:
        try:
            data = self._file.read(size)
        except (*DAMAGE, OSError) as error:
            if getattr(error, "errno", None):  # The disk's fault, not the content's.
                raise
            raise damaged(self._name, error) from None
        self._ahead += data
        self._ended = not data
