"""What an audit found, as plain data that prints as tables and writes a page."""

from dataclasses import dataclass

from sparselift._report.table import text_table
from sparselift._types import StrPath


@dataclass(frozen=True)
class Leak:
    """What came back from some texts. Case, repeats and punctuation do not count."""

    n_texts: int
    texts: float  # The share of texts with every word back, and no other.
    words: float  # The share of words that came back.
    precision: float | None  # The share of the words claimed that were right.
    certain: float  # The share of texts whose answer fits, which shows without the texts.


@dataclass(frozen=True)
class Trial:
    defence: str
    neighbours: float | None  # The share of nearest neighbours that the defence keeps.
    overall: Leak
    by_length: dict[str, Leak]


@dataclass(frozen=True)
class Audit:
    """A ``Trial`` for each defence, the first being none. Its shares are lower bounds."""

    n_texts: int
    n_searched: int  # The texts among which neighbours were looked for.
    n_attacked: int
    coverage: float  # The share of tokens that the table knows; others leave no trace.
    trials: list[Trial]

    def __str__(self) -> str:
        overall, by_length = (text_table(h, rows, "<" + ">" * 9) for h, *rows in self._tables())
        return (
            f"Attacked {self.n_attacked:,} of {self.n_texts:,} texts. "
            f"The table knows {self.coverage:.0%} of their tokens; others leave no trace.\n\n"
            f"{overall}\n\nTexts / words back, by the number of known tokens:\n\n{by_length}\n\n"
            "These are lower bounds: a better attack may get more."
        )

    def to_html(self, path: StrPath, *, title: str = "What stored vectors give away") -> None:
        """Write one offline page, with charts. It holds no text of yours."""
        from sparselift._report.page import write_page

        write_page(path, "audit", title=title, found=self, tables=self._tables())

    def _tables(self) -> list[list[list[str]]]:
        bands = self.trials[0].by_length
        overall = [
            ["defence", "texts back", "words back", "precision", "certain", "neighbours kept"]
        ]
        by_length = [["defence", *bands], ["(texts)", *(f"{b.n_texts:,}" for b in bands.values())]]
        for trial in self.trials:
            leak = trial.overall
            shares = leak.texts, leak.words, leak.precision, leak.certain, trial.neighbours
            overall.append([trial.defence, *("-" if s is None else f"{s:.0%}" for s in shares)])
            cells = (f"{band.texts:.0%} / {band.words:>4.0%}" for band in trial.by_length.values())
            by_length.append([trial.defence, *cells])
        return [overall, by_length]
