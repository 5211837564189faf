"""Changes to a debt that move no money: write-offs, rounding differences and new due dates."""

from dataclasses import replace
from datetime import date

from tahsil.companies import service as companies
from tahsil.core.days import require_plausible
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import format_money, require_positive
from tahsil.db.ids import new_id
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, journal, kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Item, Posting
from tahsil.ledger.settling import split_money


def open_parts(tx: Tx, document_id: int, role: str | None = Role.RECEIVABLE) -> list[Item]:
    """A document's open items on one account, with their customer locked."""
    if not (customer_ids := balances.customers_of(tx, document_id)):
        raise NotFound(_("The record was not found."))
    journal.lock_customers(tx, customer_ids)
    found = balances.of_documents(tx, [document_id])
    if not (parts := [item for item in found if item.amount and role in (None, item.role)]):
        raise Refusal(_("Nothing of {number} is open.", number=found[0].number))
    return parts


def take(parts: list[Item], amount: int | None) -> list[tuple[Item, int]]:
    """`amount` spread over `parts` in their order, or all of them."""
    open_amount = sum(item.amount for item in parts)
    amount = open_amount if amount is None else amount
    require_positive(amount)
    if amount > open_amount:
        left = format_money(open_amount, parts[0].currency)
        message = _("Only {left} of {number} is open.", left=left, number=parts[0].number)
        raise Refusal(message, field="amount")
    return split_money(amount, parts)


def successor(item: Item, **changes: object) -> Item:
    """A new, empty item of the same document, for `Posting.move`."""
    return replace(item, id=new_id(), amount=0, lira=0, raised_on=None, **changes)  # type: ignore[arg-type]


def write_off(
    tx: Tx,
    invoice_id: int,
    amount: int | None = None,
    *,
    day: date | None = None,
    reason: str = "",
    deductible: bool = True,
) -> int:
    """Give up all or part of an invoice. Its KDV stays as it is."""
    parts = open_parts(tx, invoice_id)
    posting = _about(tx, kinds.WRITE_OFF, invoice_id, day, reason)
    lira = sum(posting.lower(item, part) for item, part in take(parts, amount))
    role = Role.OTHER_EXPENSE if deductible else Role.NOT_DEDUCTIBLE
    _post_against(tx, posting, role, lira, parts[0])
    return posting.id


def can_round_off(tx: Tx, parts: list[Item]) -> bool:
    """Of a document's items. A doubtful debt is not rounded off."""
    lira = [item.lira for item in parts if item.amount and item.role != Role.DOUBTFUL]
    return bool(lira) and sum(lira) <= companies.current(tx).rounding_tolerance


def round_off(tx: Tx, document_id: int, *, day: date | None = None) -> int:
    """Clear the last few kuruş of an invoice, or of a payment, within the company's tolerance."""
    parts = [item for item in open_parts(tx, document_id, None) if item.role != Role.DOUBTFUL]
    if not can_round_off(tx, parts):
        limit = format_money(companies.current(tx).rounding_tolerance)
        raise Refusal(_("A rounding difference may be at most {limit}.", limit=limit))
    posting = _about(tx, kinds.ROUNDING, document_id, day)
    lira = sum(posting.lower(item, item.amount) for item in parts)
    if parts[0].is_credit:
        _post_against(tx, posting, Role.OTHER_INCOME, -lira, parts[0])
    else:
        _post_against(tx, posting, Role.OTHER_EXPENSE, lira, parts[0])
    return posting.id


def change_due_date(
    tx: Tx,
    invoice_id: int,
    due_on: date,
    *,
    item_id: int | None = None,
    day: date | None = None,
    reason: str = "",
) -> int:
    """Move what is open of an invoice, or of one instalment, to a new item. Past aging stands."""
    require_plausible(due_on, "due_on")
    parts = [item for item in open_parts(tx, invoice_id) if item_id in (None, item.id)]
    if not (parts := [item for item in parts if item.due_on != due_on]):
        raise Refusal(_("That is its due date already."), field="due_on")
    if due_on < parts[0].issued_on:
        raise Refusal(_("The due date cannot be before the invoice date."), field="due_on")
    posting = _about(tx, kinds.DUE_DATE, invoice_id, day, reason)
    for customer_id in dict.fromkeys(item.customer_id for item in parts):  # two, after a virman
        own = [item for item in parts if item.customer_id == customer_id]
        amount = sum(item.amount for item in own)
        lira = sum(posting.lower(item, item.amount) for item in own)
        posting.open(successor(own[0], due_on=due_on), amount, lira)
    journal.post(tx, posting)
    return posting.id


def _about(tx: Tx, kind: str, document_id: int, day: date | None, memo: str = "") -> Posting:
    return Posting(kind, f"{kind}:{new_id()}", day or tx.today, document_id=document_id, memo=memo)


def _post_against(tx: Tx, posting: Posting, role: Role, lira: int, item: Item) -> None:
    amount = sum(amount for amount, _lira in posting.changes.values())
    posting.add(
        role,
        lira,
        currency=item.currency,
        amount=amount if item.is_credit else -amount,
        customer_id=item.customer_id,
    )
    journal.post(tx, posting)
