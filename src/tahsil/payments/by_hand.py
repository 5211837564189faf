"""Money that a person or an API client enters. Cards and cheques have their own ways in and out."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import bindparam, select

from tahsil.companies import settings
from tahsil.companies.tables import bank_accounts
from tahsil.core.days import require_plausible
from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.core.lengths import at_most
from tahsil.core.money import LIRA, format_money, require_positive, round_half_up
from tahsil.core.spelling import CURRENCIES
from tahsil.core.text import tidy
from tahsil.customers import service as customers
from tahsil.db.functions import total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoice_service
from tahsil.ledger import kinds, settling
from tahsil.ledger.tables import entries
from tahsil.payments import methods, service
from tahsil.payments.service import Money
from tahsil.payments.tables import payments
from tahsil.rates import service as rates

TEXT_LENGTH_MAX = 400

_CASH_OF_THE_DAY = Query(
    select(total(payments.c.lira)).where(
        mine(payments),
        payments.c.customer_id == bindparam("customer_id"),
        payments.c.paid_on == bindparam("day"),
        payments.c.method == methods.CASH,
        payments.c.kind.in_(service.MONEY_IN),
        payments.c.reversed_on.is_(None),
    )
)


class CashRules(settings.Settings, frozen=True):
    """By law, more than this from one customer in a day must go through a bank."""

    stored_as = "cash"
    daily_limit: int = 3_000_000


@dataclass(frozen=True, slots=True)
class Typed:
    """`amount` is in `currency`, as it changed hands. Lira may settle debts in another one."""

    amount: int
    day: date
    method: str
    currency: str = LIRA
    settles: str | None = None
    rate: Decimal | None = None
    bank_account_id: int | None = None
    reference: str = ""
    note: str = ""


class Preview(NamedTuple):
    money: Money
    plan: settling.Plan
    credit: int
    warnings: list[str]


def money_of(tx: Tx, typed: Typed) -> Money:
    require_positive(typed.amount)
    require_plausible(typed.day)
    _check(tx, typed)
    currency = typed.settles or typed.currency
    money = Money(
        typed.amount,
        typed.day,
        typed.method,
        str(typed.bank_account_id) if _goes_through_a_bank(typed) else None,
        currency,
        rates.resolve(tx, currency, typed.day, typed.rate),
        reference=tidy(typed.reference),
        note=typed.note.strip(),
    )
    if currency == typed.currency:
        return money
    if typed.currency != LIRA:
        message = _(
            "Money in {currency} can pay only debts in {currency}.", currency=typed.currency
        )
        raise Refusal(message, field="currency")
    amount = round_half_up(typed.amount / rates.require_rate(tx, currency, typed.day, typed.rate))
    return replace(money, amount=amount, lira=typed.amount, in_lira=True)


def preview(
    tx: Tx, customer_id: int, typed: Typed, invoices: settling.Choice, *, advance: bool = False
) -> Preview:
    """What `record` would pay, without writing anything."""
    customers.get_active(tx, customer_id)
    money = money_of(tx, typed)
    choice = () if advance and invoices is None else invoices
    plan = settling.plan(tx, customer_id, money.currency, money.amount, choice)
    is_cash = typed.method == methods.CASH
    warning = cash_warning(tx, customer_id, typed.day, money.value()) if is_cash else None
    credit = money.amount - sum(part for _item, part in plan)
    return Preview(money, plan, credit, [warning] if warning else [])


def record(
    tx: Tx, customer_id: int, typed: Typed, invoices: settling.Choice, *, advance: bool = False
) -> int:
    customers.get_active(tx, customer_id)
    money = money_of(tx, typed)
    if isinstance(invoices, Mapping) and sum(invoices.values()) > money.amount:
        raise too_much_allocated(sum(invoices.values()), money.amount, money.currency)
    return service.record(tx, customer_id, money, invoices, advance=advance)


def too_much_allocated(allocated: int, amount: int, currency: str) -> Refusal:
    message = _(
        "The invoices add up to {allocated}, which is more than the {amount} received.",
        allocated=format_money(allocated, currency),
        amount=format_money(amount, currency),
    )
    return Refusal(message, field="invoices")


def refund(tx: Tx, original_id: int, typed: Typed) -> int:
    """Pay back part of a payment, or of a credit note's or opening credit's unused amount."""
    try:
        require_by_hand(service.get(tx, original_id))
    except NotFound:
        invoice_service.get(tx, original_id)
    return service.refund(tx, original_id, money_of(tx, typed))


def recover(tx: Tx, write_off_id: int, typed: Typed) -> int:
    tx.get(entries, write_off_id)
    return service.recover(tx, write_off_id, money_of(tx, typed))


def reverse(tx: Tx, id: int, reason: str = "") -> None:
    require_by_hand(service.get(tx, id))
    service.reverse(tx, id, reason=reason)


def reallocate(tx: Tx, document_id: int, invoices: settling.Choice) -> int | None:
    """Of a payment by any method, or a credit note. Gives None where nothing changed."""
    held = settling.holding(tx, settling.sources_of(tx, document_id))
    if not (available := held.amount):
        raise Conflict(_("Nothing of this is left to allocate."))
    if isinstance(invoices, Mapping) and sum(invoices.values()) > available:
        raise too_much_allocated(sum(invoices.values()), available, held.sources[0].currency)
    return settling.reallocate(tx, document_id, invoices)


def is_by_hand(payment: Row) -> bool:
    return payment.method in methods.BY_HAND and payment.kind != kinds.CHARGEBACK


def require_by_hand(payment: Row) -> None:
    if not is_by_hand(payment):
        message = _("Card payments go back to the card, and cheques through the portfolio.")
        raise Refusal(message)


def cash_warning(tx: Tx, customer_id: int, day: date, more_lira: int = 0) -> str | None:
    """What happened is recorded all the same."""
    limit = settings.load(tx, CashRules).daily_limit
    cash = tx.scalar(_CASH_OF_THE_DAY, customer_id=customer_id, day=day) + more_lira
    if cash <= limit:
        return None
    return _(
        "Cash from this customer on that day comes to {total}. Above {limit}, the law "
        "requires payment through a bank.",
        total=format_money(cash),
        limit=format_money(limit),
    )


def change_cash_limit(tx: Tx, limit: int) -> None:
    require_positive(limit, "daily_limit")
    settings.save(tx, CashRules(daily_limit=limit))


def _goes_through_a_bank(typed: Typed) -> bool:
    return typed.method == methods.TRANSFER and typed.bank_account_id is not None


def _check(tx: Tx, typed: Typed) -> None:
    if typed.method not in methods.BY_HAND:
        raise Refusal(_("Choose how the money was paid."), field="method")
    if not {typed.currency, typed.settles or LIRA} <= set(CURRENCIES):
        raise Refusal(_("Choose a currency from the list."), field="currency")
    at_most(TEXT_LENGTH_MAX, typed.reference, "reference")
    at_most(TEXT_LENGTH_MAX, typed.note, "note")
    if _goes_through_a_bank(typed):
        account = tx.get(bank_accounts, typed.bank_account_id or 0)
        if account.currency != typed.currency:
            message = _(
                "{number} is in {currency}.", number=account.name, currency=account.currency
            )
            raise Refusal(message, field="bank_account_id")
