"""A list that sorts, pages, totals and exports, drawn by `ui.table`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from operator import attrgetter
from typing import Any

from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money, format_number
from tahsil.core.text import sort_key
from tahsil.files import table
from tahsil.files.table import NUMERIC, Kind
from tahsil.web.visit import Visit

PAGE_ROWS, PAGES_MAX = 50, 10**6
ROWS_TALLIED_AT_ONCE = 1000
# (sort key, descending, offset, limit). The limit is None for an export.
Reader = Callable[[str, bool, int, int | None], Iterable[Any]]
# By column: an amount, or amounts by currency.
Totals = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    key: str  # its name in the address and in `totals`, and the row's attribute by default
    title: str  # a catalogue message, marked with `N_`
    kind: Kind = Kind.TEXT
    _: KW_ONLY
    value: Callable[[Any], Any] | None = None
    currency: Callable[[Any], str] | None = None  # of an AMOUNT; by default the row's `currency`
    places: int | None = None  # of a NUMBER, so that its decimals line up
    sortable: bool = False
    link: Callable[[Any], str | None] | None = None
    note: Callable[[Any], str | None] | None = None  # a second, smaller line
    tone: Callable[[Any], str] | None = None  # draws the text as a status
    due: Callable[[Any], bool] | None = None  # draws how late the day is
    custom: bool = False  # drawn by the caller of `ui.table`
    total: bool = False  # has a total in an export, where the listing has a `tally`
    css: str = ""
    on_screen: bool = True
    in_export: bool = True

    @property
    def classes(self) -> str:
        return f"{'num' if self.kind in NUMERIC else ''} {self.css}".strip()

    def cell(self, row: Any) -> Any:
        return (self.value or attrgetter(self.key))(row)

    def currency_of(self, row: Any) -> str:
        return self.currency(row) if self.currency else getattr(row, "currency", LIRA)

    def is_blank(self, row: Any) -> bool:
        return self.cell(row) in (None, "") or (self.kind in NUMERIC and self.cell(row) == 0)

    def text(self, row: Any) -> str:
        currency = self.currency_of(row) if self.kind is Kind.AMOUNT else LIRA
        column = table.Column("", self.kind, places=self.places)
        return table.cell_text(column, self.cell(row), currency)

    def total_texts(self, totals: Totals) -> list[str]:
        total = totals.get(self.key)
        if isinstance(total, Mapping):
            return [format_money(amount, currency) for currency, amount in sorted(total.items())]
        return [] if total is None else [table.cell_text(table.Column("", self.kind), total)]


@dataclass
class Listing:
    """`rows` is a `Reader` or, for a short list, the rows themselves.

    A list that grows with the book gives `tally` in place of `count` and `totals`. While the list
    is long, its rows are drawn without them, and they are fetched when its foot is looked at.
    """

    title: str
    columns: Sequence[Column]
    rows: Reader | Sequence[Any]
    _: KW_ONLY
    count: int | None = None
    totals: Totals | None = None
    tally: Callable[[], tuple[int, Totals]] | None = None  # counts and totals every matching row
    is_long: bool | None = None  # if not said, `rows` is asked for one that is far down
    sort: str = ""  # the first order: a column's key, after a minus for descending
    name: str = "listing"  # tell two lists on one page apart
    exports: bool = True

    def parameter(self, word: str) -> str:
        return word if self.name == "listing" else f"{self.name}_{word}"

    def order(self, visit: Visit) -> tuple[str, bool]:
        wanted = visit.query.get(self.parameter("sort"), "")
        if not any(c.sortable and c.key == wanted.removeprefix("-") for c in self.columns):
            wanted = self.sort
        return wanted.removeprefix("-"), wanted.startswith("-")

    def read(self, visit: Visit, offset: int, limit: int | None) -> Iterable[Any]:
        key, descending = self.order(visit)
        if callable(self.rows):
            return self.rows(key, descending, offset, limit)
        rows = self.rows
        if column := next((each for each in self.columns if each.key == key), None):
            rows = sorted(rows, key=lambda row: _comparable(column.cell(row)), reverse=descending)
        return islice(rows, offset, limit and offset + limit)

    def tallied(self, visit: Visit) -> tuple[int | None, Totals | None]:
        """The count and the totals of all the rows, or neither if they are put off."""
        if self.tally is None:
            return self.count if callable(self.rows) else len(self.rows), self.totals
        if visit.query.get(self.parameter("totals")) or not self._is_long(visit):
            return self.tally()
        return None, None

    def _is_long(self, visit: Visit) -> bool:
        if self.is_long is not None:
            return self.is_long
        return bool(list(self.read(visit, ROWS_TALLIED_AT_ONCE, 1)))

    def on_screen(self, visit: Visit) -> "Sheet":
        return Sheet(self, visit)

    def as_table(self, visit: Visit) -> table.Table:
        columns = [column for column in self.columns if column.in_export and column.title]
        totalled = self.totals or [column.key for column in columns if column.total]
        header = [table.Column(_(c.title), c.kind, c.key in totalled, c.places) for c in columns]
        cells = [column.cell for column in columns]
        amounts = [column for column in columns if column.kind is Kind.AMOUNT]
        if amounts and not any(column.kind is Kind.CURRENCY for column in columns):
            header.append(table.Column(_("Currency"), Kind.CURRENCY))
            cells.append(amounts[0].currency_of)
        rows = ([cell(row) for cell in cells] for row in self.read(visit, 0, None))
        return table.Table(self.title, header, rows)


def _comparable(value: Any) -> tuple[bool, Any]:
    return value is not None, sort_key(value) if isinstance(value, str) else value


class Sheet:
    """The page of a listing that is on the screen."""

    def __init__(self, listing: Listing, visit: Visit) -> None:
        self.listing, self.visit = listing, visit
        self.columns = [column for column in listing.columns if column.on_screen]
        self.key, self.descending = listing.order(visit)
        parameter = listing.parameter("page")
        wanted = visit.query.get(parameter, "")
        page = min(max(int(wanted[:9]), 1), PAGES_MAX) if wanted.isdecimal() else 1
        count, self.totals = listing.tallied(visit)
        if count is not None:
            page = min(page, max(-(-count // PAGE_ROWS), 1))
        offset = (page - 1) * PAGE_ROWS
        found = list(listing.read(visit, offset, PAGE_ROWS + 1))
        is_put_off = listing.tally is not None and count is None
        if is_put_off and page > 1 and not found:  # past the end, which was not known
            page, offset, found = 1, 0, list(listing.read(visit, 0, PAGE_ROWS + 1))
        self.rows = found[:PAGE_ROWS]
        self.tally_url = visit.url(**{listing.parameter("totals"): 1}) if is_put_off else None
        self.previous_url = visit.url(**{parameter: page - 1}) if page > 1 else None
        self.next_url = visit.url(**{parameter: page + 1}) if len(found) > PAGE_ROWS else None
        self.summary = f"{format_number(offset + 1)}–{format_number(offset + len(self.rows))}"
        if count is not None:
            self.summary += f" / {format_number(count)}"

    def direction(self, column: Column) -> str | None:
        if column.key != self.key:
            return None
        return "descending" if self.descending else "ascending"

    def sort_url(self, column: Column) -> str:
        descending = not self.descending if column.key == self.key else column.kind is not Kind.TEXT
        name = self.listing.parameter
        return self.visit.url(**{name("sort"): "-" * descending + column.key, name("page"): None})
