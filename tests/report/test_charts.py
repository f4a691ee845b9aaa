from xml.etree import ElementTree

import pytest

from sparselift._report.page import _environment

bars, lines = (_environment().globals[name] for name in ("bars", "lines"))


def of_class(chart, kind):
    return [e for e in ElementTree.fromstring(chart).iter() if kind in e.get("class", "").split()]


def test_bars_are_as_long_as_their_values():
    chart = bars("t", ["a", "b"], [0.2, 0.8], [(0.1, 0.3), (0.7, 0.9)])
    short, long = (float(bar.get("width")) for bar in of_class(chart, "bar"))
    assert long == pytest.approx(4 * short, rel=0.01)
    assert len(of_class(chart, "error")) == 2


def test_log_bars_grow_equally_for_equal_ratios():
    chart = bars("t", list("abc"), [0.02, 0.2, 2], log=True)
    a, b, c = (float(bar.get("width")) for bar in of_class(chart, "bar"))
    assert a > 0
    assert b - a == pytest.approx(c - b, abs=0.3)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("values", [[], [0], [1], [5, 5], [-3, 2], [1e-9, 1e9]])
def test_any_values_stay_inside_the_chart(values, log):
    found = of_class(bars("t", ["a"] * len(values), values, log=log), "bar")
    assert len(found) == len(values)
    assert all(
        0 <= float(b.get("x")) <= float(b.get("x")) + float(b.get("width")) <= 560 for b in found
    )


def test_a_rising_line_goes_up_and_right():
    chart = lines("t", {"a": [(0, 0.5), (1, 0.9)]}, x_label="x", y_label="y")
    first, last = ((float(d.get("cx")), float(d.get("cy"))) for d in of_class(chart, "dot"))
    assert last[0] > first[0]
    assert last[1] < first[1]


def test_labels_stay_text(hostile):
    text = hostile + "\x1b\ud800"
    series = {text: [(0, 1)], "b": []}
    for chart in bars(text, [text], [1]), lines(text, series, x_label=hostile, y_label=hostile):
        root = ElementTree.fromstring(chart)
        assert root.find("figcaption").text == hostile + r"\x1b\ud800"
        assert root.find(".//img") is None
