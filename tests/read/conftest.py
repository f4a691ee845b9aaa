import io
import sys

import pytest


@pytest.fixture
def save(tmp_path):
    """Write a text or bytes to a file, exactly, and give its path."""

    def write(content, name="data.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def pipe(monkeypatch):
    """Put a text or bytes on standard input, and give its name."""

    def write(content):
        data = content if isinstance(content, bytes) else content.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"

    return write
