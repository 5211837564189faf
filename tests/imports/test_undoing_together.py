"""Undoing a set of documents posts what undoing each in turn would."""

from datetime import date
from decimal import Decimal
from random import Random

import pytest

from tahsil.invoices import service as invoices
from tahsil.ledger import corrections
from tahsil.ledger.tables import entries
from tahsil.payments import service as payments
from tests.support.books import Books, add_company


def tangled(books):
    """Payments that span invoices, invoices with several payments, dollars and a write-off."""
    random, debts, paid = Random(4), [], []
    for name, currency in (("Ege", "TRY"), ("Toros", "TRY"), ("Nord", "USD")):
        customer = books.customer(name)

        def money(currency=currency):
            rate = Decimal(random.randrange(400, 450)) / 10
            return {"currency": currency, "rate": rate} if currency == "USD" else {}

        for day in range(1, 6):
            debts.append(books.invoice(customer, 100_000 + day, f"2026-12-0{day}", **money()))
        for day in range(10, 14):
            amount = random.randrange(30_000, 120_000)
            paid.append(books.pay(customer, amount, f"2026-12-{day}", **money()))
    books.do(corrections.write_off, debts[4], day=date(2026, 12, 20), reason="Lost")
    return debts, paid


@pytest.mark.parametrize("undone", ["invoices", "payments"])
def test_a_set_is_undone_as_its_members_would_be(books, undone):
    results = []
    for own in (books, Books(books.database, add_company(books.database))):
        debts, paid = tangled(own)
        ids = (debts if undone == "invoices" else paid)[::-1]
        for part in [ids] if own is books else [[id] for id in ids]:
            if undone == "invoices":
                own.do(invoices.undo, *part)
            elif own is books:
                own.do(payments.undo_many, part)
            else:
                own.do(payments.reverse, *part, undo=True)
        with own.read() as tx:
            reversals = [tx.find(entries, document_id=id, kind="undo") for id in ids]
        posted = [(each.booked_on, own.accounts(entry_id=each.id)) for each in reversals]
        results.append((posted, own.accounts(), [own.open(id) for id in debts + paid]))
    assert results[0] == results[1]
