"""Reminders beside the bank queue and the cheque drawer. The invoice is due on 14 January."""

from types import SimpleNamespace

import pytest

from tahsil.adjustments import merging
from tahsil.people import service as people
from tahsil.people.roles import Role
from tahsil.reminders import bank_news, policy, tasks
from tests.support.bank import Bank
from tests.support.reminders import call_reasons, debtor, live_until, sent, sent_times, switch_on


@pytest.fixture
def ege(books, outside):
    outside.connect(books, "email")
    customer = debtor(books)
    invoice = books.invoice(customer, 10_437_50, due="2027-01-14")
    switch_on(books)
    return SimpleNamespace(id=customer, invoice=invoice)


def test_a_likely_payment_in_the_review_queue_holds_the_reminder(books, ege):
    live_until(books, "2027-01-13 12:00")
    line = Bank(books).receive(10_437_50, "GELEN EFT", on="2027-01-13")
    assert (line.status, books.ask(bank_news.likely_payers, [ege.id])) == ("review", {ege.id})
    live_until(books, "2027-01-15 12:00")
    assert sent_times(books) == ["01-11 10:00"]


@pytest.mark.parametrize("remedy", ["import", "release"])
def test_due_reminders_wait_for_a_fresh_statement_and_the_manager_is_told_once(
    books, ege, outside, remedy
):
    with books.write() as tx:
        people.add_member(
            tx, people.create_user(tx, "mudur@example.com", "Can", None), Role.MANAGER
        )
    Bank(books).receive(-25_00, "HESAP ISLETIM UCRETI", on="2027-01-04")
    live_until(books, "2027-01-15 11:05")
    assert sent_times(books) == ["01-11 10:00"]
    assert outside.mail.envelopes.count(["mudur@example.com"]) == 1
    if remedy == "import":
        Bank(books).receive(-30_00, "EFT UCRETI", on="2027-01-14", opening=997_500)
    else:
        books.do(policy.release)
    live_until(books, "2027-01-15 12:00")
    assert sent_times(books)[1:] == ["01-15 11:20" if remedy == "import" else "01-15 11:05"]


def test_a_cheque_stops_reminders_and_its_bounce_restarts_them_with_a_call(books, ege, drawer):
    live_until(books, "2027-01-21 12:00")
    cheque = drawer.take(ege.id, 10_437_50)
    drawer.step(cheque, "deposit")
    live_until(books, "2027-02-01 12:00")
    assert (len(sent(books)), call_reasons(books)) == (3, [])
    drawer.step(cheque, "bounce")
    assert call_reasons(books) == ["bounced"]
    live_until(books, "2027-02-05 12:00")
    assert sent_times(books)[3:] == ["02-02 10:00"]
    books.invoice(ege.id, 9_000_00, due="2027-04-01")
    books.pay(ege.id, 10_437_50, "2027-02-05")
    assert call_reasons(books) == []


def test_two_records_of_one_customer_merge_with_their_reminders_and_calls(books, ege):
    twin = debtor(books, "Ege Moda")
    books.invoice(twin, 5_000_00, due="2027-01-14")
    live_until(books, "2027-01-28 12:00")
    books.do(merging.merge, twin, ege.id)
    assert [task.customer_id for task in books.ask(tasks.every_open)] == [ege.id]
    assert len(sent(books, customer_id=ege.id)) == 8
