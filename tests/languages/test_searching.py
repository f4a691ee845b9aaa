import pytest

import sparselift as sl
from tests.languages.texts import ENGLISH, FOREIGN, FRENCH, GERMAN, LABELS, SWEDISH

TEXTS = [
    *ENGLISH[:8],
    *GERMAN[8:],
    *SWEDISH[4:8],
    "Wir suchen Wohnungen für die Katzen",
    "Das ist Gift",
]


@pytest.fixture(scope="module")
def index():
    index = sl.Index("multi")
    index.add(TEXTS)
    return index


def best(index, query, **options):
    return index.search([query], k=1, **options)[0][0]


def test_a_query_in_any_language_finds_english_texts():
    index = sl.Index("multi")
    index.add(ENGLISH)
    assert [LABELS[hits[0].id] for hits in index.search(list(FOREIGN))] == list(FOREIGN.values())


@pytest.mark.parametrize(
    ("query", "text", "words"),
    [
        (FRENCH[1], "Where is my delivery?", ("livraison", "delivery")),
        ("poison", "Das ist Gift", ("poison", "Gift")),
        ("我忘记了密码", GERMAN[8], ("密码", "Passwort")),
    ],
)
def test_matches_show_the_words_as_they_were_written(index, query, text, words):
    hit = best(index, query, explain=True)
    assert hit.text == text
    assert words in [(match.query_word, match.text_word) for match in hit.matches[:3]]
    assert all(text[match.start : match.end] == match.text_word for match in hit.matches)
    assert sum(match.weight for match in hit.matches) == pytest.approx(hit.score, rel=1e-3)
    assert hit.corrections == ()


def test_each_text_is_stemmed_in_its_language(index):
    assert best(index, "var är mina avgifter", score="bm25").text == SWEDISH[7]
    assert best(index, '"Wohnung für die Katze"').text.startswith("Wir suchen")


def test_a_query_whose_language_is_mistaken_finds_its_exact_word():
    index = sl.Index("multi")
    index.add([*GERMAN, "Die Rosen und die Garden sind da"])
    hit = best(index, "garden", score="bm25")
    assert ("Garden" in hit.text, hit.corrections) == (True, ())


def test_a_saved_index_answers_alike(index, tmp_path):
    index.save(tmp_path / "i")
    assert sl.load(tmp_path / "i").search(list(FOREIGN)) == index.search(list(FOREIGN))
