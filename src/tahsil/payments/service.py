"""Recording money. Each function that takes an `identity` raises `Duplicate` on a replay."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from sqlalchemy import bindparam, update

from tahsil.companies import counters
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money, require_positive, to_lira
from tahsil.customers import service as customers
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, corrections, journal, kinds, reversing, settling
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Allocation, Line, Posting
from tahsil.ledger.tables import entries, lines
from tahsil.payments import methods
from tahsil.payments.tables import payments

MONEY_IN = (kinds.PAYMENT, kinds.RECOVERY)
_MARK_REVERSED = Query(
    update(payments)
    .where(mine(payments), payments.c.id == bindparam("of"))
    .values(reversed_on=bindparam("day", type_=payments.c.reversed_on.type))
)


@dataclass(slots=True)
class Money:
    """A movement of money. `amount` is in `currency`, the currency of the debts concerned."""

    amount: int
    day: date
    method: str
    detail: str | None = None  # the bank account's id, or the card provider
    currency: str = LIRA
    rate: Decimal | None = None
    lira: int | None = None  # in place of `rate`, where the lira value is known exactly
    in_lira: bool = False  # a foreign debt settled in lira
    account: Role | None = None  # in place of the method's, such as money parked as unknown
    reference: str = ""
    note: str = ""
    external: bool = False  # the day is a bank's or provider's, not typed
    import_id: int | None = None

    def value(self) -> int:
        if self.currency != LIRA and self.lira is not None:
            return self.lira
        return to_lira(self.amount, self.currency, self.rate)


@dataclass(slots=True)
class Incoming:
    """It pays the named invoices, or with None the oldest due. Whatever is left becomes credit."""

    customer_id: int
    money: Money
    invoices: settling.Choice
    identity: str
    advance: bool = False  # it pays only what it names, and is never applied by itself
    more_lines: Sequence[Line] = ()  # they balance among themselves: a surcharge, or a fee

    def choice(self) -> settling.Choice:
        return () if self.advance and self.invoices is None else self.invoices

    def facts(self) -> object:
        money, invoices = self.money, self.invoices
        named = list(invoices.items()) if isinstance(invoices, Mapping) else invoices
        return self.customer_id, money.amount, money.currency, money.day, money.method, named


def get(tx: Tx, id: int) -> Row:
    return tx.get(payments, id)


def record(
    tx: Tx,
    customer_id: int,
    money: Money,
    invoices: settling.Choice = None,
    *,
    identity: str | None = None,
    advance: bool = False,
    more_lines: Sequence[Line] = (),
) -> int:
    """Record one payment; `Incoming` explains the arguments."""
    identity = identity or f"payment:{new_id()}"
    return record_once(tx, Incoming(customer_id, money, invoices, identity, advance, more_lines))


def record_once(tx: Tx, payment: Incoming) -> int:
    with journal.once(tx, payment.identity, payment.facts()):
        return record_many(tx, [payment])[0]


def record_many(tx: Tx, incoming: Sequence[Incoming]) -> list[int]:
    """As if one after another. After a refusal, which does not say whose it is, roll back."""
    for payment in incoming:
        _check(tx, payment.money)
    journal.lock_customers(tx, {payment.customer_id for payment in incoming})
    return [id for run in _independent_runs(incoming) for id in _record_together(tx, run)]


def _independent_runs(incoming: Sequence[Incoming]) -> Iterator[list[Incoming]]:
    """Cut before each payment that might meet a debt which an earlier one of its run pays."""
    run: list[Incoming] = []
    claimed: dict[int, set[int] | None] = {}  # invoice ids by customer; None stands for any
    for payment in incoming:
        choice = payment.choice()
        wanted, taken = None if choice is None else set(choice), claimed.get(payment.customer_id)
        if payment.customer_id in claimed and (wanted is None or taken is None or wanted & taken):
            yield run
            run, claimed, taken = [], {}, None
        claimed[payment.customer_id] = None if wanted is None else wanted | (taken or set())
        run.append(payment)
    if run:
        yield run


def _record_together(tx: Tx, run: Sequence[Incoming]) -> list[int]:
    debts = settling.debts_of(tx, (id for payment in run for id in payment.invoices or ()))
    planned, rows = [], []
    for payment in run:
        customer_id, money, lira = payment.customer_id, payment.money, payment.money.value()
        posting = _posting(kinds.PAYMENT, payment.identity, payment.facts(), money)
        posting.document_id = posting.id
        receipt = _receipt_number(tx, money)
        kind = kinds.ADVANCE if payment.advance else kinds.PAYMENT
        number = receipt or money.reference[:64]
        source = settling.new_source(posting, customer_id, number, money.currency, kind)
        posting.open(source, money.amount, lira)
        _add_money(posting, money, lira, customer_id)
        posting.others += payment.more_lines
        plan = settling.plan(tx, customer_id, money.currency, money.amount, payment.choice(), debts)
        planned.append((posting, plan))
        rows.append(_row(tx, posting, customer_id, money, lira, receipt=receipt))
    settling.post_with_plans(tx, *planned)
    tx.insert_many(payments, rows)
    return [posting.id for posting, _plan in planned]


def refund(
    tx: Tx,
    original_id: int,
    money: Money,
    *,
    identity: str | None = None,
    kind: str = kinds.REFUND,
    more_lines: Sequence[Line] = (),
) -> int:
    """Give back part of a payment or credit note: its unused credit, then what it paid.

    Foreign money goes back at its own cost unless `money` has a rate.
    """
    facts = original_id, money.amount, money.currency
    identity = identity or f"{kind}:{new_id()}"
    with journal.once(tx, identity, facts):
        _check(tx, money, needs_rate=False)
        sources = settling.sources_of(tx, original_id)
        source, customer_id = sources[0], customers.kept(tx, sources[0].customer_id).id
        if source.currency != money.currency:
            message = _(
                "{number} is in {currency}.", number=source.number, currency=source.currency
            )
            raise Refusal(message, field="currency")
        if source.kind not in (kinds.PAYMENT, kinds.ADVANCE):
            # Only money that came in can reopen an invoice by going out again.
            corrections.take(sources, money.amount)
        posting = _posting(kind, identity, facts, money)
        posting.document_id = original_id
        cost = settling.withdraw(tx, posting, original_id, money.amount)
        lira = cost if money.rate is None and money.lira is None else money.value()
        _add_money(posting, money, -lira, customer_id)
        posting.exchange(lira - cost, customer_id)
        posting.others += more_lines
        journal.post(tx, posting)
        tx.insert(payments, **_row(tx, posting, customer_id, money, lira, original_id))
    return posting.id


def recover(tx: Tx, write_off_id: int, money: Money, *, identity: str | None = None) -> int:
    """Money that arrives after its debt was written off. It is income; no item reopens."""
    facts = write_off_id, money.amount, money.day
    identity = identity or f"recovery:{new_id()}"
    with journal.once(tx, identity, facts):
        _check(tx, money)
        write_off = tx.get(entries, write_off_id)
        lost = [line for line in tx.find_all(lines, entry_id=write_off_id) if line.item_id]
        journal.lock_customers(tx, {line.customer_id for line in lost})
        if write_off.kind != kinds.WRITE_OFF or reversing.reversal_of(tx, write_off_id):
            raise Refusal(_("Only a write-off that stands can be recovered."))
        customer_id, currency = customers.kept(tx, lost[0].customer_id).id, lost[0].currency
        earlier = tx.find_all(payments, original_id=write_off_id)
        left = -sum(line.amount for line in lost)
        left -= sum(row.amount for row in earlier if not row.reversed_on)
        if money.amount > left or money.currency != currency:
            message = _("Only {left} of it is left to recover.", left=format_money(left, currency))
            raise Refusal(message, field="amount")
        posting = _posting(kinds.RECOVERY, identity, facts, money)
        posting.document_id = write_off_id
        posting.wait_for(write_off.booked_on)
        is_same_year = money.day.year <= write_off.booked_on.year
        income = Role.OTHER_INCOME if is_same_year else Role.EARLIER_INCOME
        _add_money(posting, money, money.value(), customer_id)
        posting.add(income, -money.value(), customer_id=customer_id)
        journal.post(tx, posting)
        receipt = _receipt_number(tx, money)
        row = _row(tx, posting, customer_id, money, money.value(), write_off_id, receipt)
        tx.insert(payments, **row)
    return posting.id


def reverse(
    tx: Tx, id: int, *, day: date | None = None, reason: str = "", undo: bool = False
) -> int:
    """For a mistake: a payment, refund or recovery that did not happen as recorded.

    After an `undo`, the same identity may be recorded again.
    """
    get(tx, id)
    kind = kinds.UNDO if undo else kinds.REVERSAL
    reversal = reversing.reverse(tx, id, day=day, kind=kind, memo=reason)
    tx.update(payments, id, reversed_on=reversal.booked_on)
    return reversal.id


def undo_many(tx: Tx, ids: Sequence[int], reason: str = "") -> None:
    """The same as `reverse` with `undo` for each in turn, but a set at a time."""
    reversals = reversing.undo_many(tx, ids, reason)
    tx.run_many(_MARK_REVERSED, [{"of": r.reverses_id, "day": r.booked_on} for r in reversals])


def paid_by(tx: Tx, id: int) -> dict[int, int]:
    """What a payment or credit note pays now, by invoice id."""
    return by_invoice(balances.allocations(tx, balances.of_documents(tx, [id])))


def by_invoice(allocations: Sequence[Allocation]) -> dict[int, int]:
    paid: dict[int, int] = {}
    for each in reversed(allocations):
        paid[each.item.document_id] = paid.get(each.item.document_id, 0) + each.amount
    return paid


def _check(tx: Tx, money: Money, *, needs_rate: bool = True) -> None:
    require_positive(money.amount)
    if needs_rate:
        require_positive(money.value())
    if money.method not in methods.ACCOUNTS:
        raise Refusal(_("Choose how the money was paid."), field="method")
    if money.day > tx.today and not money.external:
        raise Refusal(_("Money cannot be recorded on a day that has not come yet."), field="date")


def _posting(kind: str, identity: str, facts: object, money: Money) -> Posting:
    return Posting(
        kind,
        identity,
        money.day,
        facts,
        external=money.external,
        import_id=money.import_id,
        memo=money.note or money.reference,
    )


def _add_money(posting: Posting, money: Money, lira: int, customer_id: int) -> None:
    posting.add(
        money.account or methods.ACCOUNTS[money.method],
        lira,
        detail=money.detail or (methods.POS if money.method == methods.POS else None),
        currency=LIRA if money.in_lira else money.currency,
        amount=money.amount if posting.kind in MONEY_IN else -money.amount,
        customer_id=customer_id,
    )


def _receipt_number(tx: Tx, money: Money) -> str | None:
    if money.method != methods.CASH:
        return None
    year = money.day.year
    return f"TM{year}-{counters.next_number(tx, f'cash receipt {year}'):06}"


def _row(
    tx: Tx,
    posting: Posting,
    customer_id: int,
    money: Money,
    lira: int,
    original_id: int | None = None,
    receipt: str | None = None,
) -> dict[str, Any]:
    return {
        "id": posting.id,
        "customer_id": customer_id,
        "kind": posting.kind,
        "method": money.method,
        "detail": money.detail,
        "paid_on": money.day,
        "currency": money.currency,
        "amount": money.amount,
        "lira": lira,
        "paid_in": LIRA if money.in_lira else money.currency,
        "receipt_number": receipt,
        "reference": money.reference,
        "note": money.note,
        "original_id": original_id,
        "import_id": money.import_id,
        "created_at": tx.now,
    }
