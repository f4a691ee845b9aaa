"""``sparselift inspect``: the concepts of words and texts, and the words of concepts."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sparselift._cli.terminal import (
    AsJson,
    CodesSource,
    announce_compiling,
    say,
    show,
    show_json,
    show_table,
)
from sparselift._errors import OptionError
from sparselift._store.escape import one_line
from sparselift._store.output import check_output

if TYPE_CHECKING:
    from sparselift._report.gallery import Gallery

_WORDS_A_ROW = 6


def inspect(
    words: Annotated[
        list[str] | None,
        typer.Argument(metavar="[WORD]...", help="Words, or sentences in quotes."),
    ] = None,
    concepts: Annotated[
        list[str] | None,
        typer.Option("--concept", "-c", help="A concept's id or name. May be repeated."),
    ] = None,
    codes: CodesSource = "en",
    top: Annotated[
        int, typer.Option("--top", "-n", min=1, help="How many concepts or words to show.")
    ] = 10,
    unmask: Annotated[
        bool, typer.Option("--unmask", help="Show obscene concepts and words too.")
    ] = False,
    html: Annotated[
        Path | None, typer.Option("--html", help="Write a concept browser: one offline page.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a word's concepts and similar words, or a concept's words.

    With neither, list all concepts.
    """
    from sparselift._codes.bundled import resolve_codes
    from sparselift._report.gallery import Gallery

    if html is not None and (concepts or as_json):
        raise OptionError("--html writes a page of all concepts; leave out --concept and --json.")
    check_output(html, codes)
    announce_compiling()
    gallery = Gallery(resolve_codes(codes), unmask)
    if html is not None:
        from sparselift._report.browser import write_browser

        write_browser(html, gallery, " ".join(words) if words else None)
        say(f"Wrote {html}. Open it in a browser.")
        return
    # Look everything up first, so that a mistake leaves no half answer on stdout.
    texts = [_describe_text(gallery, text, top) for text in words or ()]
    ids = [_concept_id(gallery, concept) for concept in concepts or ()]
    if not texts and not ids:
        say(f"{gallery.codes!r}")
        ids = list(range(len(gallery.names)))
    described = [_describe_concept(gallery, concept, top) for concept in ids]
    if as_json:
        for item in (*texts, *described):
            show_json(item)
    else:
        _print(texts, described)
    shown = [*described, *(concept for text in texts for concept in text["concepts"])]
    if any(concept["masked"] for concept in shown):
        say("Obscene concepts are masked; --unmask shows them.")


def _concept_id(gallery: "Gallery", concept: str) -> int:
    if concept in gallery.names and not concept.isdecimal():
        return gallery.names.index(concept)
    return gallery.codes._concept_id(int(concept) if concept.isdecimal() else concept)


def _describe_concept(gallery: "Gallery", concept: int, n: int) -> dict[str, Any]:
    return {
        "id": concept,
        "name": gallery.names[concept],
        "masked": gallery.hides(concept),
        "n_words": gallery.size(concept),
        "words": gallery.words(concept, n),
    }


def _describe_text(gallery: "Gallery", text: str, n: int) -> dict[str, Any]:
    """A word's code, or the sum of the codes of a text's words."""
    import numpy as np

    codes = gallery.codes
    rows = np.empty(0) if text in codes else codes._vocabulary.ids([text])[0]
    known = rows[rows >= 0].tolist() or [codes._row(text)]
    weights = np.ravel(codes.matrix[known].sum(axis=0))
    strongest = np.argsort(-weights, kind="stable")[: min(n, np.count_nonzero(weights))]
    similar = gallery.similar(text, n) if text in codes else []
    return {
        "text": text,
        "known_words": [codes.words[row] for row in known],
        "n_concepts": int(np.count_nonzero(weights)),
        "concepts": [
            _describe_concept(gallery, concept, _WORDS_A_ROW) | {"weight": float(weights[concept])}
            for concept in strongest.tolist()
        ],
        "similar": [asdict(other) for other in similar],
    }


def _print(texts: list[dict[str, Any]], concepts: list[dict[str, Any]]) -> None:
    for i, text in enumerate(texts):
        if i:
            show()
        show(one_line(f"{text['text']}: {len(text['concepts'])} of {text['n_concepts']} concepts"))
        rows = [
            (f"{c['weight']:.2f}", str(c["id"]), c["name"], " ".join(c["words"]))
            for c in text["concepts"]
        ]
        show_table(("weight", "id", "concept", "its words"), rows, ">><<")
        if text["similar"]:
            similar = ", ".join(f"{w['word']} {w['score']:.2f}" for w in text["similar"])
            show(one_line(f"similar: {similar}"))
    if concepts:
        if texts:
            show()
        rows = [
            (str(c["id"]), c["name"], f"{c['n_words']:,}", " ".join(c["words"])) for c in concepts
        ]
        show_table(("id", "concept", "size", "its words"), rows, "><><")
