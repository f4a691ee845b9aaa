"""Say when some texts are in a language that their codes do not read."""

from collections.abc import Mapping, Sequence

from sparselift._errors import notice
from sparselift._text.languages import COVERED, ENGLISH, UNLISTED, name_of

_WORTH_SAYING = 0.05


def advise(shares: Mapping[str, float], read: Sequence[str]) -> None:
    """``shares`` are those of the texts' languages, and ``read`` is ``Codes.languages``."""
    if ENGLISH not in read:
        return
    unread = {name: share for name, share in shares.items() if name not in read}
    covered = {name: share for name, share in unread.items() if name in COVERED}
    others = {name: share for name, share in unread.items() if name not in COVERED}
    if sum(covered.values()) >= _WORTH_SAYING:
        notice(
            f"{_described(covered)}, but these codes are English. "
            'The codes "multi" read those too: --codes multi'
        )
    if sum(others.values()) >= _WORTH_SAYING:
        first = next(iter(others))
        code = "CODE" if first == UNLISTED else first
        notice(
            f"{_described(others)}, which the codes do not cover, so only their words and spelling "
            f"tell. To add a language: sparselift add-language {code} TEXTS -o CODES"
        )


def _described(shares: Mapping[str, float]) -> str:
    return (
        f"About {sum(shares.values()):.0%} of the texts are in {' or '.join(map(name_of, shares))}"
    )
