"""A sheet's own subtotals and grand total, checked against its rows."""

import re
from collections import defaultdict
from collections.abc import Hashable
from typing import NamedTuple

from tahsil.core.i18n import _
from tahsil.core.money import format_amount
from tahsil.core.text import fold
from tahsil.files.rows import Row

_WORD = r"(?:(?:ara|genel)?toplam(?:i|lar|lari)?|(?:sub)?totals?|yekun)"
_FILLER = (
    r"(?: (?:\d+|tl|try|usd|eur|tutar|bakiye|alacak|alacaklar|borc|kalan|acik|kayit|adet|fatura"
    r"|amount|balance|due|outstanding|receivables?))*"
)
_LABEL = re.compile(rf"(?:^| ){_WORD}{_FILLER}$|^(?:genel|ara) toplam|^(?:sub)?total for ")
_GRAND = re.compile(r"\b(?:genel ?(?:toplam|yekun)|grand total)")
# Subtotals nest a few levels deep, under a great many groups.
_MARKS_KEPT = 2000


def is_labelled_total(row: Row) -> bool:
    """Its label ends in the word, as `Toros Örme Toplam` does and `Total Enerji A.Ş.` does not."""
    if row.is_total:
        labels = [row.texts[0], *map(row.text, row.table.columns)]
    else:
        # A subtotal may show its rows' average due date, but it has no number.
        labels = (
            []
            if any(map(str.isdigit, row.text("number")))
            else [row.text("name"), row.text("number")]
        )
    return any(_LABEL.search(fold(label)) for label in labels)


class _Stated(NamedTuple):
    row: Row
    key: str
    amount: int
    # The rows since the total before it, and whether any run of groups adds up to it.
    rows: int
    summed: int
    agrees: bool


class ControlTotals:
    """Keeps several running sums, since a sheet may total its returns or currencies either way."""

    def __init__(self) -> None:
        self._sums: defaultdict[Hashable, int] = defaultdict(int)
        self._marks: list[dict[Hashable, int]] = [{}]
        self._stated: list[_Stated] = []
        self._currencies: set[str] = set()
        self._rows = self._slack = 0
        self._uncounted: list[tuple[object, str, tuple[int, ...]]] = []

    def add(self, row: Row, key: str, currency: str, *ways: int) -> None:
        """Count a row. `ways` are what it may have added to the sheet's total, likeliest first."""
        self._uncounted.append((row.cell(key), currency, ways))

    def _count(self) -> None:
        """Put off until a total is met, since most lists state none."""
        for cell, currency, ways in self._uncounted:
            for way, amount in enumerate(ways):
                self._sums[way] += amount
                self._sums[way, currency] += amount
            self._currencies.add(currency)
            # The sheet adds unrounded cells, and each was rounded here.
            self._slack += isinstance(cell, float) and abs(round(cell, 2) - cell) > 1e-6
        self._rows += len(self._uncounted)
        self._uncounted.clear()

    def start_group(self) -> None:
        self._count()
        self._marks = [{}, *self._marks[1:][-_MARKS_KEPT:], dict(self._sums)]

    def adds_up_to(self, amount: int) -> bool:
        self._count()
        return any(self._since(mark, amount) for mark in reversed(self._marks))

    def state(self, row: Row, key: str) -> None:
        """Take this row as a total of the rows above it."""
        self._count()
        amount = row.amount(key)
        if amount is not None:
            summed = self._sums[0] - self._marks[-1].get(0, 0)
            self._stated.append(
                _Stated(row, key, amount, self._rows, summed, self.adds_up_to(amount))
            )
        self._rows = 0
        self.start_group()

    def check(self) -> None:
        """A wrong grand total means that rows are missing or misread, so it is an error."""
        # Rows that were reported as bad explain any difference.
        if not self._stated or self._stated[0].row.table.reading.errors:
            return
        self._count()
        for stated in self._stated:
            says_grand = bool(_GRAND.search(fold(" ".join(stated.row.texts))))
            is_last = stated is self._stated[-1]
            is_grand = says_grand or (is_last and (len(self._stated) == 1 or not stated.rows))
            if self._since({}, stated.amount) or (stated.agrees and not (says_grand and is_last)):
                continue
            message = _(
                "The sheet's total is {stated}, but its rows add up to {summed}.",
                stated=format_amount(stated.amount),
                summed=format_amount(self._sums[0] if is_grand else stated.summed),
            )
            is_error = is_grand and len(self._currencies) < 2
            (stated.row.error if is_error else stated.row.warn)(stated.key, message)

    def _since(self, mark: dict[Hashable, int], amount: int) -> bool:
        gaps = (total - mark.get(way, 0) - amount for way, total in self._sums.items())
        return any(abs(gap) <= self._slack for gap in gaps)
