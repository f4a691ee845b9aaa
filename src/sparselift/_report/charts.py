"""Bar and line charts as inline SVG. ``base.css`` colours them, in light and in dark."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from sparselift._store.escape import one_line

_WIDTH = 560
_ROW = 26
_CHARACTER = 7  # The mean width of a character of a label, in pixels.
_LONGEST_LABEL = 28
_COLOURS = 6


@dataclass(frozen=True)
class _Axis:
    """Round ticks that cover some values, and the pixels at which the first and last lie."""

    ticks: list[float]
    start: float
    end: float
    log: bool

    @classmethod
    def over(cls, values: Sequence[float], start: float, end: float, log: bool = False) -> "_Axis":
        if log:
            powers = [math.log10(value) for value in values if value > 0] or [0.0]
            first, last = math.ceil(min(powers)) - 1, math.ceil(max(powers))
            return cls([10.0**power for power in range(first, last + 1)], start, end, log)
        low, high = min(values, default=0), max(values, default=1)
        high = high if high > low else low + 1
        unit = 10.0 ** math.floor(math.log10((high - low) / 5))
        step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= 6)
        steps = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
        return cls([round(i * step, 12) for i in steps], start, end, log)

    def __call__(self, value: float) -> float:
        scale = math.log10 if self.log else float
        low, high = self.ticks[0], self.ticks[-1]
        share = (scale(min(max(value, low), high)) - scale(low)) / (scale(high) - scale(low))
        return round(self.start + share * (self.end - self.start), 1)


def bars(
    title: str,
    labels: Sequence[str],
    values: Sequence[float],
    intervals: Sequence[Sequence[float]] | None = None,
    *,
    form: str = "{:g}",
    tick_form: str | None = None,
    log: bool = False,
) -> Markup:
    """Horizontal bars from zero, with an error bar for each (low, high) of ``intervals``.

    ``form`` prints a value, as in ``"{:.1%}"``, and ``tick_form`` a tick.
    """
    names = [_short(label) for label in labels]
    left, bottom = 16 + _CHARACTER * max(map(len, names), default=0), _ROW * len(names) + 4
    ends = [end for interval in intervals or () for end in interval]
    x = _Axis.over([*values, *ends] if log else [0, *values, *ends], left, _WIDTH - 72, log)
    parts = _upright_grid(x, 0, bottom, tick_form or form)
    for row, (label, name, value) in enumerate(zip(labels, names, values, strict=True)):
        y, (start, stop) = _ROW * row + 15, sorted((x(0), x(value)))
        tip = _tag("title", one_line(f"{label}: {form.format(value)}"))
        width = round(stop - start, 1)
        parts.append(_tag("rect", tip, "bar", x=start, y=y - 8, width=width, height=16, rx=2))
        parts.append(_tag("text", name, "end", x=left - 8, y=y + 4))
        parts.append(_tag("text", form.format(value), "end", x=_WIDTH - 2, y=y + 4))
        if intervals:
            low, high = map(x, intervals[row])
            parts.append(_tag("path", "", "error", d=f"M{low} {y - 4}v8m0 -4H{high}m0 -4v8"))
    return _svg(title, bottom + 22, parts)


def lines(
    title: str,
    series: Mapping[str, Sequence[Sequence[float]]],
    *,
    x_label: str,
    y_label: str,
    x_form: str = "{:g}",
    y_form: str = "{:g}",
    guide: Sequence[Sequence[float]] = (),
) -> Markup:
    """A line through the (x, y) points of each series, and a dashed one through ``guide``."""
    points = [point for line in (*series.values(), guide) for point in line]
    left, top, bottom = 64, 12, 250
    x = _Axis.over([point[0] for point in points], left, _WIDTH - 24)
    y = _Axis.over([point[1] for point in points], bottom, top)

    def through(line: Sequence[Sequence[float]], kind: str) -> Markup:
        return _tag("polyline", "", kind, points=" ".join(f"{x(a)},{y(b)}" for a, b in line))

    parts = [*_upright_grid(x, top, bottom, x_form), through(guide, "guide")]
    for tick in y.ticks:
        parts.append(_tag("path", "", "grid", d=f"M{left} {y(tick)}H{x.end}"))
        parts.append(_tag("text", y_form.format(tick), "tick end", x=left - 6, y=y(tick) + 4))
    parts.append(_tag("text", x_label, "middle", x=(left + x.end) / 2, y=bottom + 36))
    turned = f"translate(13 {(top + bottom) / 2}) rotate(-90)"
    parts.append(_tag("text", y_label, "middle", transform=turned))
    height = bottom + 44
    for i, (name, line) in enumerate(series.items()):
        colour = f"series{i % _COLOURS}"
        parts.append(through(line, f"line {colour}"))
        for a, b in line if len(line) <= 25 else ():
            tip = _tag("title", one_line(f"{name}: {x_form.format(a)}, {y_form.format(b)}"))
            parts.append(_tag("circle", tip, f"dot {colour}", cx=x(a), cy=y(b), r=3))
        if len(series) > 1:
            parts.append(_tag("path", "", f"line {colour}", d=f"M{left} {height + 8}h18"))
            parts.append(_tag("text", _short(name), x=left + 26, y=height + 12))
            height += 20
    return _svg(title, height, parts)


def _upright_grid(x: _Axis, top: float, bottom: float, form: str) -> list[Markup]:
    parts = []
    for tick in x.ticks:
        parts.append(_tag("path", "", "grid", d=f"M{x(tick)} {top}V{bottom}"))
        parts.append(_tag("text", form.format(tick), "tick middle", x=x(tick), y=bottom + 16))
    return parts


def _short(label: str) -> str:
    text = one_line(label)
    return text if len(text) <= _LONGEST_LABEL else text[: _LONGEST_LABEL - 1] + "…"


def _tag(name: str, content: str, kind: str = "", **attributes: object) -> Markup:
    """An element of class ``kind``. Whatever is not already Markup is escaped."""
    pairs = (attributes | {"class": kind} if kind else attributes).items()
    listed = Markup().join(Markup(' {}="{}"').format(*pair) for pair in pairs)
    return Markup("<{0}{1}>{2}</{0}>").format(name, listed, content)


def _svg(title: str, height: float, parts: list[Markup]) -> Markup:
    attributes = {"viewBox": f"0 0 {_WIDTH} {height}", "role": "img", "aria-label": one_line(title)}
    picture = _tag("svg", Markup().join(parts), "chart", **attributes)
    return _tag("figure", _tag("figcaption", one_line(title)) + picture)
