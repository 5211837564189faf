import pytest

from tahsil.adjustments import merging, transfers
from tahsil.adjustments.transfers import Part
from tahsil.invoices import service as invoices
from tahsil.ledger import corrections
from tahsil.payments import by_hand, sharing
from tahsil.payments import service as payments
from tests.support.books import day

DAY = day("2026-12-20")


@pytest.fixture
def ege(books):
    return books.customer("Ege Moda", code="120.01")


@pytest.fixture
def buca(books):
    return books.customer("Buca Giyim", code="120.02")


def test_money_from_before_a_merge_can_be_put_on_the_kept_records_invoice(books, ege, buca):
    wrong, right = books.invoice(buca, 100_000), books.invoice(ege, 150_000)
    payment = books.pay(buca, 120_000)
    books.do(merging.merge, buca, ege)
    assert books.ask(sharing.credit_of, payment).available == 120_000
    books.do(by_hand.reallocate, payment, {right: 120_000})
    assert [books.open(each) for each in (wrong, right, payment)] == [100_000, 30_000, 0]


def test_a_refund_or_recovery_after_a_merge_belongs_to_the_kept_record(books, ege, buca):
    invoice = books.invoice(buca, 100_000)
    payment, lost = books.pay(buca, 60_000), books.do(corrections.write_off, invoice)
    books.do(merging.merge, buca, ege)
    money = payments.Money(10_000, day("2027-01-04"), "transfer")
    ids = books.do(payments.refund, payment, money), books.do(payments.recover, lost, money)
    assert [books.ask(payments.get, id).customer_id for id in ids] == [ege, ege]


def test_a_written_off_invoice_can_be_cancelled_after_a_merge(books, ege, buca):
    invoice = books.invoice(buca, 100_000)
    books.do(corrections.write_off, invoice, 40_000)
    books.do(merging.merge, buca, ege)
    books.do(invoices.cancel, invoice)
    assert books.accounts() == {}


def test_credit_is_its_owners_to_use_again_once_its_virman_is_reversed(books, ege, buca):
    note = books.invoice(ege, 100_000, kind="credit_note")
    books.do(transfers.reverse, books.do(transfers.move_credit, Part(ege, 70_000, DAY), buca))
    refund = books.do(payments.refund, note, payments.Money(40_000, DAY, "transfer"))
    assert books.ask(payments.get, refund).customer_id == ege
    invoice = books.invoice(ege, 90_000)
    books.do(by_hand.reallocate, note, [invoice])
    assert books.open(invoice) == 30_000
