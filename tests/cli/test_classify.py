import csv
import io
import json
import subprocess
import sys
from pathlib import Path

import pytest

import sparselift as sl
from sparselift._cli.main import run

EXAMPLES = Path(__file__).parents[2] / "examples"
TEAMS = ["delivery", "faulty", "billing", "account", "returns"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("train") / "tickets.model"
    assert run(["train", str(EXAMPLES / "tickets.csv"), "-o", str(path)]) == 0
    return path


def table(outcome):
    assert outcome.code == 0, outcome.err
    return list(csv.DictReader(io.StringIO(outcome.out, newline="")))


def written(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def test_train_shows_held_out_scores_and_finds_a_wrong_label(cli, tmp_path):
    source = tmp_path / "tickets.csv"
    extra = "1,Why was my card charged twice on this invoice?,delivery\n2,Any vacancies?,jobs\n"
    source.write_text((EXAMPLES / "tickets.csv").read_text() + extra)
    shown = cli("train", source, "-o", tmp_path / "m")
    record = json.loads(cli("train", source, "-o", tmp_path / "m", "--json").out)
    assert "texts from 'message', labels from 'team'" in shown.err
    assert f"Held-out accuracy {record['accuracy']:.1%}" in shown.out
    assert "Classes with one text ('jobs')" in shown.out
    assert "Always guessing the largest class scores 20.4%." in shown.out
    assert "assumes traffic like the training file" in shown.out
    assert 0.75 < record["accuracy"] < 0.97
    hits = sum(score["recall"] * score["texts"] for score in record["classes"])
    assert hits == pytest.approx(142 * record["accuracy"])
    assert record["thresholds"][0]["accuracy"] == pytest.approx(record["accuracy"], abs=0.01)
    assert record["margin"] == pytest.approx((record["interval"][1] - record["interval"][0]) / 2)
    assert (142, "billing") in [(row["row"], row["predicted"]) for row in record["suspects"]]


def test_predict_adds_two_columns_and_agrees_with_the_library(cli, model):
    rows = table(cli("predict", model, EXAMPLES / "new.csv"))
    assert list(rows[0]) == ["id", "message", "prediction", "confidence"]
    assert [row["prediction"] for row in rows] == TEAMS
    expected = [p.confidence for p in sl.load(model).classify([row["message"] for row in rows])]
    assert [float(row["confidence"]) for row in rows] == pytest.approx(expected, abs=1e-4)


def test_predict_keeps_every_row_and_users_text_stays_text(cli, model, tmp_path):
    texts = ["=SUM(A1) parcel", "", 'two\nlines, "quoted"', "lone\rreturn", "ᚠᚢᚦ"]
    source = written(tmp_path / "in.csv", [["message", "prediction"], *([t, "x"] for t in texts)])
    rows = table(cli("predict", model, source))
    assert [row["message"] for row in rows] == ["'" + texts[0], *texts[1:]]
    assert [bool(row["new_prediction"]) for row in rows] == [True, False, True, True, False]
    records = [
        json.loads(line) for line in cli("predict", model, source, "--json").out.splitlines()
    ]
    assert [record["text"] for record in records] == texts


def test_ranking_threshold_and_explanations(cli, model):
    flags = ["--top", 2, "--min-confidence", 1, "--explain"]
    row = table(cli("predict", model, EXAMPLES / "new.csv", *flags))[1]
    assert row["prediction"] == ""
    assert float(row["confidence"]) > float(row["confidence_2"]) > 0
    assert row["explanation"].startswith("shattered +")
    lines = cli("predict", model, EXAMPLES / "new.csv", "--json", "--explain").out.splitlines()
    why = json.loads(lines[0])["explanation"]
    assert why["bias"] + sum(w["weight"] for w in why["words"]) == pytest.approx(
        why["score"], abs=1e-4
    )


def test_a_terminal_gets_readable_explanations(cli, model, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    shown = cli("predict", model, EXAMPLES / "new.csv", "--explain").out
    assert "> The vase is shattered and chipped" in shown
    assert "new word, by" in shown


def test_several_labels_in_a_cell(cli, tmp_path):
    rows = [
        [f"{a} {b}", f"{a};{b}"] for a in ("red", "blue", "green") for b in ("cat", "dog", "owl")
    ]
    source = written(tmp_path / "tags.csv", [["text", "tags"], *rows])
    shown = cli("train", source, "-o", tmp_path / "m", "--label-separator", ";", "--codes", "none")
    assert "--min-confidence  recall  precision" in shown.out
    found = [
        set(row["prediction"].split("|")) for row in table(cli("predict", tmp_path / "m", source))
    ]
    assert found == [set(text.split()) for text, _ in rows]


def test_a_folder_of_parquet_files(cli, model, tmp_path):
    pytest.importorskip("dask")
    pd = pytest.importorskip("pandas")
    (tmp_path / "in").mkdir()
    for name in "ab":
        pd.read_csv(EXAMPLES / "new.csv").to_parquet(tmp_path / "in" / f"{name}.parquet")
    assert cli("predict", model, tmp_path / "in", "-o", tmp_path / "out").code == 0
    assert pd.read_parquet(tmp_path / "out")["prediction"].tolist() == TEAMS * 2


def test_mistakes_are_named_and_harm_nothing(cli, model, tmp_path):
    source = written(tmp_path / "one.csv", [["text", "label"], ["a b", "x"], ["c d", "x"]])
    before = source.read_bytes()
    refused = cli("train", source, "-o", tmp_path / "m")
    assert (refused.code, "one.csv: The training data has only the class 'x'" in refused.err) == (
        1,
        True,
    )
    assert cli("train", source, "-o", source).code == 2
    assert cli("train", source, "-o", tmp_path / "m", "--report", tmp_path / "m").code == 2
    assert cli("predict", model, source, "-o", source).code == 2
    assert "not a sparselift file" in cli("predict", source, model).err
    assert source.read_bytes() == before


def test_predict_reads_standard_input_without_scikit_learn(model):
    program = (
        "import sys; from sparselift._cli.main import run; "
        "sys.exit(run(sys.argv[1:]) or 'sklearn' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "predict", model],
        input="my parcel is late\n",
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.splitlines()[1].startswith("my parcel is late,delivery,0.")


def test_ignore_and_other_are_saved_and_an_abstention_says_why(cli, tmp_path):
    rows = [[f"{text} <!-- {label} -->", label] for label, texts in {
        "pets": ["my dog barks", "a cat purrs", "the puppy bites"],
        "money": ["stocks fell", "the bank raised rates", "shares rose"],
        "none": ["hello there", "good morning", "hi"],
    }.items() for text in texts]  # fmt: skip
    source = written(tmp_path / "rows.csv", [["text", "label"], *rows])
    flags = ["--ignore", "html-comments", "--ignore", "qqq", "--other", "none"]
    assert cli("train", source, "-o", tmp_path / "m", *flags).code == 0
    asked = written(
        tmp_path / "new.csv", [["text"], ["<!-- money -->qqq a dog"], ["hello"], ["qqq"]]
    )
    done = cli("predict", tmp_path / "m", asked, "--json")
    answers = [(r["label"], r["reason"]) for r in map(json.loads, done.out.splitlines())]
    assert answers == [
        ("pets", None),
        (None, "like the examples of other"),
        (None, "no known word"),
    ]
    assert "no label: 2 (like the examples of other: 1; no known word: 1)" in done.err
