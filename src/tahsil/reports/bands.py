"""The aging bands: each company chooses where they end."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

from tahsil.companies import settings
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.db.transaction import Tx

EDGES_MAX = 11
EDGE_DAYS_MAX = 3650
_RAMP_STEPS = 4


class AgingBands(settings.Settings, frozen=True):
    stored_as = "aging bands"
    edges: tuple[int, ...] = (30, 60, 90)


@dataclass(frozen=True)
class Band:
    """From `first` to `last` days past due, both included. None is no limit."""

    first: int | None
    last: int | None
    tone: str

    def due_days(self, as_of: date) -> tuple[date, date]:
        """The first and last due days that fall in it."""
        return (
            date.min if self.last is None else as_of - timedelta(self.last),
            date.max if self.first is None else as_of - timedelta(self.first),
        )

    @property
    def key(self) -> str:
        if self.first is None:
            return "not_due"
        return f"over_{self.first - 1}" if self.last is None else f"{self.first}_{self.last}"

    @property
    def label(self) -> str:
        if self.first is None:
            if self.last is None:
                return _("Every debt")
            return _("At most {last} days late", last=self.last) if self.last else _("Not yet due")
        if self.last is None:
            return _("{first}+ days", first=self.first)
        return _("{first}–{last} days", first=self.first, last=self.last)


def between(edges: Sequence[int]) -> list[Band]:
    """Not yet due, a band up to each edge, and the rest."""
    overdue = [(low + 1, high) for low, high in pairwise([0, *edges])]
    spans: list[tuple[int, int | None]] = [*overdue, (edges[-1] + 1, None)]
    return [
        Band(None, 0, "band-0"),
        *(
            Band(*span, f"band-{1 + round(place * (_RAMP_STEPS - 1) / len(edges))}")
            for place, span in enumerate(spans)
        ),
    ]


def parse_edges(text: str) -> tuple[int, ...]:
    """`"30, 60, 90"`, with commas, semicolons or spaces between."""
    words = re.split(r"[\s,;]+", text.strip(" ,;"))
    is_numbers = all(re.fullmatch("[0-9]{1,4}", word) for word in words)
    edges = tuple(map(int, words)) if is_numbers else ()
    in_order = all(low < high for low, high in pairwise([0, *edges, EDGE_DAYS_MAX + 1]))
    if not (0 < len(edges) <= EDGES_MAX and in_order):
        message = _(
            "Write 1 to {most} rising numbers of days up to {days}, such as 30, 60, 90.",
            most=EDGES_MAX,
            days=EDGE_DAYS_MAX,
        )
        raise Refusal(message, field="bands")
    return edges


def of_company(tx: Tx) -> list[Band]:
    return between(settings.load(tx, AgingBands).edges)


def save(tx: Tx, text: str) -> None:
    settings.save(tx, AgingBands(edges=parse_edges(text)))
