"""The geometry of the SVG charts.

Across, everything is a percentage of the width; down, it is pixels. So a chart fits any screen
while its text keeps its size. `templates/ui/charts.html` draws what is worked out here.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from math import ceil, floor
from urllib.parse import urlencode

from tahsil.core.i18n import _
from tahsil.core.money import format_number, to_major
from tahsil.files.table import Column, Kind, cell_text
from tahsil.reports.chart import Bar, Chart, Link
from tahsil.reports.measures import percentage

TOP, BOTTOM = 8, 188
_STEPS = 4
_SLOTS_MIN = 9  # so that two bars are not each a third of the page wide
_BARS_SHARE = Decimal("0.62")
_LABELS_WIDE, _LABELS_NARROW = 16, 6
_LETTER_WIDTH = 7

Value = int | Decimal


@dataclass(frozen=True)
class Box:
    x: Decimal
    width: Decimal
    tone: str
    y: Decimal = Decimal(0)
    height: Decimal = Decimal(0)


@dataclass(frozen=True)
class Slot:
    """One bar, or one group of bars, with its label, tooltip and link."""

    label: str
    title: str
    url: str | None
    boxes: list[Box]
    values: list[tuple[str, str, str]]  # tone, name and text
    x: Decimal = Decimal(0)
    width: Decimal = Decimal(0)
    shown: str = "always"  # its label: always, only on a wide chart, or never
    share: str = ""

    @property
    def middle(self) -> Decimal:
        return self.x + self.width / 2

    @property
    def tip_width(self) -> int:
        letters = [
            len(self.title),
            *(len(name) + len(text) + 4 for _tone, name, text in self.values),
        ]
        return max(letters) * _LETTER_WIDTH + 20

    @property
    def spoken(self) -> str:
        return f"{self.title}: " + ", ".join(f"{name} {text}" for _tone, name, text in self.values)


@dataclass(frozen=True)
class Plot:
    ticks: list[tuple[Decimal, str, bool]]  # y, label, and whether it is zero
    slots: list[Slot]


def url_of(link: Link) -> str:
    return f"{link.path}?{urlencode(link.query)}" if link.query else link.path


def is_empty(chart: Chart) -> bool:
    return not any(value for bar in chart.bars for value in bar.values)


def ticks(low: Value, high: Value, smallest_step: Value = 1) -> list[Decimal]:
    """Round numbers that take in zero, `low` and `high`."""
    low, high = min(low, 0), max(high, 0)
    rough = max(Decimal(high - low) / _STEPS, Decimal(smallest_step))
    power = Decimal(1).scaleb(rough.adjusted())
    step = next(power * times for times in (1, 2, Decimal("2.5"), 5, 10) if power * times >= rough)
    return [n * step for n in range(floor(low / step), max(ceil(high / step), int(not low)) + 1)]


def short_money(kurus: Value) -> str:
    lira = abs(to_major(int(kurus)))
    if lira >= 10**9:
        text = _("{number}B", number=format_number(lira / 10**9))
    elif lira >= 10**6:
        text = _("{number}M", number=format_number(lira / 10**6))
    elif lira >= 10**3:
        text = _("{number}K", number=format_number(lira / 10**3))
    else:
        text = format_number(lira)
    return f"{'-' if kurus < 0 else ''}₺{text}"


def _tick_label(kind: Kind, value: Decimal) -> str:
    if kind is Kind.MONEY:
        return short_money(value)
    number = format_number(value)
    return _("{number}%", number=number) if kind is Kind.PERCENT else number


def _slot(chart: Chart, bar: Bar, boxes: list[Box], **place: object) -> Slot:
    column = Column("", chart.kind, places=1)
    values = [
        (bar.tone or series.tone, series.name, cell_text(column, value) or "—")
        for series, value in zip(chart.series, bar.values, strict=True)
        if value or not chart.stacked
    ]
    url = bar.link and url_of(bar.link)
    return Slot(bar.label, bar.title or bar.label, url, boxes, values, **place)  # type: ignore[arg-type]


def _spans(bar: Bar, stacked: bool) -> list[tuple[Value, Value]]:
    """Where each of its values starts and ends. Negative ones stack downwards."""
    spans: list[tuple[Value, Value]] = []
    reached: dict[bool, Value] = {True: 0, False: 0}
    for value in (value or 0 for value in bar.values):
        start = reached[value < 0] if stacked else 0
        reached[value < 0] = start + value
        spans.append((min(start, start + value), max(start, start + value)))
    return spans


def _shown(place: int, count: int) -> str:
    wide = ceil(count / _LABELS_WIDE)
    narrow = wide * ceil(count / wide / _LABELS_NARROW)
    return "never" if place % wide else "wide" if place % narrow else "always"


def columns(chart: Chart) -> Plot:
    spans = [_spans(bar, chart.stacked) for bar in chart.bars]
    ends = [0, *(end for own in spans for span in own for end in span)]
    marks = ticks(min(ends), max(ends), 100 if chart.kind is Kind.MONEY else 1)

    def y(value: Value) -> Decimal:
        return round(BOTTOM - (value - marks[0]) / (marks[-1] - marks[0]) * (BOTTOM - TOP), 1)

    count, slots = len(chart.bars), []
    width = Decimal(100) / count
    group = _BARS_SHARE * 100 / max(count, _SLOTS_MIN)
    each = group if chart.stacked else group / len(chart.series)
    for place, (bar, own) in enumerate(zip(chart.bars, spans, strict=True)):
        left = place * width + (width - group) / 2
        boxes = [
            Box(
                round(left if chart.stacked else left + n * each, 2),
                round(each, 2),
                bar.tone or series.tone,
                y(high),
                max(y(low) - y(high), Decimal(1)),
            )
            for n, (series, (low, high)) in enumerate(zip(chart.series, own, strict=True))
            if high > low
        ]
        x, shown = round(place * width, 2), _shown(place, count)
        slots.append(_slot(chart, bar, boxes, x=x, width=round(width, 2), shown=shown))
    return Plot([(y(mark), _tick_label(chart.kind, mark), not mark) for mark in marks], slots)


def rows(chart: Chart) -> list[Slot]:
    """One horizontal bar for each name. A negative value is written but has no length."""
    spans = [_spans(bar, stacked=True) for bar in chart.bars]
    longest = max(high for own in spans for _low, high in own) or 1
    slots = []
    for bar, own in zip(chart.bars, spans, strict=True):
        boxes = [
            Box(_share(low, longest), _share(high - low, longest), bar.tone or series.tone)
            for series, (low, high) in zip(chart.series, own, strict=True)
            if high > 0
        ]
        slots.append(_slot(chart, bar, boxes))
    return slots


def parts(chart: Chart) -> list[Slot]:
    """The bars of one series laid end to end, as shares of their whole."""
    values = [int(bar.values[0] or 0) for bar in chart.bars]
    whole, before, slots = sum(values), 0, []
    for bar, value in zip(chart.bars, values, strict=True):
        boxes = [Box(_share(before, whole), _share(value, whole), bar.tone)] if value else []
        share = cell_text(Column("", Kind.PERCENT), percentage(value, whole))
        slots.append(_slot(chart, bar, boxes, share=share))
        before += value
    return slots


def _share(part: Value, whole: Value) -> Decimal:
    return round(Decimal(part) * 100 / whole, 2)


def spark(values: Sequence[Value]) -> str:
    """The points of a small line in a box of 100 by 30. Too few make no line."""
    if len(values) < 3 or not any(values):
        return ""
    low, high = min(*values, 0), max(*values, 0)
    return " ".join(
        f"{_share(place, len(values) - 1)},{28 - _share(value - low, high - low) * 26 / 100}"
        for place, value in enumerate(values)
    )
