import csv
import json

import pytest

import sparselift as sl


@pytest.fixture
def topics(cli, planted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open("in.csv", "w", newline="") as file:
        rows = [(f"=A{i}", text) for i, text in enumerate([*planted()[0], ""])]
        csv.writer(file).writerows([("ref", "text"), *rows])
    return lambda *options: cli("topics", "in.csv", *options)


def test_the_table_the_json_and_the_file_agree_and_train_reads_the_file(topics, cli):
    done, found = topics("-o", "out.csv"), json.loads(topics("--json").out)
    names = [topic["name"] for topic in found["topics"]]
    assert all(name in line for name, line in zip(names, done.out.splitlines()[1:], strict=True))
    assert "Topics: 4. Texts: 161, with 1 in none." in done.err
    with open("out.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["topic"] for row in rows] == [[*names, ""][id] for id in found["labels"]]
    assert rows[0]["ref"] == "'=A0"
    assert cli("train", "out.csv", "-o", "m.model").code == 0
    assert sorted(sl.load("m.model").classes_) == sorted(names)


def test_saved_topics_sort_new_texts_and_keep_an_earlier_column(topics, cli, save):
    names = [topic["name"] for topic in json.loads(topics("--save", "t", "--json").out)["topics"]]
    new = save(
        "text,Topic\nthe courier lost my parcel,old\nmy parcel is late again,old\n", "new.csv"
    )
    assert cli("topics", new, "--load", "t", "-o", "out.csv").code == 0
    data = sl.read_dataset("out.csv", label="new_topic")
    assert data.labels == [name for name in names if name.startswith("parcel")] * 2


def test_a_model_puts_the_new_kind_of_text_first(topics, planted):
    sl.Classifier().fit(*planted(10, 1, ["parcel", "password", "invoice"])).save("m.model")
    assert "oven" in topics("--model", "m.model").out.splitlines()[1]
    found = json.loads(topics("--model", "m.model", "--json").out)["topics"]
    assert "oven" in min(found, key=lambda topic: topic["confidence"])["name"]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        (["-k", 500], 1, "in.csv: There cannot be 500 topics"),
        (["-k", 5000], 2, "from 1 to 2,000"),
        (["-o", "in.csv"], 2, "would overwrite"),
        (["-o", "same", "--save", "same"], 2, "would overwrite"),
        (["--load", "t", "-k", 3], 2, "do not change"),
        (["--model", "in.csv"], 1, "not a sparselift file"),
    ],
)
def test_refusals(topics, options, code, message):
    done = topics(*options)
    assert (done.code, done.out) == (code, "")
    assert message in done.err


def test_a_file_of_the_wrong_kind_is_named(topics):
    topics("--save", "t")
    assert "t holds no Classifier" in topics("--model", "t").err
