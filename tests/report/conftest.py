import shutil

import pytest

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def chromium():
    api = pytest.importorskip(
        "playwright.sync_api", reason="needs Playwright: pip install playwright"
    )
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    program = program or shutil.which("google-chrome")
    if program is None:
        pytest.skip("needs Chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Open an HTML file. An error in its console, a dialog or a request fails the test."""
    faults, pages = [], []

    def open_file(path, **options):
        url = path.resolve().as_uri()
        page = chromium.new_page(offline=True, **options)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda request: request.url != url and faults.append(request.url))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.goto(url)
        return page

    yield open_file
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def hostile():
    """A text that breaks out of an element, an attribute or a script that does not escape it."""
    return "</script></title>\"'><img src=x onerror=alert(1)>{{7*7}}"
