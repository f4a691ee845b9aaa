import pytest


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
