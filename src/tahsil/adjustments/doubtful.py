"""Debts in legal collection (128). Their provision (129) follows what is still owed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from sqlalchemy import and_, bindparam, func, select

from tahsil.adjustments import kinds
from tahsil.adjustments.entry import checked_note, new_posting
from tahsil.adjustments.tables import doubtful_debts
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import require_positive, split
from tahsil.customers.batches import NAMES
from tahsil.customers.tables import customers
from tahsil.db.functions import among, total
from tahsil.db.ids import new_id
from tahsil.db.paging import Pages
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices.tables import invoices
from tahsil.ledger import balances, corrections, journal
from tahsil.ledger.accounts import Role
from tahsil.ledger.kinds import WRITE_OFF
from tahsil.ledger.posting import Item, Posting
from tahsil.ledger.tables import entries, items, lines
from tahsil.payments import service as payments
from tahsil.rates import service as rates


@dataclass(frozen=True, slots=True)
class Grounds:
    reason: str
    evidence: str = ""  # the court's or the enforcement office's file number
    is_provided_for: bool = True
    secured: int = 0


def _provision_lines(invoice_id: object) -> tuple[Any, ...]:
    return (
        mine(entries, lines),
        entries.c.document_id == invoice_id,
        lines.c.entry_id == entries.c.id,
        lines.c.role == str(Role.PROVISION),
    )


def _in_128(column: Any) -> Any:
    return (
        select(total(column))
        .where(
            mine(items, lines),
            items.c.document_id == doubtful_debts.c.id,
            items.c.role == str(Role.DOUBTFUL),
            lines.c.item_id == items.c.id,
        )
        .correlate(doubtful_debts)
        .scalar_subquery()
    )


_PROVISION = Query(
    select(total(-lines.c.lira), func.max(entries.c.booked_on)).where(
        *_provision_lines(bindparam("id"))
    )
)
_amount = _in_128(lines.c.amount).label("amount")
_provision = (
    select(total(-lines.c.lira))
    .where(*_provision_lines(doubtful_debts.c.id))
    .correlate(doubtful_debts)
    .scalar_subquery()
    .label("provision")
)
_of_invoice = and_(mine(invoices), invoices.c.id == doubtful_debts.c.id)
# Both rows always exist. As outer joins, they are left out of a count that needs neither.
_debts = select().outerjoin_from(doubtful_debts, invoices, _of_invoice).where(mine(doubtful_debts))
_cases = _debts.add_columns(
    doubtful_debts,
    *invoices.c["number", "currency", "due_on"],
    *NAMES,
    _amount,
    _in_128(lines.c.lira).label("lira"),
    _provision,
).outerjoin(customers, and_(mine(customers), customers.c.id == doubtful_debts.c.customer_id))
# Every invoice that was ever moved, with what is left of it in 128 and its provision.
CASES = Pages(
    _cases,
    doubtful_debts.c.id,
    number=invoices.c.number,
    customer_name=customers.c.sort_key,
    moved_on=doubtful_debts.c.moved_on,
    amount=_amount,
    provision=_provision,
)
_CASES_OF = Query(_cases.where(among(doubtful_debts.c.id, "ids")))
_TOTALS = Query(
    _debts.add_columns(invoices.c.currency, total(_amount), total(_provision)).group_by(
        invoices.c.currency
    )
)


def totals(tx: Tx) -> tuple[dict[str, int], int]:
    """What is still doubtful in each currency, and the provision."""
    found = tx.all(_TOTALS)
    return {row[0]: row[1] for row in found}, sum(row[2] for row in found)


def case(tx: Tx, invoice_id: int) -> Row:
    return tx.all(_CASES_OF, ids=[tx.get(doubtful_debts, invoice_id).id])[0]


def move(tx: Tx, invoice_ids: Sequence[int], grounds: Grounds, *, day: date | None = None) -> None:
    """Move all that is open of these invoices. The secured part is shared among them."""
    reason = checked_note(grounds.reason, "reason")
    if not reason:
        raise Refusal(_("Say why the debt is doubtful."), field="reason")
    if not invoice_ids:
        raise Refusal(_("Choose at least one invoice."), field="invoices")
    _require_secured(grounds.secured)
    with tx.savepoint():
        ids = [tx.get(invoices, id).id for id in dict.fromkeys(invoice_ids)]
        journal.lock_customers(tx, {c for id in ids for c in balances.customers_of(tx, id)})
        debts = {id: corrections.open_parts(tx, id) for id in ids}
        costs = [sum(item.lira for item in parts) for parts in debts.values()]
        for (id, parts), secured in zip(debts.items(), split(grounds.secured, costs), strict=True):
            posting = new_posting(tx, kinds.DOUBTFUL, day, reason, id)
            tx.put(
                doubtful_debts,
                id=id,
                customer_id=parts[0].customer_id,
                moved_on=posting.day,
                reason=reason,
                evidence=checked_note(grounds.evidence, "evidence"),
                approver=tx.actor,
                is_provided_for=grounds.is_provided_for,
                secured=secured,
            )
            _carry(tx, posting, parts, Role.DOUBTFUL)


def restore(tx: Tx, invoice_id: int, *, day: date | None = None, reason: str = "") -> None:
    """Back among the ordinary receivables, at the old due dates."""
    parts = _open_parts(tx, invoice_id)
    posting = new_posting(tx, kinds.RESTORED, day, checked_note(reason, "reason"), invoice_id)
    _carry(tx, posting, parts, Role.RECEIVABLE)


def provide(
    tx: Tx, invoice_id: int, is_provided_for: bool, secured: int = 0, *, day: date | None = None
) -> None:
    _require_secured(secured)
    _open_parts(tx, invoice_id)
    day = journal.booking_day(tx, new_posting(tx, kinds.PROVISION, day).day, external=False)
    tx.update(doubtful_debts, invoice_id, is_provided_for=is_provided_for, secured=secured)
    _true_up(tx, invoice_id, day)


def recover(
    tx: Tx, invoice_id: int, amount: int, day: date, method: str, rate: Decimal | None = None
) -> int:
    """An ordinary payment that names the invoice. Gives its id."""
    debt = _open_parts(tx, invoice_id)[0]
    rate = rates.resolve(tx, debt.currency, day, rate)
    money = payments.Money(amount, day, method, currency=debt.currency, rate=rate)
    return payments.record(tx, debt.customer_id, money, [invoice_id])


def lose(
    tx: Tx,
    invoice_id: int,
    amount: int | None = None,
    *,
    evidence: str,
    day: date | None = None,
    deductible: bool = True,
) -> int:
    """The final loss uses up the provision first. It is a write-off, so it can be recovered."""
    if not (evidence := checked_note(evidence, "evidence")):
        raise Refusal(_("Name the judgment or document that shows the loss."), field="evidence")
    parts = _open_parts(tx, invoice_id)
    posting = new_posting(tx, WRITE_OFF, day, evidence, invoice_id)
    lira = sum(posting.lower(item, part) for item, part in corrections.take(parts, amount))
    provision, provided_on = tx.all(_PROVISION, id=invoice_id)[0]
    used, customer_id = min(provision, lira), parts[0].customer_id
    posting.wait_for(provided_on)
    posting.add(Role.PROVISION, used, customer_id=customer_id)
    expense = Role.OTHER_EXPENSE if deductible else Role.NOT_DEDUCTIBLE
    posting.add(expense, lira - used, customer_id=customer_id)
    journal.post(tx, posting)
    return posting.id


def keep_provisions(tx: Tx, postings: Sequence[Posting]) -> None:
    """Whatever pays or reopens a doubtful debt, by whichever road, its provision follows."""
    for posting in postings:
        touched = {item.document_id for item in posting.items() if item.role == Role.DOUBTFUL}
        for invoice_id in sorted(touched):
            _true_up(tx, invoice_id, posting.booked_on)


def _true_up(tx: Tx, invoice_id: int, day: date) -> None:
    for debt in tx.all(_CASES_OF, ids=[invoice_id]):
        wanted = max(debt.lira - debt.secured, 0) if debt.is_provided_for else 0
        if more := wanted - debt.provision:
            identity = f"{kinds.PROVISION}:{new_id()}"
            posting = Posting(kinds.PROVISION, identity, day, external=True, document_id=invoice_id)
            posting.wait_for(max(debt.moved_on, tx.all(_PROVISION, id=invoice_id)[0][1] or day))
            result = Role.PROVISION_EXPENSE if more > 0 else Role.PROVISION_RELEASED
            posting.add(result, more, customer_id=debt.customer_id)
            posting.add(Role.PROVISION, -more, customer_id=debt.customer_id)
            journal.post(tx, posting)


def _open_parts(tx: Tx, invoice_id: int) -> list[Item]:
    return corrections.open_parts(tx, tx.get(doubtful_debts, invoice_id).id, Role.DOUBTFUL)


def _carry(tx: Tx, posting: Posting, parts: list[Item], role: Role) -> None:
    for item in parts:
        posting.move(item, item.amount, corrections.successor(item, role=role))
    journal.post(tx, posting)


def _require_secured(secured: int) -> None:
    if secured:
        require_positive(secured, "secured")
