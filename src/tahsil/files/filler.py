"""Rows below a header that hold no data: blanks, rules, and what is printed on every page."""

import re
from collections.abc import Sequence
from datetime import date

from tahsil.core.text import compact, fold
from tahsil.files.layouts import Header
from tahsil.files.sheets import Cell, Sheet, cell_text

_BLANK = re.compile(
    r"[-–—=_*. ]*|(?:sayfa|page)(?: no)?[ :.]*\d+(?: ?(?:/|of) ?\d+)?", re.IGNORECASE
)
_ZERO = re.compile(r"[₺$€ ]*(?:0(?:[.,]0+)?|-)(?: ?(?:[₺$€]|TL))?")
_AMOUNT_OR_DAY = re.compile(r"-?0?[1-9][0-9]*(?:[.,/-][0-9]+)+")
_UNIT = re.compile(r"\(.*\)|\[.*\]|TL|TRY|USD|EUR|[₺$€%]|g[uü]n|days?|gg\.aa\.yyyy", re.IGNORECASE)
_COUNT = re.compile(
    r"(?:toplam |listelenen )?(?:kayit|satir) (?:sayisi|adedi) \d+|record count \d+"
)


class Filler:
    def __init__(self, sheet: Sheet, header: Header) -> None:
        self._header = header
        # The titles and the header come again on each page of a printed list.
        self._repeated = {_key(_filled(row)) for row in sheet.rows[: header.index + 1]}
        self._above = {cell for row in sheet.rows[: header.index + 1] for cell in row}
        self._starts = {key[0] for key in self._repeated if key}

    def has(self, index: int, cells: list[Cell]) -> bool:
        is_first = index == self._header.index + 1
        # Nearly every row has a date or an amount that no title has.
        for cell in reversed(cells):
            if _is_amount_or_day(cell) and cell not in self._above:
                return False
        texts = _filled(cells)
        if not texts or (compact(texts[0]) in self._starts and _key(texts) in self._repeated):
            return True
        if is_first and (all(map(_UNIT.fullmatch, texts)) or _counts_columns(texts)):
            return True
        if len(texts) <= 2 and _COUNT.fullmatch(fold(" ".join(texts))):
            return True
        # A row made ready for use has its running number, and formulas that give zero.
        at = next(at for at, cell in enumerate(cells) if cell_text(cell) == texts[0])
        is_numbered = texts[0].isdigit() and at < min(self._header.columns.values())
        return all(map(_ZERO.fullmatch, texts[is_numbered:]))


def _is_amount_or_day(cell: Cell) -> bool:
    """A whole number may be a running number or a count."""
    if isinstance(cell, str):
        return _AMOUNT_OR_DAY.fullmatch(cell) is not None
    return not cell.is_integer() if isinstance(cell, float) else isinstance(cell, date)


def _filled(cells: Sequence[Cell]) -> list[str]:
    return [text for text in map(cell_text, cells) if not _BLANK.fullmatch(text)]


def _key(texts: list[str]) -> tuple[str, ...]:
    return tuple(map(compact, texts))


def _counts_columns(texts: list[str]) -> bool:
    return len(texts) > 2 and texts == [str(number) for number in range(1, len(texts) + 1)]
