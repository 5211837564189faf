from decimal import Decimal

import pytest

from tahsil.adjustments import doubtful, merging, transfers
from tahsil.adjustments.transfers import Part
from tahsil.cheques import risk
from tahsil.core.errors import NotFound, Refusal
from tahsil.customers import contacts
from tahsil.customers import service as customers
from tahsil.invoices import service as invoices
from tahsil.ledger import balances, periods
from tahsil.ledger.journal import PeriodLocked
from tahsil.payments import service as payments
from tests.support.books import day
from tests.support.drawer import changes

DAY = day("2026-12-20")


@pytest.fixture
def ege(books):
    return books.customer("Ege Moda", code="120.01")


@pytest.fixture
def buca(books):
    return books.customer("Buca Giyim", code="120.02")


def open_of(books, customer):
    return [(i.role, str(i.due_on), i.amount) for i in books.ask(balances.open_items, customer)]


def test_a_virman_moves_debt_with_its_due_dates_and_can_be_reversed(books, ege, buca):
    books.invoice(ege, 100_000, due="2026-12-05")
    books.invoice(ege, 200_000, due="2026-12-10")
    before = open_of(books, ege)
    with changes(books) as changed:
        id = books.do(transfers.move_debt, Part(ege, 150_000, DAY), buca)
    assert changed == {}
    assert open_of(books, buca) == [
        ("receivable", "2026-12-05", 100_000),
        ("receivable", "2026-12-10", 50_000),
    ]
    books.do(transfers.reverse, id)
    assert (open_of(books, ege), open_of(books, buca)) == (before, [])
    [row] = books.ask(transfers.EVERY.after, 0, 9)
    assert (row.number, row.to_name, row.lira, row.reversed_on) == (
        "VRM2026-000001", "Buca Giyim", 150_000, DAY,
    )  # fmt: skip


def test_moved_credit_pays_the_other_and_a_bounce_follows_it_there(books, drawer, ege, buca):
    invoice = books.invoice(buca, 300_000)
    cheque = drawer.take(ege, 500_000)
    books.do(transfers.reverse, books.do(transfers.move_credit, Part(ege, 400_000, DAY), buca))
    assert (books.open(invoice), open_of(books, buca)[0][2]) == (300_000, 300_000)
    books.do(transfers.move_credit, Part(ege, 400_000, DAY), buca)
    assert (books.open(invoice), books.ask(risk.of, buca).credit) == (0, 100_000)
    drawer.step(cheque, "bounce")
    assert open_of(books, ege) + open_of(books, buca) == [("receivable", "2026-12-31", 300_000)]


def test_netting_debits_the_supplier_account(books, ege):
    books.invoice(ege, 100_000)
    named = books.invoice(ege, 200_000)
    id = books.do(transfers.net, Part(ege, 150_000, DAY, invoices=[named]))
    assert books.accounts(entry_id=id) == {"320": 150_000, "120": -150_000}
    assert books.open(named) == 50_000


def test_a_transfer_that_cannot_be_is_refused(books, other_books, ege, buca):
    books.invoice(ege, 100_000)
    books.invoice(ege, 100_000, currency="USD", rate=Decimal(48))
    with pytest.raises(Refusal, match=r"₺1\.000,00"):
        books.do(transfers.move_debt, Part(ege, 100_001, DAY), buca)
    with pytest.raises(Refusal, match="₺0,00"):
        books.do(transfers.move_credit, Part(ege, 1, DAY), buca)
    with pytest.raises(Refusal, match="İki ayrı"):
        books.do(transfers.move_debt, Part(ege, 1, DAY), ege)
    with pytest.raises(NotFound):
        books.do(transfers.move_debt, Part(ege, 1, DAY), other_books.customer())
    books.do(periods.lock, DAY)
    with pytest.raises(PeriodLocked):
        books.do(transfers.net, Part(ege, 1, DAY))


def test_merging_moves_balances_and_records_and_leaves_the_past(books, drawer, ege):
    twin = books.customer("EGE MODA LTD", code="X1", tax_id="4540536920", term_days=60)
    books.do(contacts.add, twin, name="Ayşe")
    invoice, sued = books.invoice(twin, 300_000), books.invoice(twin, 70_000)
    books.invoice(twin, 1_000, currency="USD", rate=Decimal(48))
    books.do(doubtful.move, [sued], doubtful.Grounds("Dava"), day=DAY)
    drawer.take(twin, 100_000)
    books.pay(twin, 5_000, advance=True)
    before, past = books.ask(risk.of, twin), books.accounts(DAY, customer_id=twin)

    with changes(books) as changed:
        books.do(merging.merge, twin, ege)

    assert (changed, books.ask(risk.of, ege), open_of(books, twin)) == ({}, before, [])
    assert books.accounts(DAY, customer_id=twin) == past
    kept = books.ask(customers.by_code, "X1")
    assert (kept.id, kept.tax_id, kept.term_days) == (ege, "4540536920", 60)
    assert [contact.name for contact in books.ask(contacts.of, ege)] == ["Ayşe"]
    assert books.ask(invoices.get, invoice).customer_id == ege
    with pytest.raises(Refusal):
        books.do(merging.merge, ege, twin)


def test_what_reopens_after_a_merge_lands_on_the_kept_record(books, drawer, ege, buca):
    twin = books.customer("EGE MODA LTD")
    books.invoice(twin, 100_000, due="2026-12-02")
    books.invoice(twin, 200_000, due="2026-12-03")
    cancelled = books.invoice(twin, 400_000, due="2026-12-04")
    cheque, mistake = drawer.take(twin, 100_000), books.pay(twin, 200_000)
    books.pay(twin, 400_000)
    books.do(merging.merge, twin, buca)
    books.do(merging.merge, buca, ege)

    drawer.step(cheque, "bounce", on="2027-01-04")
    books.do(payments.reverse, mistake)
    books.do(invoices.cancel, cancelled)

    assert open_of(books, twin) + open_of(books, buca) == []
    assert open_of(books, ege) == [
        ("receivable", "2026-12-02", 100_000),
        ("receivable", "2026-12-03", 200_000),
        ("credit", "2026-12-15", 400_000),
    ]


def test_two_tax_numbers_are_merged_only_when_insisted_on(books):
    one, two = books.customer("A", tax_id="4540536920"), books.customer("B", tax_id="10000000146")
    with pytest.raises(Refusal, match="Vergi numaraları"):
        books.do(merging.merge, one, two)
    books.do(merging.merge, one, two, despite_tax_ids=True)
    assert books.ask(customers.get, one).merged_into_id == two
