"""Posting the difference between an invoice and its legal e-Fatura.

The invoice keeps its id and its items, so its links, disputes and reminders carry on.
"""

from collections import Counter
from datetime import date

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import split
from tahsil.customers import service as customers
from tahsil.db.ids import new_id
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices.document import Document, posting_of
from tahsil.invoices.tables import legal_invoices
from tahsil.ledger import balances, journal, kinds, reversing, settling
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Item, Posting
from tahsil.ledger.tables import entries, lines

# What each payment or credit note had paid of the invoice, oldest first.
Paid = list[tuple[Item, int]]


def amend(tx: Tx, invoice: Row, legal: Document) -> int | None:
    """Gives the entry's id, or None where nothing differs."""
    accounts: Counter[tuple[str, str | None]] = Counter()
    for line in posting_of(legal).others:
        accounts[line.role, line.detail] += line.lira
    for old in tx.find_all(lines, entry_id=invoice.entry_id):
        if old.item_id is None:
            accounts[old.role, old.detail] -= old.lira
    amount, lira = legal.payable - invoice.payable, legal.payable_lira - invoice.payable_lira
    if not amount and not any(accounts.values()):
        return None

    day = max(legal.issued_on, invoice.issued_on)
    paid = _release(tx, invoice, day) if amount < 0 or lira != amount else []
    # Of the invoice's own kind, so that sales and KDV reports count it.
    posting = Posting(
        kinds.INVOICE, f"amendment:{new_id()}", day, external=True, document_id=invoice.id
    )
    posting.memo = legal.number
    _change_items(posting, balances.of_documents(tx, [invoice.id]), amount, lira)
    for (role, detail), difference in accounts.items():
        posting.add(role, difference, detail=detail, customer_id=invoice.customer_id)
    journal.post(tx, posting)
    _pay_again(tx, invoice, paid, posting.booked_on)
    return posting.id


def take_back(tx: Tx, invoice: Row, *, day: date | None = None) -> None:
    """Reverse the invoice's amendment, if it has one that stands."""
    for row in tx.find_all(legal_invoices, invoice_id=invoice.id):
        if row.entry_id and not reversing.reversal_of(tx, row.entry_id):
            _reverse(tx, invoice, tx.get(entries, row.entry_id), day)


def _reverse(tx: Tx, invoice: Row, entry: Row, day: date | None) -> None:
    """By its exact lira. An ordinary reversal would take another rate for an exchange gain."""
    paid = _release(tx, invoice, day or entry.booked_on)
    own_lines = tx.find_all(lines, entry_id=entry.id)
    of_items = [line for line in own_lines if line.item_id]
    amount, lira = sum(line.amount for line in of_items), sum(line.lira for line in of_items)
    posting = reversing.reversal_for(entry, day, kinds.REVERSAL, "")
    _change_items(posting, balances.of_documents(tx, [invoice.id]), -amount, -lira)
    reversing.mirror_the_rest(posting, own_lines)
    journal.post(tx, posting)
    _pay_again(tx, invoice, paid, posting.booked_on)


def _change_items(posting: Posting, own: list[Item], amount: int, lira: int) -> None:
    """Spread the change over the open instalments; a paid invoice reopens on its last one."""
    owed = [item for item in own if item.role == Role.RECEIVABLE]
    parts = [item for item in owed if item.amount] or owed[-1:]
    weights = [item.amount or 1 for item in parts]
    left, left_lira = sum(i.amount for i in parts) + amount, sum(i.lira for i in parts) + lira
    if left < 0 or left_lira < 0 or bool(left) != bool(left_lira):
        message = _("Part of this invoice was written off or moved. Reverse that first.")
        raise Refusal(message)
    amounts = split(left, weights)
    for item, new, cost in zip(parts, amounts, split(left_lira, amounts), strict=True):
        posting.change(item, new - item.amount, cost - item.lira)


def _release(tx: Tx, invoice: Row, day: date) -> Paid:
    allocations = balances.allocations(tx, balances.of_documents(tx, [invoice.id]))
    paid = [(each.source, each.amount) for each in reversed(allocations)]
    if allocations:
        identity = f"reallocation:{new_id()}"
        posting = Posting(kinds.REALLOCATION, identity, day, external=True, document_id=invoice.id)
        for allocation in allocations:
            posting.unapply(allocation, allocation.amount)
        journal.post(tx, posting)
    return paid


def _pay_again(tx: Tx, invoice: Row, paid: Paid, day: date) -> None:
    """Whatever no longer fits stays with the customer as credit."""
    for source, amount in paid:
        payer = customers.kept(tx, source.customer_id)  # after a virman, not the invoice's own
        choice = {invoice.id: amount}
        settling.apply_credit(tx, payer.id, day=day, choice=choice, source_id=source.document_id)
