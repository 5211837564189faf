"""Sharing money among invoices by hand: what there is to choose from, and what a choice means."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import NamedTuple

from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.ledger import balances, settling
from tahsil.ledger.posting import Item
from tahsil.payments import service
from tahsil.payments.by_hand import too_much_allocated


@dataclass(slots=True)
class Debt:
    """An invoice with all its open instalments together."""

    id: int
    number: str
    currency: str
    due_on: date
    amount: int


class Credit(NamedTuple):
    """A payment or credit note as if it had paid nothing yet."""

    source: Item
    paid: dict[int, int]
    available: int
    debts: list[Debt]


def open_debts(tx: Tx, customer_id: int, released: Mapping[int, int] | None = None) -> list[Debt]:
    """Oldest due first. `released` is what a payment being reallocated pays now, by invoice."""
    released = released or {}
    debts: dict[int, Debt] = {}

    def debt_of(item: Item) -> Debt:
        id = item.document_id
        new = Debt(id, item.number, item.currency, item.due_on, released.get(id, 0))
        return debts.setdefault(id, new)

    for item in balances.open_items(tx, customer_id):
        if not item.is_credit:
            debt_of(item).amount += item.amount
    for item in balances.of_documents(tx, released) if released else ():
        debt_of(item)
    return sorted(debts.values(), key=lambda debt: debt.due_on)


def document(tx: Tx, id: int) -> Row:
    """A payment, or else an invoice or credit note."""
    try:
        return service.get(tx, id)
    except NotFound:
        return invoices.get(tx, id)


def credit_of(tx: Tx, document_id: int) -> Credit:
    document(tx, document_id)
    if not (sources := [i for i in balances.of_documents(tx, [document_id]) if i.is_credit]):
        raise NotFound(_("The record was not found."))
    held = settling.holding(tx, sources)
    paid = service.by_invoice(held.allocations)
    source = replace(held.sources[0], customer_id=held.customer_id)
    return Credit(source, paid, held.amount, open_debts(tx, held.customer_id, paid))


def shares(
    debts: Sequence[Debt],
    available: int,
    currency: str,
    ticked: Sequence[int],
    typed: Mapping[int, int],
) -> dict[int, int]:
    """Typed amounts stand. Invoices that are only ticked share the rest, oldest due first."""
    by_id = {debt.id: debt for debt in debts if debt.currency == currency}
    if not {*ticked, *typed} <= set(by_id):
        raise Refusal(_("An invoice that you chose is no longer open."), field="invoices")
    for id, amount in typed.items():
        if not 0 <= amount <= by_id[id].amount:
            left = format_money(by_id[id].amount, currency)
            message = _("Only {left} of {number} is open.", left=left, number=by_id[id].number)
            raise Refusal(message, field="invoices")
    if sum(typed.values()) > available:
        raise too_much_allocated(sum(typed.values()), available, currency)
    chosen = dict(typed)
    rest = available - sum(typed.values())
    for debt in debts:
        if debt.id in ticked and debt.id not in typed:
            chosen[debt.id] = min(debt.amount, rest)
            rest -= chosen[debt.id]
    return chosen
