import csv
import json
from pathlib import Path

import sparselift as sl

TICKETS = Path(__file__).parents[2] / "examples/tickets.csv"


def report(cli, folder, rows):
    with (folder / "in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])
    done = cli(
        "train", folder / "in.csv", "-o", folder / "m", "--report", folder / "r.html", "--json"
    )
    assert done.code == 0, done.err
    return json.loads(done.out)


def test_the_page_shows_the_figures_and_keeps_text_as_text(cli, tmp_path, open_page, hostile):
    data = sl.read_dataset(TICKETS)
    rows = [*zip(data.texts, data.labels, strict=True), ("card charged twice, invoice", "faulty")]
    record = report(cli, tmp_path, [(f"{text} {hostile}", label + hostile) for text, label in rows])
    page = open_page(tmp_path / "r.html")
    assert page.inner_text("#accuracy") == f"{record['accuracy']:.1%}"
    assert page.locator("img").count() == 0
    assert page.locator("#threshold svg circle").count() == len(record["thresholds"])
    assert page.locator("#classes td").first.inner_text() == record["classes"][0]["label"]
    assert page.locator("#classes .concept").count() == 15
    assert page.locator("#confusions td").first.inner_text() == record["confusions"][0]["label"]
    assert hostile in page.locator("#mistakes td .text").first.inner_text()
    shade = page.locator("#mistakes td mark.for4").first
    assert shade.evaluate("mark => getComputedStyle(mark).backgroundColor").startswith(
        "rgba(30, 160"
    )


def test_the_page_says_when_nothing_could_be_held_out(cli, tmp_path, open_page):
    report(cli, tmp_path, [("a dog barks", "pets"), ("stocks fell", "money")])
    assert "no held-out scores" in open_page(tmp_path / "r.html").inner_text(".note")
