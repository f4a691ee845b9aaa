"""What the page shows of a session, as plain values. Nothing here trains or waits."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from sparselift._errors import InputError
from sparselift._web.label.answers import Ids
from sparselift._web.label.estimate import FEWEST_SAMPLED
from sparselift._web.label.guesses import SHOWN_CHARACTERS, Guess, Span
from sparselift._web.label.session import Mode, Session

Record = dict[str, Any]

_CHARACTERS_A_ROW = 1500
_TEXTS_A_TOPIC, _MOST_TOPICS, _LABELS_A_TOPIC = 8, 1000, 4
_STRONG_MATCH = 0.25  # A hit's word is marked if it gives this share of what its best word gives.


def state(session: Session) -> Record:
    """The counts, the classes and the accuracy."""
    answers, learner, n_reserved = session.answers, session.learner, session.corpus.n_reserved
    sizes: Counter[str] = Counter()
    origins: Counter[str] = Counter()
    for answer, n in answers.tally.items():
        for name in answers.named(answer.classes):
            sizes[name] += n
        if answer.classes:
            origins[answer.origin if answer.origin in ("file", "bulk") else "single"] += n
    skipped = (n for answer, n in answers.tally.items() if answer.first == answer.classes == ())
    classes = answers.classes().items()
    return {
        "file": session.name,
        "texts": len(session.corpus),
        "labelled": origins.total(),
        "origins": origins,
        "skipped": sum(skipped),
        "classes": [{"id": id, "name": name, "texts": sizes[name]} for name, id in classes],
        "can_undo": bool(answers.history),
        "disputed": len(session.disputed()),
        "estimate": learner.estimate,
        "sampled": len(answers.sample(n_reserved)),
        "unchecked": answers.pending.count(1, 0, n_reserved),
        "fewest_sampled": FEWEST_SAMPLED,
        "has_model": learner.guesser is not None,
        "has_index": learner.index is not None,
        "first_topic": learner.grouping and learner.grouping.first_id,
        "most_topics": most_topics(session),
        "activities": learner.activities,
        "notices": session.notices + learner.problems,
    }


def card(session: Session, mode: Mode, at: int | None = None) -> Record | None:
    """One text with its likely labels: the one at ``at``, or else the next."""
    if at is None and (at := session.next(mode)) is None:
        return None
    text, answers, guesser = session.text(at), session.answers, session.learner.guesser

    def named(guesses: list[Guess]) -> list[Record]:
        """The guesses under their present names. Merged classes add up."""
        merged: dict[str, Record] = {}
        for guess in guesses:
            if (name := answers.names[guess.id]) is not None:
                first = {"label": name, "confidence": 0, "words": guess.words}
                record = merged.setdefault(name, first)
                record["confidence"] = min(1, record["confidence"] + guess.confidence)
        return sorted(merged.values(), key=lambda record: -record["confidence"])

    reviewing = mode == "review"
    return {
        "position": at,
        "text": text[:SHOWN_CHARACTERS],
        "unshown": max(0, len(text) - SHOWN_CHARACTERS),
        "copies": session.corpus.copies[at],
        "check": at < session.corpus.n_reserved,
        "labels": answers.named(answers[at].classes),
        "guesses": named(guesser.guesses(at)) if guesser and not reviewing else [],
        "objection": named(guesser.objection(at)) if guesser and reviewing else [],
    }


def most_topics(session: Session) -> int:
    """How finely the texts may be grouped."""
    return max(1, min(len(session.corpus) // _TEXTS_A_TOPIC, _MOST_TOPICS))


def topics(session: Session) -> list[Record]:
    """Each topic, with the commonest labels among its texts, which show whether it is mixed."""
    if (grouping := session.learner.grouping) is None:
        return []
    topic_of, answers = grouping.found.labels_.tolist(), session.answers
    votes: list[Counter[Ids]] = [Counter() for _ in grouping.found.topics_]
    for at, answer in answers.answers.items():
        if answer.classes and topic_of[at] >= 0:
            votes[topic_of[at]][answer.classes] += 1
    records = []
    for topic, own in zip(grouping.found.topics_, votes, strict=True):
        labels: Counter[str] = Counter()
        for ids, n in own.items():
            labels.update(dict.fromkeys(answers.named(ids), n))
        records.append(
            {
                "id": grouping.first_id + topic.id,
                "name": topic.name,
                "words": topic.words,
                "size": topic.size,
                "unlabelled": topic.size - own.total(),
                "labels": labels.most_common(_LABELS_A_TOPIC),
            }
        )
    return records


def in_topic(session: Session, topic: int) -> list[int]:
    """A topic's unlabelled texts. They are in random order, so the first give a fair look."""
    grouping = session.learner.grouping
    if grouping is None or not 0 <= topic - grouping.first_id < len(grouping.found.topics_):
        raise InputError(f"There is no topic {topic} now. Look at the new topics first.")
    members = np.flatnonzero(grouping.found.labels_ == topic - grouping.first_id).tolist()
    return [at for at in members if not session.answers[at].classes]


def in_class(session: Session, name: str | None) -> list[int]:
    """A class's texts, or for None those that were skipped."""
    answers = session.answers
    ids = {id for id, own in enumerate(answers.names) if own == name}
    if name is None:
        return [at for at, a in answers.answers.items() if a.first == a.classes == ()]
    return [at for at, a in answers.answers.items() if not ids.isdisjoint(a.classes)]


def rows(session: Session, positions: Sequence[int], limit: int) -> Record:
    """The first of these texts."""
    return {"rows": [_row(session, at, []) for at in positions[:limit]], "total": len(positions)}


def hits(session: Session, query: str, limit: int) -> Record:
    """The best hits of a search, with the words that matched. This needs no lock."""
    index, found = session.learner.index, []
    for hit in index.search([query], k=limit, explain=True)[0] if index is not None else ():
        best = max((match.weight for match in hit.matches), default=0)
        strong = (match for match in hit.matches if match.weight >= _STRONG_MATCH * best > 0)
        words = [Span(match.start, match.end, match.weight / best) for match in strong]
        with session.lock:
            found.append(_row(session, int(hit.id), words))
    return {"rows": found, "total": None}


def _row(session: Session, at: int, words: list[Span]) -> Record:
    text, answers = session.text(at), session.answers
    return {
        "position": at,
        "text": text if len(text) <= _CHARACTERS_A_ROW else text[:_CHARACTERS_A_ROW] + "…",
        "words": [word for word in words if word.end <= _CHARACTERS_A_ROW],
        "labels": answers.named(answers[at].classes),
    }
