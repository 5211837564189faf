"""Virman between two customers, and netting against a customer's supplier account."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from sqlalchemy import and_, select

from tahsil.adjustments import kinds
from tahsil.adjustments.entry import checked_note, new_posting
from tahsil.adjustments.tables import transfers
from tahsil.companies import counters
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money, require_positive
from tahsil.customers import service as customer_service
from tahsil.customers.batches import NAMES
from tahsil.customers.tables import customers
from tahsil.db.paging import Pages
from tahsil.db.query import Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, journal, reversing, settling
from tahsil.ledger.accounts import Role
from tahsil.ledger.corrections import successor
from tahsil.ledger.posting import Item, Posting
from tahsil.ledger.tables import entries

Kind = Literal["debt", "credit", "netting"]

_to, _reversal = customers.alias("to_customer"), entries.alias("reversal")
EVERY = Pages(
    select(
        transfers,
        *NAMES,
        _to.c.code.label("to_code"),
        _to.c.name.label("to_name"),
        _reversal.c.booked_on.label("reversed_on"),
    )
    .join_from(
        transfers, customers, and_(mine(customers), customers.c.id == transfers.c.customer_id)
    )
    .outerjoin(_to, and_(mine(_to), _to.c.id == transfers.c.to_customer_id))
    .outerjoin(_reversal, and_(mine(_reversal), _reversal.c.reverses_id == transfers.c.id))
    .where(mine(transfers)),
    transfers.c.id,
    customer_name=customers.c.sort_key,
    **{name: transfers.c[name] for name in ("number", "day", "amount")},
)


@dataclass(frozen=True, slots=True)
class Part:
    """Some of a customer's balance: of the named invoices, or the oldest due first."""

    customer_id: int
    amount: int
    day: date
    currency: str = LIRA
    invoices: Sequence[int] | None = None
    note: str = ""


def kind_of(row: Row) -> Kind:
    return "netting" if row.kind == kinds.NETTING else "credit" if row.moves_credit else "debt"


def make(tx: Tx, kind: Kind, part: Part, to_customer_id: int | None) -> int:
    if (kind == "netting") != (to_customer_id is None):
        raise Refusal(
            _("An account transfer needs a second customer, and a netting none."),
            field="to_customer",
        )
    if kind == "credit" and part.invoices:
        raise Refusal(_("A transfer of credit names no invoices."), field="invoices")
    if to_customer_id is None:
        return net(tx, part)
    return (move_debt if kind == "debt" else move_credit)(tx, part, to_customer_id)


def move_debt(tx: Tx, part: Part, to_customer_id: int) -> int:
    """The other customer takes the invoices over, with their due dates."""
    posting = _virman(tx, part, to_customer_id)
    for item, amount in _debts(tx, part):
        posting.move(item, amount, successor(item, customer_id=to_customer_id))
    return _post(tx, posting, part, to_customer_id)


def move_credit(tx: Tx, part: Part, to_customer_id: int) -> int:
    """One customer's money pays the other's oldest debts, and the rest becomes their credit.

    It is still that payment's money: if the cheque behind it bounces, those debts reopen.
    """
    posting = _virman(tx, part, to_customer_id)
    credits = [
        c for c in balances.open_credits(tx, part.customer_id) if c.currency == part.currency
    ]
    plan = _whole(part, settling.split_money(part.amount, credits))
    moved = [
        posting.move(c, amount, successor(c, customer_id=to_customer_id)) for c, amount in plan
    ]
    for debt, amount in settling.plan(tx, to_customer_id, part.currency, part.amount, None):
        if debt.raised_on is None or debt.raised_on <= part.day:
            for source, share in settling.split_money(amount, moved):
                posting.apply(source, debt, share)
    return _post(tx, posting, part, to_customer_id, moves_credit=True)


def net(tx: Tx, part: Part) -> int:
    """What the customer owes is set against what the company owes them as a supplier."""
    journal.lock_customers(tx, [part.customer_id])
    posting = new_posting(tx, kinds.NETTING, part.day, checked_note(part.note))
    lira = sum(posting.lower(item, amount) for item, amount in _debts(tx, part))
    posting.add(
        Role.SUPPLIERS,
        lira,
        currency=part.currency,
        amount=part.amount,
        customer_id=part.customer_id,
    )
    return _post(tx, posting, part, None)


def reverse(tx: Tx, id: int, *, reason: str = "") -> None:
    reversing.reverse(tx, tx.get(transfers, id).id, memo=checked_note(reason, "reason"))


def _virman(tx: Tx, part: Part, to_customer_id: int) -> Posting:
    require_positive(part.amount)
    if to_customer_id == part.customer_id:
        raise Refusal(_("Choose two different customers."), field="to_customer")
    journal.lock_customers(tx, [part.customer_id, to_customer_id])
    names = (customer_service.get_active(tx, id).name for id in (part.customer_id, to_customer_id))
    memo = " · ".join(filter(None, (" → ".join(names), checked_note(part.note))))
    return new_posting(tx, kinds.VIRMAN, part.day, memo)


def _debts(tx: Tx, part: Part) -> settling.Plan:
    require_positive(part.amount)
    plan = settling.plan(tx, part.customer_id, part.currency, part.amount, part.invoices)
    return _whole(part, plan)


def _whole(part: Part, plan: list[tuple[Item, int]]) -> settling.Plan:
    if (found := sum(amount for _item, amount in plan)) < part.amount:
        message = _("Only {left} is there to move.", left=format_money(found, part.currency))
        raise Refusal(message, field="amount")
    return plan


def _post(
    tx: Tx, posting: Posting, part: Part, to_customer_id: int | None, *, moves_credit: bool = False
) -> int:
    own = (by[1] for item, by in posting.changes.items() if item.customer_id == part.customer_id)
    lira, year = -sum(own), part.day.year
    journal.post(tx, posting)
    prefix = "VRM" if posting.kind == kinds.VIRMAN else "MHS"
    return tx.insert(
        transfers,
        id=posting.id,
        kind=posting.kind,
        number=f"{prefix}{year}-{counters.next_number(tx, f'{posting.kind} {year}'):06}",
        day=posting.booked_on,
        customer_id=part.customer_id,
        to_customer_id=to_customer_id,
        moves_credit=moves_credit,
        currency=part.currency,
        amount=part.amount,
        lira=lira,
        note=checked_note(part.note),
    )
