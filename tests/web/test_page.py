"""The page in Chromium, by keyboard."""

import os
from urllib.parse import urlsplit

import pytest

expect = pytest.importorskip("playwright.sync_api", reason="needs Playwright").expect


class Page:
    def __init__(self, page, user):
        self.page, self.user, self.type = page, user, page.keyboard.type

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    @property
    def text(self):
        return self["#card-text"].text_content()

    def answer(self, *keys, typed=""):
        """Answer for the text in view, wait for another, and give the first."""
        text = self.text
        if typed:
            self.page.keyboard.insert_text(typed)
        self.press(*keys)
        expect(self["#card-text"]).not_to_have_text(text)
        return text

    def labels(self):
        pairs = zip(self.user.labelling.dataset.texts, self.user.labelling.labels, strict=True)
        return {text: labels for text, labels in pairs if labels}


@pytest.fixture
def visit(chromium, start):
    """Open a file's page. A script's error, a dialog or a request elsewhere fails the test."""
    faults, pages = [], []
    expect.set_options(timeout=30_000)

    def open_file(path, **options):
        user, page = start(path), chromium.new_page(**options)
        own = f"http://{urlsplit(user.labelling.url).netloc}/"
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(request.url)
        )
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        user.settle()
        page.goto(user.labelling.url)
        expect(page.locator("#card-text:not(:empty), #card-none:not(:empty)")).to_be_visible()
        return Page(page, user)

    yield open_file
    for page in pages:
        page.close()
    assert faults == []


def test_a_first_sitting_from_nothing_to_a_model(visit, tickets, truth, tmp_path):
    page = visit(tickets)
    expect(page["#welcome"]).to_be_visible()
    for _ in range(50):
        page.answer("Enter", typed=truth[page.text])
    assert page.labels() == {text: (truth[text],) for text in page.labels()}
    expect(page["#labelled"]).to_have_text("50")
    page.user.settle()
    expect(page["#accuracy"]).to_contain_text("on 10 texts drawn at random")
    expect(page.page.get_by_role("img", name="with 40 labels")).to_be_visible()

    skipped = page.answer("ArrowRight")
    guess = page["#card-picker .active bdi"].text_content()
    expect(page["#card-text mark"].first).to_be_visible()
    accepted = page.answer("Enter")
    assert page.labels()[accepted] == (guess,)
    assert skipped not in page.labels()

    page.press("Control+s")
    expect(page["#finish-body"]).to_contain_text("51 rows with a label")
    page.press("Tab", "Enter")
    expect(page["#finish-title"]).to_have_text("Finished")
    assert page.user.labelling.wait(60)
    assert (tmp_path / "tickets.labelled.model").exists()


def test_numbers_several_labels_undo_and_reload(visit, tickets):
    page = visit(tickets)
    first, second = page.answer("Enter", typed="alpha"), page.answer("Enter", typed="beta")
    third, fourth = page.answer("2"), page.answer("Shift+Digit1", "2")
    page.type("al")
    page.press("Shift+Enter")
    expect(page["#card-picker .chip"]).to_have_text("alpha")
    fifth = page.answer("ArrowUp", "Enter", typed="bet")
    assert page.labels() == {
        first: ("alpha",),
        second: ("beta",),
        third: ("beta",),
        fourth: ("alpha", "beta"),
        fifth: ("alpha", "bet"),
    }

    page.answer("ArrowLeft")
    assert page.text == fifth
    page.answer("Control+z")
    assert page.text == fourth
    expect(page["#announce"]).to_contain_text(f"Undid “alpha” and “beta”. Again: {fourth}")
    page.page.reload()
    expect(page["#labelled"]).to_have_text("3")


def test_any_of_many_classes_can_be_reached(visit, tickets):
    page = visit(tickets)
    page.user.labelling._outputs.session.learner.stop()  # With no guesses, the order is known.
    page.user.post("create", labels=[f"class {letter}" for letter in "abcdefghijklmnopqrst"])
    page.page.reload()
    expect(page["#card-picker .option"]).to_have_count(20)
    text = page.answer("ArrowUp", "ArrowUp", "Enter", typed="class")
    assert page.labels()[text] == ("class t",)
    text = page.answer("Enter", typed="class q")
    assert page.labels()[text] == ("class q",)


def test_a_digit_is_typed_where_a_class_starts_with_one(visit, tickets):
    page = visit(tickets)
    page.answer("5", "Enter")
    page.answer("1", "Enter")
    text = page.answer("1", "Enter")
    assert page.labels()[text] == ("1",)


def test_a_held_key_answers_once(visit, tickets):
    page = visit(tickets)
    page.answer("Enter", typed="a")
    for _ in range(3):
        page.page.keyboard.down("1")
        expect(page["#labelled"]).to_have_text("2")
    page.page.keyboard.up("1")
    page.answer("ArrowRight")
    assert len(page.labels()) == 2


def test_a_topic_after_a_look(visit, tickets):
    page = visit(tickets)
    topic, following, *_ = page.user.get("topics")
    page.press("Escape", "t")
    expect(page["#topic .apply"]).to_have_text(f"Label {topic['size']} texts")
    page.press("ArrowRight", "ArrowDown", "Space", "Enter")
    spared = page["#topic .row .text"].nth(1).text_content()
    expect(page["#topic input"]).to_have_value(topic["name"])
    page.type("mine")
    page.press("Enter")
    expect(page["#topic-name"]).to_have_text(following["name"])
    assert list(page.labels().values()) == [("mine",)] * (topic["size"] - 1)
    assert spared not in page.labels()
    page.press("Control+z")
    expect(page["#toast"]).to_contain_text("Undid “mine”")
    assert page.labels() == {}
    n_topics = page["#topics .item"].count()
    page.press("+")
    expect(page["#topics .item"]).to_have_count(min(2 * n_topics, 17))


def test_the_best_hits_of_a_search(visit, tickets, truth):
    page = visit(tickets)
    page.press("Escape", "s")
    page.type("forgot password")
    page.press("Enter")
    expect(page["#hits .texts"]).to_be_focused()
    expect(page["#hits mark"].first).to_be_visible()
    page.press("ArrowDown", "ArrowDown", "x", "Enter")
    page.type("login")
    page.press("Enter")
    expect(page["#hits .row .chip"]).to_have_count(3)
    assert [truth[text] for text in page.labels()] == ["account"] * 3


def test_a_review_and_then_renaming_merging_and_deleting(visit, labelled_tickets):
    page = visit(labelled_tickets)
    expect(page["#card-none"]).to_contain_text("No text is left")
    page.press("Escape", "r")
    expect(page["#card-verdict"]).to_contain_text("Labelled delivery, but")
    text = page.text
    page.press("1")
    expect(page["#toast"]).to_have_text("Labelled “account”.")
    assert page.labels()[text] == ("account",)

    before = page.user.sizes()
    page.press("Escape", "c", "Enter")
    page.type("login")
    page.press("Enter")
    expect(page["#toast"]).to_have_text("Renamed “account” to “login”.")
    page.press("ArrowDown", "Tab", "Tab", "Tab", "l", "Tab", "Enter")
    expect(page["#toast"]).to_have_text("Merged “billing” into “login”.")
    assert page.user.sizes()["login"] == before["account"] + before["billing"]
    page.press("End")
    page["#delete"].press("Enter")
    expect(page["#toast"]).to_contain_text("Deleted “returns”")
    page["#new-classes"].fill("spam, praise")
    page.press("Enter")
    expect(page["#classes bdi"]).to_have_text(["login", "delivery", "faulty", "spam", "praise"])


def test_texts_and_labels_stay_text_in_every_view(visit, table, hostile):
    rows = [(f"🙂 {hostile} password {i}", hostile) for i in range(6)]
    rows += [(f"🙂 {hostile} parcel {i}", "<b>post</b>") for i in range(6)]
    path = table([*rows, (f"🙂🙂 {hostile} password", "")], ("text", "label"), "<i>&amp;.csv")
    page = visit(path)
    assert page.text == f"🙂🙂 {hostile} password"
    expect(page["#card-picker .active bdi"]).to_have_text(hostile)
    expect(page["#card-text mark"].last).to_have_text("password")
    expect(page["#file"]).to_have_text(path.name)
    page.press("Escape", "t")
    expect(page["#topics .item"].first).to_be_visible()
    page.press("Escape", "c")
    expect(page["#class .row"].first).to_contain_text(hostile)
    page.press("Escape", "s")
    page.type("<img src=x>")
    expect(page["#hits .row"].first).to_contain_text(hostile)
    page.press("Control+s")
    expect(page["#finish-body"]).to_contain_text("<i>&amp;.labelled.csv")
    assert (page["img"].count(), page["i"].count(), page["script"].count()) == (1, 0, 1)


def test_the_page_stays_on_a_text_until_its_answer_is_on_disk(visit, tickets, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    page = visit(tickets)
    text = page.text
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        page.press("a", "Enter")
        expect(page.page.get_by_role("alert")).to_contain_text("No space left on device")
    assert (page.text, page.labels()) == (text, {})
    page.answer("Enter")
    assert page.labels() == {text: ("a",)}
    expect(page["#alert"]).to_be_hidden()
    page.user.labelling.close()
    expect(page["#alert"]).to_contain_text("The server has stopped")


def test_a_screen_reader_gets_names_roles_and_each_new_text(visit, tickets):
    page = visit(tickets, color_scheme="dark", viewport={"width": 360, "height": 640})
    page.answer("Enter", typed="billing")
    expect(page.page.get_by_role("combobox", name="Class", exact=True)).to_be_focused()
    expect(page["#announce"]).to_have_text(f"Labelled “billing”. Next: {page.text}")
    page.press("ArrowDown")
    option = page.page.get_by_role("option", name="billing", selected=True)
    expect(page["#card-picker input"]).to_have_attribute(
        "aria-activedescendant", option.get_attribute("id")
    )
    session = page.page.context.new_cdp_session(page.page)
    controls = {"button", "tab", "combobox", "listbox", "option", "textbox", "searchbox"}
    for key in "tscrl":
        page.press("Escape", key)
        nodes = [
            n for n in session.send("Accessibility.getFullAXTree")["nodes"] if not n["ignored"]
        ]
        assert all(node["name"]["value"] for node in nodes if node["role"]["value"] in controls)
        assert page["html"].evaluate("root => root.scrollWidth") <= 360
    expect(page["body"]).to_have_css("background-color", "rgb(17, 20, 25)")
