"""Choose the text and label columns: as asked, else by their names, else by what they hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from sparselift._errors import InputError, OptionError, listing
from sparselift._read.datasets import names
from sparselift._read.datasets.grid import Column, Grid, NameOrNumber, Row, Wanted
from sparselift._read.datasets.header import NUMBER


@dataclass(frozen=True)
class _Profile:
    """What a column holds in a sample of rows."""

    filled: int
    distinct: int
    letters: float
    """The mean number of letters a row."""
    wordy: bool
    """Whether most cells are several words."""
    numeric: bool

    @property
    def repeats(self) -> bool:
        return self.distinct <= 0.75 * self.filled


def wanted_for(*columns: Column, labels: bool = False, **known: Any) -> Wanted:
    """What asking for these columns says about the file."""
    for column in columns:
        if isinstance(column, bool) or not isinstance(column, str | Integral | None):
            raise OptionError(f"A column is a name or a position from 0; got {column!r}.")
    positions = [_position(column) for column in columns if column is not None]
    asked = tuple(c for c in columns if isinstance(c, str) and _position(c) is None)
    return Wanted(asked, labels, any(positions), **known)


def find(grid: Grid, column: str | int, role: str) -> int:
    """The index of a column that the user named."""
    found = named(grid, column) if isinstance(column, str) else []
    if len(found) > 1:
        raise InputError(
            f"{grid.name} has {len(found)} columns called {column!r}. Choose one by its position, "
            f"as in {role}={found[0]} or --{role} {found[0] + 1}."
        )
    if found:
        return found[0]
    position = _position(column)
    if position is not None and -len(grid.columns) <= position < len(grid.columns):
        return position % len(grid.columns)
    raise OptionError(
        f"{grid.name} has no column {column!r}. Its columns are {listing(grid.columns, 20)}. "
        f"{_remedy(role)}"
    )


def named(grid: Grid, name: str) -> list[int]:
    """The columns of exactly this name, or else of this name in any case."""
    exact = [at for at, column in enumerate(grid.columns) if column == name]
    plain = names.plain(name)
    return exact or [at for at, column in enumerate(grid.columns) if names.plain(column) == plain]


def choose_text(grid: Grid, sample: Sequence[Row], label: int | None = None) -> int:
    """The column of texts."""
    others = [at for at in range(len(grid.columns)) if at != label]
    if not others:
        raise InputError(f"{grid.name} has one column, but texts and labels need one each.")
    if len(others) == 1:
        return others[0]
    if len(plainly := [at for at in named(grid, "text") if at != label]) == 1:
        return plainly[0]
    held = {at: _profile(sample, at) for at in others}
    longest = max(profile.letters for profile in held.values())
    # A "review" column of a few short values holds labels, whatever it is called.
    long = [at for at in others if held[at].letters >= longest / 4 > 0]
    varied = [at for at in others if at in long or (held[at].letters and not held[at].repeats)]
    candidates = _best_named(grid, varied, names.TEXT)
    if not candidates:
        candidates = _narrowed(
            long,
            lambda at: names.rank(grid.columns[at], names.LABEL) is None,
            lambda at: not names.is_bookkeeping(grid.columns[at]),
            lambda at: held[at].wordy,
            lambda at: not held[at].repeats,
        )
        most = max((held[at].letters for at in candidates), default=0)
        candidates = [at for at in candidates if held[at].letters > most / 2]
    if len(candidates) != 1:
        raise _ambiguous(grid, sample, candidates or others, "text")
    return candidates[0]


def label_by_name(grid: Grid, text: int | None) -> int | None:
    """The column that is plainly called the label."""
    found = [at for at in named(grid, "label") if at != text]
    return found[0] if len(found) == 1 else None


def choose_label(grid: Grid, sample: Sequence[Row], text: int, *, required: bool) -> int | None:
    """The column of labels. If they are not required, only a column that clearly holds them."""
    held = {at: _profile(sample, at) for at in range(len(grid.columns)) if at != text}
    filled = [at for at, profile in held.items() if profile.filled]
    candidates = _best_named(grid, filled, names.LABEL)
    if not candidates:
        others = [at for at in filled if not names.is_bookkeeping(grid.columns[at])]
        too_few_to_repeat = required and len(sample) < 20
        candidates = _narrowed(
            [at for at in others if held[at].repeats or too_few_to_repeat],
            lambda at: held[at].repeats,
            lambda at: held[at].distinct > 1,
            lambda at: not names.is_about_text(grid.columns[at]),
            lambda at: held[at].repeats or not held[at].numeric,
        )
    if len(candidates) == 1:
        return candidates[0]
    if not required:
        return None
    if candidates:
        raise _ambiguous(grid, sample, candidates, "label")
    if not held or grid.unit == "file":
        raise InputError(
            f"{grid.name} has texts but no labels. Add a column of labels, or a folder for each "
            "class. (In Python, require_labels=False reads the texts alone.)"
        )
    raise InputError(
        f"{grid.name} has no column that looks like labels. "
        f"Its columns are {listing(grid.columns, 20)}. {_remedy('label')}"
    )


def column_names(grid: Grid, text: int, label: int | None = None) -> list[str]:
    """The columns' names, where those made up say which holds the text and which the label."""
    roles = {} if grid.named else {text: "text", label: "label"}
    return [roles.get(at, name) for at, name in enumerate(grid.columns)]


def _position(column: str | int) -> int | None:
    if isinstance(column, NameOrNumber):
        is_number = column.isascii() and column.isdigit() and len(column) < 9 and int(column) > 0
        return int(column) - 1 if is_number else None
    return None if isinstance(column, str) else int(column)


def _profile(sample: Sequence[Row], at: int) -> _Profile:
    values = [value[:400] for _, cells in sample if (value := cells[at].strip())]
    return _Profile(
        filled=len(values),
        distinct=len(set(map(str.casefold, values))),
        letters=sum(sum(map(str.isalpha, value)) for value in values) / len(sample),
        wordy=2 * sum(" " in value for value in values) > len(values),
        numeric=all(map(NUMBER.fullmatch, values)),
    )


def _narrowed(among: list[int], *tests: Callable[[int], bool]) -> list[int]:
    """The columns that pass each test in turn. A test that none passes is ignored."""
    for test in tests:
        among = list(filter(test, among)) or among
    return among


def _best_named(grid: Grid, among: list[int], ranks: tuple[str, ...]) -> list[int]:
    found = {at: r for at in among if (r := names.rank(grid.columns[at], ranks)) is not None}
    best = min(found.values(), default=0)
    return [at for at in found if found[at] == best]


def _ambiguous(grid: Grid, sample: Sequence[Row], among: list[int], role: str) -> InputError:
    def described(at: int) -> str:
        example = next((cells[at] for _, cells in sample if cells[at].strip()), "")
        return f"{grid.columns[at]!r} (such as {example[:30]!r})"

    more = f" or {len(among) - 8} more" if len(among) > 8 else ""
    return InputError(
        f"{grid.name}: the {role} column is ambiguous. It could be "
        f"{' or '.join(map(described, among[:8]))}{more}. {_remedy(role)}"
    )


def _remedy(role: str) -> str:
    return f"Choose with --{role} (a name, or a number from 1) or {role}= (a name, or from 0)."
