import json

import numpy as np
import pytest
import scipy.sparse as sp

from sparselift import Codes

WORDS = ["red", "blue", "green", "cat", "dog", "porn", "xxx", "sleazy", "odd\x1b[2J"]


@pytest.fixture
def inspect(cli, tmp_path):
    weights = np.zeros((len(WORDS), 3), np.float32)
    weights[[0, 1, 2, 8], 0] = 3, 2, 1, 0.5
    weights[[3, 4, 0], 1] = 4, 3, 1
    weights[[5, 6, 7], 2] = 3, 2, 1
    Codes(WORDS, sp.csr_matrix(weights), 0.5, None).save(tmp_path / "tiny.codes")
    return lambda *arguments: cli("inspect", "--codes", tmp_path / "tiny.codes", *arguments)


def test_a_word_has_concepts_and_similar_words(inspect):
    found = json.loads(inspect("Red", "--json").out)
    assert [(c["id"], round(c["weight"])) for c in found["concepts"]] == [(0, 3), (1, 1)]
    assert found["similar"][0] == {"word": "blue", "score": pytest.approx(0.949, abs=0.01)}
    assert "red/blue/green" in inspect("red").out


def test_a_sentence_is_the_sum_of_its_known_words(inspect):
    found = json.loads(inspect("The cat, a dog: red!", "--json").out)
    assert found["known_words"] == ["cat", "dog", "red"]
    assert [(c["id"], round(c["weight"])) for c in found["concepts"]] == [(1, 8), (0, 3)]


@pytest.mark.parametrize("concept", ["1", "cat/dog/red"])
def test_a_concept_has_words(inspect, concept):
    found = json.loads(inspect("--concept", concept, "-n", 2, "--json").out)
    assert (found["words"], found["n_words"]) == (["cat", "dog"], 3)


def test_no_argument_lists_every_concept(inspect):
    out = inspect().out
    assert len(out.splitlines()) == 4
    assert "\x1b" not in out


@pytest.mark.parametrize("arguments", [(), ("sleazy",), ("-c", 2), ("sleazy", "--json")])
def test_obscenities_are_masked_unless_asked_for(inspect, arguments):
    masked = inspect(*arguments)
    assert "porn" not in masked.out
    assert "--unmask" in masked.err
    assert "porn/xxx/sleazy" in inspect(*arguments, "--unmask").out


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (("red", "zebra"), 1, "'zebra' is not among"),
        (("",), 1, "'' is not among"),
        (("-c", 3), 2, "from 0 to 2"),
        (("-c", "pets"), 1, "No concept is named 'pets'"),
        (("-n", 0), 2, "--top"),
    ],
)
def test_mistakes_are_named(inspect, arguments, code, message):
    outcome = inspect(*arguments)
    assert (outcome.code, outcome.out) == (code, "")
    assert message in outcome.err
