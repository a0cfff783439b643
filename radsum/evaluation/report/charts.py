"""Small inline SVG charts that need no script, font or style sheet. All text is escaped."""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from math import floor, log10

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_WIDTH = 720
_CHARACTER = 7  # About this many pixels wide.
_GRID = "#d9dde3"


def column_chart(title: str, labels: Sequence[str], series: Mapping[str, Sequence[float]]) -> str:
    """A histogram: for each short label, one upright bar per series. Values are not negative."""
    left, top, bottom = 48, 56, 236
    ticks = _ticks(max((value for values in series.values() for value in values), default=0))
    scale = (bottom - top) / ticks[-1]
    slot = (_WIDTH - left - 8) / max(len(labels), 1)
    width = 0.8 * slot / max(len(series), 1)
    shapes = []
    for tick in ticks:
        y = bottom - tick * scale
        shapes += [_line(left, y, _WIDTH - 8, y), _text(left - 6, y + 4, f"{tick:g}", "end")]
    for place, label in enumerate(labels):
        shapes.append(_text(left + (place + 0.5) * slot, bottom + 16, label, "middle"))
        for order, (name, values) in enumerate(series.items()):
            x, height = left + (place + 0.1) * slot + order * width, values[place] * scale
            hint = f"{name}, {label}: {values[place]:g}"
            shapes.append(_bar(x, bottom - height, width - 1, height, order, hint))
    return _svg(title, bottom + 26, list(series), shapes)


def bar_chart(
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float]],
    show: Callable[[float], str] = "{:.3f}".format,
) -> str:
    """For each label, one level bar per series with its value. Values are not negative."""
    left = 12 + _CHARACTER * max(map(len, labels), default=0)
    largest = max((value for values in series.values() for value in values), default=0)
    scale = (_WIDTH - left - 60) / (largest or 1)
    shapes, y = [], 52
    for place, label in enumerate(labels):
        shapes.append(_text(left - 8, y + 7 * len(series) + 4, label, "end"))
        for order, (name, values) in enumerate(series.items()):
            length, value = values[place] * scale, show(values[place])
            shapes.append(_bar(left, y, length, 12, order, f"{name}, {label}: {value}"))
            shapes.append(_text(left + length + 5, y + 10, value))
            y += 14
        y += 10
    return _svg(title, y, list(series), shapes)


def _ticks(largest: float) -> list[float]:
    """Round steps from zero to `largest` or just past it."""
    largest = largest or 1
    unit = 10.0 ** floor(log10(largest / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= largest)
    return [round(step * place, 12) for place in range(6) if step * (place - 1) < largest]


def _svg(title: str, height: int, legend: Sequence[str], shapes: Sequence[str]) -> str:
    heading = [f'<text x="0" y="14" font-weight="600" font-size="13">{escape(title)}</text>']
    x = 0
    for order, name in enumerate(legend):
        heading += [_bar(x, 26, 11, 11, order, name), _text(x + 16, 36, name)]
        x += 34 + _CHARACTER * len(name)
    return (
        f'<svg role="img" aria-label="{escape(title)}" viewBox="0 0 {_WIDTH} {height}" '
        f'style="width:100%;max-width:{_WIDTH}px" font-family="sans-serif" font-size="12" '
        f'fill="currentColor">{"".join([*heading, *shapes])}</svg>'
    )


def _bar(x: float, y: float, width: float, height: float, order: int, hint: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" '
        f'fill="{_COLOURS[order % len(_COLOURS)]}"><title>{escape(hint)}</title></rect>'
    )


def _line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}" stroke="{_GRID}"/>'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
