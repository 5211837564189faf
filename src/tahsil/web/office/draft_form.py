"""The invoice editor's fields, to a `Draft` and back."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import date
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct, structs

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.invoice_lines import Line
from tahsil.core.money import LIRA
from tahsil.core.spelling import CURRENCIES
from tahsil.core.tax_codes import EXEMPTIONS, UNITS, VAT_RATES, WITHHOLDINGS
from tahsil.invoices import wording
from tahsil.invoices.drafts import Draft, account_for
from tahsil.ledger.accounts import Role


class LineForm(Struct):
    description: str = ""
    quantity: Decimal = Decimal(1)
    unit: str = "C62"
    unit_price: Decimal | None = None
    discount_rate: Decimal = Decimal(0)
    vat_rate: Decimal = Decimal(VAT_RATES[0])
    withholding_code: str = ""
    exemption_code: str = ""

    @property
    def is_blank(self) -> bool:
        return not self.description and self.unit_price is None

    def line(self) -> Line:
        return Line(
            **structs.asdict(structs.replace(self, unit_price=self.unit_price or Decimal(0)))
        )


class UnfinishedForm(Struct, kw_only=True):
    """Enough for the totals, which are shown before a customer is chosen."""

    customer_id: int | None = None
    issued_on: date | None = None
    lines: list[LineForm]
    kind: Literal["invoice", "credit_note"] = "invoice"
    due_on: date | None = None
    instalment_count: int = 1
    currency: str = LIRA
    rate: Decimal | None = None


class DraftForm(UnfinishedForm, kw_only=True):
    customer_id: int
    issued_on: date
    number: str = ""
    original_id: int | None = None
    is_discount: bool = False
    note: str = ""
    version: int = 0
    replaces: int | None = None  # a colleague's version that the person chose to overwrite
    issue: bool = False

    def draft(self) -> Draft:
        for place, line in enumerate(self.lines):
            if line.unit_price is None and not line.is_blank:
                raise Refusal(_("Fill this in."), field=f"lines.{place}.unit_price")
        copied = ("customer_id", "issued_on", "kind", "due_on", "instalment_count", "currency")
        return Draft(
            **{name: getattr(self, name) for name in (*copied, "number", "original_id", "note")},
            lines=[line.line() for line in self.lines if not line.is_blank],
            rate=None if self.currency == LIRA else self.rate,
            account=account_for(self.kind, self.is_discount),
        )

    @contextmanager
    def placing_errors(self) -> Iterator[None]:
        """A draft leaves the blank rows out, so its line numbers differ from the form's."""
        try:
            yield
        except Refusal as refusal:
            if named := re.fullmatch(r"lines\.(\d+)\.(\w+)", refusal.field or ""):
                places = [place for place, line in enumerate(self.lines) if not line.is_blank]
                refusal.field = f"lines.{places[int(named[1])]}.{named[2]}"
            raise


def values_of(draft: Draft) -> dict[str, Any]:
    lines = [
        asdict(line)
        | {
            "discount_rate": line.discount_rate or None,
            "unit_price": wording.price(line.unit_price),
        }
        for line in draft.lines
    ]
    return structs.asdict(draft) | {
        "customer_id": draft.customer_id or None,
        "lines": lines,
        "instalment_count": draft.instalment_count if draft.instalment_count > 1 else None,
        "is_discount": draft.account == Role.DISCOUNTS,
    }


def options(lines: list[Line]) -> dict[str, Any]:
    """A copied or returned invoice may carry a KDV rate that is no longer in force."""
    rates = dict.fromkeys([*map(Decimal, VAT_RATES), *(line.vat_rate for line in lines)])
    return {
        "currencies": CURRENCIES,
        "units": [(code, _(name)) for code, name in UNITS.items()],
        "vat_rates": [(rate, wording.percentage(rate)) for rate in rates],
        "withholdings": [(code, wording.withholding_name(code)) for code in WITHHOLDINGS],
        "exemptions": [(code, f"{code} · {name}") for code, name in EXEMPTIONS.items()],
    }
