"""The options that all commands share."""

import json

import pytest

TICKETS = """id,subject,body,team
1,wrong sum,the invoice says ten,bill
2,no parcel,the courier never came,post
3,paid twice,the invoice came again,bill
4,late box,the courier is slow,post
"""
BOTH = ["--text", "subject", "--text", "body"]


@pytest.fixture
def tickets(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return save(TICKETS, "tickets.csv")


def test_a_model_remembers_its_columns(cli, tickets):
    assert cli("train", tickets, *BOTH, "--codes", "none", "-o", "my.model").code == 0
    done = cli("predict", "my.model", tickets, "--json")
    assert json.loads(done.out.splitlines()[0])["text"] == "wrong sum\nthe invoice says ten"
    assert "column 2, 'subject' and column 3, 'body'" in done.err
    assert "warning" not in done.err


def test_an_index_remembers_its_columns(cli, tickets, save):
    assert cli("index", "create", tickets, *BOTH, "-o", "my.index").code == 0
    cli("index", "add", "my.index", save("body,team,subject\nit leaks,shop,bad kettle\n"))
    hit = json.loads(cli("search", "my.index", "kettle", "--json").out)["hits"][0]
    assert (hit["text"], hit["field"]) == ("bad kettle\nit leaks", "subject")
    assert hit["fields"] == {"team": "shop", "subject": "bad kettle", "body": "it leaks"}


def test_flags_say_how_a_file_is_split(cli, save):
    flags = ["--separator", "@", "--quote", "'", "--no-header", "--text", "2"]
    done = cli("encode", save("id@'text@home'\n"), "--format", "qdrant", *flags)
    assert json.loads(done.out)["payload"]["text"] == "text@home"


@pytest.mark.parametrize(
    ("command", "flags", "said"),
    [
        (["train", "a"], ["-o", "b", "--output=c"], ["--output"]),
        (["index", "create", "a"], ["-o", "b", "--id", "c", "--id", "d"], ["--id"]),
        (["encode", "a"], ["--header", "--no-header"], ["--header/--no-header"]),
        (["train", "a"], ["-o", "b", *BOTH, "--json", "--json"], []),
    ],
)
@pytest.mark.usefixtures("tickets")
def test_no_repeated_flag_drops_a_value_silently(cli, command, flags, said):
    lines = cli(*command, *flags).err.splitlines()
    assert [line.split()[1] for line in lines if "Only the last" in line] == said


@pytest.mark.parametrize("command", [["predict"], ["index"], ["index", "create"]])
def test_the_look_for_repeated_flags_leaves_the_short_flag_for_help(cli, command):
    shown = cli(*command, "-h")
    assert shown.code == 0
    assert shown.out.startswith(f"Usage: sparselift {' '.join(command)}")
