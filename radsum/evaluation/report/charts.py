"""Small inline charts that need no script, font or style sheet. All text is escaped.

Widths are percentages and heights are pixels, so text keeps its size on a narrow screen.
"""

from collections.abc import Callable, Mapping, Sequence
from html import escape
from math import ceil, floor, log10

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00")
_LONGEST_BAR = 84  # The rest of the width is for its value.
_AXIS_CHARACTERS = 40  # That fit along the axis on a phone.


def column_chart(title: str, labels: Sequence[str], series: Mapping[str, Sequence[float]]) -> str:
    """A histogram: for each short label, one upright bar per series. Values are not negative."""
    left, right, top, bottom = 9, 97, 18, 198
    ticks = _ticks(max((value for values in series.values() for value in values), default=0))
    scale = (bottom - top) / ticks[-1]
    slot = (right - left) / max(len(labels), 1)
    width = 0.8 * slot / max(len(series), 1)
    stride = ceil(len(labels) * max(map(len, labels), default=0) / _AXIS_CHARACTERS) or 1
    shapes = []
    for tick in ticks:
        y = bottom - tick * scale
        shapes += [_grid_line(y), _text(0, y - 4, f"{tick:g}")]
    for index, label in enumerate(labels):
        if index % stride == 0:
            shapes.append(_text(left + (index + 0.5) * slot, bottom + 16, label, "middle"))
        for order, (name, values) in enumerate(series.items()):
            x, height = left + (index + 0.1) * slot + order * width, values[index] * scale
            hint = f"{name}, {label}: {values[index]:g}"
            shapes.append(_bar(x, bottom - height, width, height, order, hint))
    return _figure(title, bottom + 26, list(series), shapes)


def bar_chart(
    title: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    show: Callable[[float], str] = "{:.3f}".format,
) -> str:
    """Under each label, one level bar per series with its value. None has nothing to count."""
    largest = max((value or 0 for values in series.values() for value in values), default=0)
    scale = _LONGEST_BAR / (largest or 1)
    shapes, y = [], 0
    for index, label in enumerate(labels):
        shapes.append(_text(0, y + 16, label))
        y += 21
        for order, (name, values) in enumerate(series.items()):
            value = values[index]
            length, shown = (value or 0) * scale, "\N{EN DASH}" if value is None else show(value)
            shapes.append(_bar(0, y, length, 12, order, f"{name}, {label}: {shown}"))
            shapes.append(_text(length + 1, y + 10, shown))
            y += 14
    return _figure(title, y + 4, list(series), shapes)


def _ticks(largest: float) -> list[float]:
    """Round steps from zero to `largest` or just past it."""
    largest = largest or 1
    unit = 10.0 ** floor(log10(largest / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 5 >= largest)
    return [round(step * index, 12) for index in range(6) if step * (index - 1) < largest]


def _figure(title: str, height: int, legend: Sequence[str], shapes: Sequence[str]) -> str:
    keys = " ".join(
        f'<span style="display:inline-block;border-left:1em solid {_colour(order)};line-height:1;'
        f'padding:0 1em 0 .4em">{escape(name)}</span>'
        for order, name in enumerate(legend)
    )
    return (
        '<figure style="margin:1em 0;max-width:720px;font-size:13px">'
        f"<figcaption><b>{escape(title)}</b><br/>{keys}</figcaption>"
        f'<svg role="img" aria-label="{escape(title)}" width="100%" height="{height}" '
        f'font-size="12" fill="currentColor">{"".join(shapes)}</svg></figure>'
    )


def _colour(order: int) -> str:
    return _COLOURS[order % len(_COLOURS)]


def _bar(x: float, y: float, width: float, height: float, order: int, hint: str) -> str:
    return (
        f'<rect x="{x:.2f}%" y="{y:.1f}" width="{width:.2f}%" height="{height:.1f}" '
        f'fill="{_colour(order)}"><title>{escape(hint)}</title></rect>'
    )


def _grid_line(y: float) -> str:
    return f'<line x2="100%" y1="{y:.1f}" y2="{y:.1f}" stroke="currentColor" opacity=".2"/>'


def _text(x: float, y: float, text: str, anchor: str = "start") -> str:
    return f'<text x="{x:.2f}%" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'
