"""A list that goes on in another worksheet, without its header."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cached_property
from itertools import chain, islice, takewhile
from statistics import median_high

from tahsil.core.text import fold
from tahsil.files.filler import Filler
from tahsil.files.layouts import HEADER_ROW_MAX, Header, find_header, signature
from tahsil.files.reading import Hints
from tahsil.files.rows import Row, Table
from tahsil.files.sheets import Cell, Sheet, cell_text

_CELLS_MIN, _ROWS_COMPARED = 3, 200
# So many new rows are too many for chance, whatever else their sheet holds.
_MANY_ROWS = 5
_EMPTY, _WORDS, _FIGURES, _DAY = range(4)
_WRITTEN_DAY = re.compile(r"(?:\d\d?[./-]\d\d?[./-]20\d\d|20\d\d-\d\d-\d\d)\b")
# Headings in figures: years, and bands of days.
_PERIOD = re.compile(r"20[23]\d|\d{1,3} ?- ?\d{1,3}|[+>] ?\d{1,3}|\d{1,3} ?\+")
# How the labels of a cover sheet, a report's settings or a summary end.
_LABEL = re.compile(
    r"(?:^| )(?:tarih|tarihi|donem|donemi|araligi|sayisi|adedi|kodu|turu|cinsi|kuru|vade|gecen"
    r"|hazirlayan|kullanici|date|period|range|count|by)$|^(?:firma|sirket|doviz|usd|eur|gbp)$"
)

# What each filled column of a row holds.
Pattern = dict[int, int]


class Joiner:
    """Makes one table of them, so that a group, a running balance or a total spans the sheets."""

    def __init__(self, table: Table) -> None:
        self._table, self._start = table, table.header.index + 1
        self._seen: set[tuple[str, ...]] = set()
        self._seen_through = self._start

    @cached_property
    def _build(self) -> "_Build":
        rows, start = self._table.sheet.rows, self._start
        end = max(start, len(rows) - _ROWS_COMPARED)
        own = chain(rows[start : start + _ROWS_COMPARED], rows[end:])
        return _Build(list(filter(None, map(_pattern, own))), self._table.header)

    def is_data(self, sheet: Sheet, header: Header) -> bool:
        """Columns mapped by letter, or a cell that says "Müşteri", make data pass for a header."""
        table, row = self._table, sheet.rows[header.index]
        if signature(row) == signature(table.sheet.rows[table.header.index]):
            return False
        if len(pattern := _pattern(row)) > 1 and not self._build.resembles(pattern):
            return False
        if not _is_words(pattern):
            return True
        unaided = find_header(sheet, table.layout, Hints())
        return not unaided or bool(table.layout.missing(unaided.columns))

    def join(self, sheet: Sheet) -> bool:
        """False, and nothing is changed, unless `sheet` is plainly the rest of the table."""
        top = list(islice(self._filled(sheet), HEADER_ROW_MAX))
        if not (top and self._fits(top)) or self._is_finished() or self._has(top[0]):
            return False
        table = self._table
        if not table.sheet.joined:  # the file's own sheets are read again for other layouts
            table.sheet = replace(table.sheet, rows=list(table.sheet.rows), joined=[])
        table.sheet.joined.append((sheet.name, len(table.sheet.rows)))
        table.sheet.rows += sheet.rows
        return True

    def may_lack_rows_of(self, sheet: Sheet) -> bool:
        """Under no header of their own, it has rows much like the table's that the table lacks.

        A cover sheet, a summary or a page of notes may have a few by chance, among others.
        """
        rows = takewhile(lambda row: not self._is_header(row), self._filled(sheet))
        new = lead = 0
        for row in (row for row in rows if not self._is_total(row)):
            pattern = _pattern(row)
            if self._build.resembles(pattern) and not _is_labelled(row):
                new, lead = new + (not self._has(row)), lead + 1
            elif len(pattern) > 1:
                lead -= 1
            if new == _MANY_ROWS:
                return True
        return new > 0 and lead > 0

    def _is_header(self, row: list[Cell]) -> bool:
        pattern = _pattern(row)
        periods = {at for at in pattern if _PERIOD.fullmatch(cell_text(row[at]))}
        if len({row[at] for at in periods}) > 1:
            pattern |= dict.fromkeys(periods, _WORDS)
        return self._build.is_header(pattern)

    def _filled(self, sheet: Sheet) -> Iterator[list[Cell]]:
        filler = Filler(self._table.sheet, self._table.header)
        return (row for row in sheet.rows if not filler.has(0, row))

    def _fits(self, top: list[list[Cell]]) -> bool:
        """The first row is built like the table's and can be no header, and none follows it."""
        first = _pattern(top[0])
        if len(first) < _CELLS_MIN or _is_words(first) or not self._build.fits(first):
            return False
        return not any(map(self._is_header, top))

    def _is_finished(self) -> bool:
        return self._is_total(next(filter(_pattern, reversed(self._table.sheet.rows))))

    def _is_total(self, row: list[Cell]) -> bool:
        return Row(self._table, 0, row).is_total

    def _has(self, row: list[Cell]) -> bool:
        """A copy of the list would bring every debt in twice."""
        rows = self._table.sheet.rows
        self._seen.update(map(_texts, rows[self._seen_through :]))
        self._seen_through = len(rows)
        return _texts(row) in self._seen


class _Build:
    """What a table's rows are made of."""

    def __init__(self, patterns: list[Pattern], header: Header) -> None:
        named = [at for at, text in enumerate(header.texts) if text]
        self._width_min = min(_CELLS_MIN, median_high([*map(len, patterns)] or [len(named)]))
        wide = [pattern for pattern in patterns if len(pattern) >= self._width_min]
        self._orders = {tuple(each.values()) for each in wide}
        self._mixes = [Counter(mix) for mix in {tuple(sorted(each)) for each in self._orders}]
        self._has_words_alone = any(map(_is_words, wide))
        self._always = set(named).intersection(*wide) if wide else set()
        self._kinds: dict[int, set[int]] = defaultdict(set)
        for at, kind in chain.from_iterable(pattern.items() for pattern in wide):
            self._kinds[at].add(kind)
        for at in named:
            self._kinds.setdefault(at, {_WORDS, _FIGURES, _DAY})

    def fits(self, pattern: Pattern) -> bool:
        """Each cell is what its column holds. At most one that is always filled is empty."""
        if len(pattern) < self._width_min or len(self._always - pattern.keys()) > 1:
            return False
        return all(kind in self._kinds.get(at, ()) for at, kind in pattern.items())

    def resembles(self, pattern: Pattern) -> bool:
        """It fits, or is one of the rows in other columns. A wide one may differ by a cell."""
        if _is_words(pattern):
            return self._has_words_alone and self.fits(pattern)
        if self.fits(pattern) or tuple(pattern.values()) in self._orders:
            return True
        own = Counter(pattern.values())
        in_place = sum(kind in self._kinds.get(at, ()) for at, kind in pattern.items())
        return len(pattern) >= _CELLS_MIN and any(
            own == mix
            or (
                max((own - mix).total(), (mix - own).total()) <= 1
                and (in_place >= _CELLS_MIN or (own & mix).total() > _CELLS_MIN)
            )
            for mix in self._mixes
        )

    def is_header(self, pattern: Pattern) -> bool:
        is_wide = len(pattern) >= max(self._width_min, 2)
        return is_wide and _is_words(pattern) and not self.resembles(pattern)


def _texts(row: list[Cell]) -> tuple[str, ...]:
    return tuple(filter(None, map(cell_text, row)))


def _is_labelled(row: list[Cell]) -> bool:
    label = _texts(row)[0]
    return label.endswith(":") or _LABEL.search(fold(label)) is not None


def _is_words(pattern: Pattern) -> bool:
    return set(pattern.values()) == {_WORDS}


def _pattern(row: list[Cell]) -> Pattern:
    return {at: kind for at, kind in enumerate(map(_kind, row)) if kind != _EMPTY}


def _kind(cell: Cell) -> int:
    if not (text := cell_text(cell)):
        return _EMPTY
    if isinstance(cell, date) or _WRITTEN_DAY.match(text):
        return _DAY
    return _FIGURES if 2 * sum(map(str.isdigit, text)) >= len(text) else _WORDS
