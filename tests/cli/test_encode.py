import io
import json
import sys
import uuid

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.datasets import load_svmlight_file

import sparselift as sl

TEXTS = ["my parcel never came", "I was charged twice", "ᚠᚢᚦ"]


@pytest.fixture
def tickets(tmp_path):
    path = tmp_path / "tickets.csv"
    rows = zip(["T-1", "7", "007"], TEXTS, ["post", "billing", "post"], strict=True)
    path.write_text("\n".join(["key,text,team", *map(",".join, rows)]), "utf-8")
    return path


def test_npz_holds_the_encoders_rows(cli, tickets, tmp_path):
    done = cli("encode", tickets, "-o", tmp_path / "rows.npz", "--pooling", "max")
    assert (done.code, done.out) == (0, "")
    assert "all zeros: 1" in done.err
    expected = sl.LiftEncoder(pooling="max").transform(TEXTS)
    assert (sp.load_npz(tmp_path / "rows.npz") != expected).nnz == 0


def test_disc_rows_are_dense_and_come_from_stdin(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\n".join(TEXTS).encode())))
    done = cli("encode", "-", "-o", tmp_path / "rows.npz", "--method", "disc", "--dim", 8)
    assert done.code == 0
    expected = sl.DiscEncoder(sl.Vectors.random(sl.load("en-1").words, 8)).transform(TEXTS)
    np.testing.assert_array_equal(np.load(tmp_path / "rows.npz")["rows"], expected)


def test_svmlight_gives_the_rows_and_sorted_labels_back(cli, tickets):
    done = cli("encode", tickets, "--format", "svmlight", "--label", "team")
    assert "0 = billing, 1 = post" in done.err
    expected = sl.LiftEncoder().transform(TEXTS)
    rows, labels = load_svmlight_file(
        io.BytesIO(done.out.encode()), n_features=1000, zero_based=False, dtype=np.float32
    )
    assert (rows != expected).nnz == 0
    assert labels.tolist() == [1, 0, 1]


def test_rows_for_a_store_have_length_one_and_valid_ids(cli, tickets):
    done = cli("encode", tickets, "--format", "qdrant", "--id", "key")
    points = [json.loads(line) for line in done.out.splitlines()]
    assert [point["payload"]["id"] for point in points] == ["T-1", "7", "007"]
    assert points[1]["id"] == 7
    assert uuid.UUID(points[0]["id"]) != uuid.UUID(points[2]["id"])
    lengths = [np.linalg.norm(point["vector"]["concepts"]["values"]) for point in points]
    assert lengths == pytest.approx([1, 1, 0])


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ([], 2, "-o rows.npz"),
        (["--format", "qdrant", "--method", "disc"], 2, "sparse rows"),
        (["--format", "svmlight", "--id", "key"], 2, "holds no ids"),
        (["--format", "qdrant", "--label", "team"], 2, "svmlight"),
        (["--format", "qdrant", "--id", "team"], 1, "rows 2 and 4 both have the id 'post'"),
    ],
)
def test_refusals(cli, tickets, options, code, message):
    done = cli("encode", tickets, *options)
    assert (done.code, done.out) == (code, "")
    assert message in done.err


def test_the_input_is_never_overwritten(cli, tickets):
    before = tickets.read_bytes()
    assert cli("encode", tickets, "-o", tickets).code == 2
    assert tickets.read_bytes() == before
