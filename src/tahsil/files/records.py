"""What customer lists, invoice files and aging sheets say, before it is compared with the books."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from tahsil.files.reading import Place


class Party(NamedTuple):
    """A firm or person, as a file names them. Any of the three may be empty."""

    code: str = ""
    name: str = ""
    tax_id: str = ""

    def __str__(self) -> str:
        return self.name or self.code or self.tax_id


@dataclass(slots=True)
class CustomerRecord:
    place: Place
    party: Party
    tax_office: str = ""
    address: str = ""
    district: str = ""
    city: str = ""
    contact: str = ""
    email: str = ""
    phone: str = ""
    term_days: int | None = None
    credit_limit: int | None = None


class VatShare(NamedTuple):
    """The part of an invoice that is taxed at one rate. A list may not reveal the rate."""

    rate: Decimal | None
    base: int
    vat: int


class LineRecord(NamedTuple):
    description: str
    net: int
    quantity: Decimal
    unit: str
    unit_price: Decimal
    vat_rate: Decimal


@dataclass(slots=True)
class InvoiceRecord:
    """Amounts are as printed, in the invoice's currency, and positive in a return too."""

    place: Place
    number: str
    buyer: Party
    issue_date: date
    due_date: date | None
    currency: str
    rate: Decimal | None
    payable: int
    shares: tuple[VatShare, ...]
    withheld: int = 0
    # Printed but not payable, as in an ihraç kayıtlı sale.
    uncollected_vat: int = 0
    # Within `payable`: excise, or stopaj if negative.
    other_taxes: int = 0
    is_return: bool = False
    is_export: bool = False
    is_purchase: bool = False
    cancelled: bool = False
    ettn: str = ""
    original_number: str = ""
    # Only an e-invoice names both sides. A list is taken to be the company's own.
    seller: Party | None = None
    # Of the side that would be our customer, as columns of `customers`.
    customer_details: dict[str, str] | None = None
    lines: tuple[LineRecord, ...] = ()
    note: str = ""

    @property
    def vat(self) -> int:
        return sum(share.vat for share in self.shares)


@dataclass(slots=True)
class BalanceRecord:
    """What is still open of one invoice, or a bare balance. Negative is the customer's credit."""

    place: Place
    party: Party
    number: str
    issue_date: date | None
    due_date: date | None
    days_late: int | None
    currency: str
    rate: Decimal | None
    remaining: int
