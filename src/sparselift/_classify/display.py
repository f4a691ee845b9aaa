"""An explanation for a terminal and for a notebook."""

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING

from sparselift._store.escape import one_line, printable

if TYPE_CHECKING:
    from sparselift._classify.results import Explanation, Word

_WORDS_LISTED, _CONCEPTS_LISTED, _LONGEST_WORD, _BAR = 12, 3, 24, 10


def pieces(explanation: "Explanation") -> Iterator[tuple[str, str]]:
    """The text of a table of the weightiest words, in pieces that each have a rich style."""
    from rich.cells import cell_len

    words = explanation.words
    listed = sorted(words, key=lambda word: -abs(word.weight))[:_WORDS_LISTED]
    listed.sort(key=lambda word: word.start)
    names = [one_line(word.text[:_LONGEST_WORD]) for word in listed]
    width, largest = max(map(cell_len, names), default=0), _largest(explanation)
    yield one_line(str(explanation.label)), "bold"
    yield f"  {_summary(explanation)}", ""
    for word, name in zip(listed, names, strict=True):
        bar = ("+" if word.weight > 0 else "-") * round(_BAR * abs(word.weight) / largest)
        note = _note(word)
        line = f"\n  {name}{' ' * (width - cell_len(name))} {word.weight:+6.2f}  {bar:{_BAR}}"
        yield line if note else line.rstrip(), "green" if word.weight > 0 else "red"
        if note:
            yield f"  {one_line(note)}", "dim"
    if len(words) > len(listed):
        rest = sum(word.weight for word in words) - sum(word.weight for word in listed)
        yield f"\n  and {len(words) - len(listed):,} more: {rest:+.2f}", "dim"
    if explanation.concepts:
        yield f"\n  concepts: {one_line(_concepts(explanation))}", "cyan"


def shaded(explanation: "Explanation") -> Iterator[tuple[str, float, str]]:
    """The whole text in pieces, each with a strength from -1 to 1 and a tip. Gaps have no tip."""
    text, largest, done = explanation.text, _largest(explanation), 0
    for word in explanation.words:
        yield text[done : word.start], 0.0, ""
        concepts = "".join(f"\n{concept.name} {concept.weight:+.2f}" for concept in word.concepts)
        new = "" if word.seen else ", not seen in training"
        yield word.text, word.weight / largest, f"{word.weight:+.2f}{new}{concepts}"
        done = word.end
    yield text[done:], 0.0, ""


def html(explanation: "Explanation") -> str:
    """The text with its words shaded. The styles are inline, as a notebook needs them."""

    def safe(text: object) -> str:
        return escape(printable(str(text)))

    parts = []
    for piece, strength, tip in shaded(explanation):
        colour = f"rgba({'30,160,90' if strength > 0 else '220,60,50'},{0.55 * abs(strength):.2f})"
        mark = f'<span title="{safe(tip)}" style="background:{colour}">{safe(piece)}</span>'
        parts.append(mark if tip else safe(piece))
    # The two classes keep MathJax from reading "$5 or $6" as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{safe(explanation.label)}</b> '
        f'{_summary(explanation)}<div style="white-space:pre-wrap;line-height:1.8">'
        f"{''.join(parts)}</div><small>{safe(_concepts(explanation))}</small></div>"
    )


def _largest(explanation: "Explanation") -> float:
    return max((abs(word.weight) for word in explanation.words), default=0) or 1


def _summary(explanation: "Explanation") -> str:
    score, bias = explanation.score, explanation.bias
    sums = f"score {score:+.2f} = bias {bias:+.2f}, words {score - bias:+.2f}"
    return f"{explanation.confidence:.0%}  ({sums})"


def _note(word: "Word") -> str:
    if word.seen:
        return ""
    return f"new word, by {word.concepts[0].name}" if word.concepts else "new word"


def _concepts(explanation: "Explanation") -> str:
    listed = explanation.concepts[:_CONCEPTS_LISTED]
    return ", ".join(f"{concept.name} {concept.weight:+.2f}" for concept in listed)
