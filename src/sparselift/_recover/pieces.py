"""Read a table with the parts of words too, since model2vec's means are over those as well."""

import json
from collections.abc import Iterable
from pathlib import Path

from sparselift._codes.vectors import Vectors
from sparselift._read.vectors import hub, model2vec
from sparselift._read.vectors.selection import Selection
from sparselift._types import Array

CONTINUES = "##"


def read_with_pieces(source: str) -> Vectors:
    """As ``Vectors.read``, with the tokens of a model2vec model that go on a word: ``##ing``."""
    folder = Path(hub.download(source) if hub.is_hub_address(source) else source)
    for model in (folder, folder / "0_StaticEmbedding"):
        if all((model / name).is_file() for name in model2vec.FILES):
            selection = _EveryToken(model / "tokenizer.json")
            return Vectors(
                *selection.finish(source, model2vec.read_model2vec(source, model, selection))
            )
    return Vectors.read(source)


class _EveryToken(Selection):
    """The words that the reader offers, and then the tokeniser's other tokens."""

    def __init__(self, path: Path) -> None:
        super().__init__(None, None)
        self.path = path

    def take_rows(self, entries: Iterable[tuple[str | bytes, int]]) -> Array:
        words, tokeniser = list(entries), json.loads(self.path.read_bytes())
        vocab, added = tokeniser["model"]["vocab"], tokeniser.get("added_tokens") or []
        ids = (
            vocab.items() if isinstance(vocab, dict) else ((t, i) for i, (t, _) in enumerate(vocab))
        )
        seen = {row for _, row in words} | {token["id"] for token in added if token.get("special")}
        pieces = {
            CONTINUES + token.removeprefix(CONTINUES): row
            for token, row in ids
            if row not in seen and not token.startswith("[unused")
        }
        return super().take_rows([*words, *pieces.items()])
