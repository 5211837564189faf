"""What every report is asked and what it answers, whichever interface is asking."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from tahsil.core.i18n import _
from tahsil.db.query import Row
from tahsil.files.table import Cell, Column, Kind, Table, cell_text
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.ledger import kinds
from tahsil.reports.chart import Chart, Link, to_report
from tahsil.reports.periods import Period


@dataclass(frozen=True)
class Question:
    """Checked, with the report's defaults filled in. A report of one day reads `period.last`."""

    period: Period
    customer: Row | None = None
    options: Mapping[str, str] = field(default_factory=dict)
    sort: str = ""  # a column's key, after a minus for descending

    @property
    def customer_id(self) -> int | None:
        return self.customer.id if self.customer else None

    @property
    def customer_code(self) -> str | None:
        return self.customer.code if self.customer else None


@dataclass(frozen=True)
class Figure:
    """One headline number of a report."""

    key: str
    label: str
    value: int | Decimal | None
    kind: Kind = Kind.MONEY
    note: str = ""
    text: str = ""  # in place of the plain value

    def __str__(self) -> str:
        column = Column(self.label, self.kind, places=1)
        return self.text or cell_text(column, self.value) or "-"


@dataclass(frozen=True)
class Overview:
    figures: Sequence[Figure] = ()
    chart: Chart | None = None
    totals: Mapping[str, Cell] | None = None  # by column key, where the rows are a stream


@dataclass(frozen=True)
class Answer:
    """Only what is shown gets computed: an export never calls `overview`."""

    table: Table
    overview: Callable[[], Overview] = Overview
    # Where each cell of a row leads, by column key.
    links: Callable[[Sequence[Cell]], Mapping[str, Link]] = lambda _row: {}
    # The JSON, where it is not simply the figures and the rows. Iterators in it become arrays.
    document: Callable[[], dict[str, Any]] | None = None
    narrowed_to: str = ""  # what an option kept of the rows
    # The keys that the report sorts by when asked. None: the page sorts its rows.
    sorts: Sequence[str] | None = None


def to_customer(customer_id: Any) -> Link:
    return Link(f"/customers/{customer_id}")


def to_statement(code: object, period: Period) -> Link:
    return to_report("statement", customer=code, start=period.first, end=period.last)


def customer_columns() -> list[Column]:
    return [Column(_("report|Code"), key="code"), Column(_("report|Customer"), key="name")]


def to_document(kind: Any, document_id: Any) -> dict[str, Link]:
    """A row's link from its number to the invoice or payment, given the kind of its item."""
    if kind in (kinds.PAYMENT, kinds.ADVANCE):
        return {"number": Link(f"/payments/{document_id}")}
    is_invoice = kind in (kinds.INVOICE, kinds.DEBIT_NOTE, kinds.OPENING, *CREDIT_KINDS)
    return {"number": Link(f"/invoices/{document_id}")} if is_invoice else {}
