"""The clock starts on Monday 4 January 2027. The invoice is due on Thursday the 14th."""

from datetime import date
from decimal import Decimal
from types import SimpleNamespace

import pytest

from tahsil.adjustments import merging, transfers
from tahsil.companies import bank_accounts
from tahsil.core.errors import Conflict, Refusal
from tahsil.ledger import kinds
from tahsil.messaging import hours
from tahsil.payments import service as payments
from tahsil.reminders import (
    attention,
    calls,
    disputes,
    pauses,
    plans,
    policy,
    promises,
    sequences,
    waking,
)
from tahsil.reminders.planner import Step
from tahsil.reminders.templates import Template
from tests.support.jobs import run_jobs
from tests.support.reminders import (
    call_reasons,
    debtor,
    live_until,
    sent,
    sent_days,
    sent_times,
    switch_on,
)
from tests.support.reports import report


def january(day):
    return date(2027, 1, day)


@pytest.fixture
def books(sandbox):
    return sandbox


@pytest.fixture
def ege(books):
    customer = debtor(books, phone="0532 111 22 33")
    invoice = books.invoice(customer, 10_000_00, due="2027-01-14", number="EGE1")
    switch_on(books)
    return SimpleNamespace(id=customer, invoice=invoice)


def test_four_messages_then_a_call_and_another_two_weeks_after_it(books, ege):
    live_until(books, "2027-02-03 12:00")
    assert sent_times(books) == ["01-11 10:00", "01-14 10:00", "01-21 10:00", "01-28 10:00"]
    [call] = books.ask(calls.today)
    assert (call.task.reason, call.due, call.contact.phone) == (
        "escalation", 10_000_00, "+905321112233",
    )  # fmt: skip

    books.do(calls.log, ege.id, calls.SPOKE, "Patron yurt dışında")
    live_until(books, "2027-02-16 17:00")
    assert call_reasons(books) == []
    live_until(books, "2027-02-17 10:00")
    [call] = books.ask(calls.today)
    assert (call.task.reason, call.last_conversation.note) == ("follow_up", "Patron yurt dışında")

    books.pay(ege.id, 10_000_00, "2027-02-17")
    assert call_reasons(books) == []
    assert len(sent(books)) == 4


def test_nothing_goes_out_until_someone_has_seen_it_and_switched_on(books, clock):
    customer = debtor(books)
    books.invoice(customer, 5_000_00, "2026-03-01")
    seen = books.ask(plans.first_day).version
    books.ask(plans.require_seen, seen)
    books.do(policy.wake)
    run_jobs(books.database)
    assert sent(books) == []

    books.invoice(customer, 7_000_00, "2026-04-01")
    with pytest.raises(Conflict):
        books.ask(plans.require_seen, seen)
    switch_on(books)
    live_until(books, "2027-01-29 17:00")
    [only] = sent(books)
    assert "₺12.000,00" in only.body and "henüz hesabımıza ulaşmadı" in only.body


def test_a_part_payment_and_a_credit_note_lower_the_amount_and_full_payment_ends_it(books, ege):
    live_until(books, "2027-01-12 12:00")
    books.pay(ege.id, 4_000_00, "2027-01-12")
    live_until(books, "2027-01-15 12:00")
    books.invoice(ege.id, 500_00, "2027-01-15", kind=kinds.OPENING_CREDIT)
    live_until(books, "2027-01-22 12:00")
    books.pay(ege.id, 5_500_00, "2027-01-22")
    live_until(books, "2027-02-05 12:00")
    asked = [message.body.split("Ödenecek tutar: ")[1].split()[0] for message in sent(books)]
    assert asked == ["₺10.000,00", "₺6.000,00", "₺5.500,00"]
    figures = report(books, "reminders")["rows"]
    assert [(row["step"], row["asked"], row["paid"]) for row in figures] == [
        ("3 gün önce", 10_000_00, 4_000_00),
        ("Vade günü", 6_000_00, 0),
        ("7 gün sonra", 5_500_00, 5_500_00),
    ]


def test_a_payment_between_planning_and_sending_is_heeded(books, ege, clock):
    clock.set("2027-01-14 10:00")
    assert books.ask(waking.customers_due) == [ege.id]
    books.do(lambda tx: waking.queue_sending([ege.id], tx))
    books.pay(ege.id, 10_000_00, "2027-01-14")
    run_jobs(books.database)
    assert sent(books) == []


def test_after_ten_days_down_one_message_goes_out_and_not_at_night(books, ege, clock):
    live_until(books, "2027-01-10 12:00")
    clock.set("2027-01-21 23:30")
    live_until(books, "2027-01-27 17:00")
    assert sent_times(books) == ["01-22 10:00"]
    assert "(8 gün gecikti)" in sent(books)[0].body


def test_a_refund_resumes_at_the_latest_step(books, ege):
    live_until(books, "2027-01-21 12:00")
    payment = books.pay(ege.id, 10_000_00, "2027-01-21")
    live_until(books, "2027-01-25 12:00")
    books.do(payments.refund, payment, payments.Money(3_000_00, january(25), "transfer"))
    live_until(books, "2027-01-29 12:00")
    assert sent_days(books)[3:] == ["01-26", "01-28"]
    assert "₺3.000,00" in sent(books)[3].body


def test_a_small_remainder_is_listed_for_write_off_and_not_chased(books, ege):
    books.pay(ege.id, 9_963_00, "2027-01-04")
    live_until(books, "2027-01-29 12:00")
    assert sent(books) == []
    small = books.ask(attention.REMAINDERS.after, 0, 9, ids=books.ask(attention.small_remainders))
    assert [(row.number, row.amount) for row in small] == [("EGE1", 37_00)]


def test_a_pause_on_one_invoice_leaves_the_others_and_ends_in_one_message(books, ege):
    books.invoice(ege.id, 2_000_00, due="2027-01-14", number="EGE2")
    books.do(pauses.pause, ege.id, invoice_id=ege.invoice, through=january(24))
    live_until(books, "2027-01-26 12:00")
    assert sent_days(books) == ["01-11", "01-14", "01-21", "01-25"]
    assert ["EGE1" in message.body for message in sent(books)] == [False, False, False, True]


def test_a_disputed_amount_is_neither_chased_nor_paid_by_money_on_account(books, ege):
    later = books.invoice(ege.id, 3_000_00, due="2027-03-01")
    dispute = books.do(disputes.open_dispute, ege.invoice, "İki top kumaş defolu", 4_000_00)
    assert books.ask(disputes.lira_by_customer) == {ege.id: 4_000_00}
    books.pay(ege.id, 7_000_00, "2027-01-04")
    assert (books.open(ege.invoice), books.open(later)) == (4_000_00, 2_000_00)
    live_until(books, "2027-01-22 12:00")
    assert sent(books) == []
    books.do(disputes.end, dispute, disputes.REJECTED)
    live_until(books, "2027-01-26 12:00")
    assert sent_days(books) == ["01-25"]


@pytest.mark.parametrize(("paid", "state"), [(6_000_00, "kept"), (5_000_00, "broken")])
def test_a_promise_holds_reminders_and_a_broken_one_opens_a_call(books, ege, paid, state):
    books.do(calls.log, ege.id, calls.PROMISED, "", january(22), 6_000_00)
    live_until(books, "2027-01-22 12:00")
    assert books.ask(lambda tx: list(promises.for_forecast(tx))) == [
        (ege.id, january(22), 6_000_00)
    ]
    books.pay(ege.id, paid, "2027-01-22")
    live_until(books, "2027-01-26 12:00")
    assert sent_days(books) == ["01-25"]
    assert [promise.state for promise in books.ask(promises.of, ege.id)] == [state]
    assert call_reasons(books) == (["broken_promise"] if state == "broken" else [])
    books.pay(ege.id, 1_000_00, "2027-01-26")
    assert call_reasons(books) == []


def test_a_payer_cannot_put_reminders_off_for_ever(books, ege):
    def promise(day):
        with books.write(actor=policy.PAYER) as tx:
            promises.make_as_payer(tx, ege.id, day)

    for out_of_reach in (date(2027, 1, 3), date(2027, 6, 1)):
        with pytest.raises(Refusal, match=r"03\.02\.2027"):
            promise(out_of_reach)
    promise(january(15))
    live_until(books, "2027-01-18 12:00")
    with pytest.raises(Conflict):
        promise(january(29))


def test_the_companys_own_hour_and_closed_days_are_kept(books, ege):
    live_until(books, "2027-01-05 17:00")
    books.do(hours.set_hour, 15)
    books.do(hours.close_days, january(11), january(15), "Sayım")
    live_until(books, "2027-01-20 12:00")
    assert sent_times(books) == ["01-08 15:00", "01-18 15:00"]


def test_each_customer_follows_one_sequence_or_none_in_their_own_language(books, ege):
    own = {"en": Template("Hello", "{customer} owes {amount}", "{amount}")}
    gentle = books.do(sequences.create, "Nazik", [Step(5, templates=own)])
    abroad = debtor(books, "Baltic OÜ", language="en")
    books.invoice(abroad, 1_250_50, due="2027-01-14", currency="EUR", rate=Decimal(55))
    books.do(sequences.follow, abroad, gentle)
    books.do(sequences.follow, ege.id, None)
    live_until(books, "2027-01-29 12:00")
    assert [message.body for message in sent(books)] == ["Baltic OÜ owes €1,250.50"]


def test_a_debt_due_in_a_bayram_is_not_called_late_on_its_last_day(books, clock):
    clock.set("2027-05-14 12:00")
    books.do(sequences.change, books.company_id, steps=[Step(0), Step(2)])
    books.invoice(debtor(books), 5_000_00, due="2027-05-16")
    switch_on(books)
    live_until(books, "2027-05-21 12:00")
    [only] = sent(books)
    assert "vadesi geldi" in only.subject and "vade 16.05.2027" in only.body
    assert "gecik" not in only.body and sent_days(books) == ["05-20"]


def test_a_customer_who_cannot_be_reached_is_shown_and_phoned(books):
    silent = debtor(books, gets_email=False, phone="0232 111 22 33")
    books.invoice(silent, 5_000_00, due="2027-01-14")
    assert [row.id for row in books.ask(attention.unreachable)] == [silent]
    switch_on(books)
    live_until(books, "2027-01-11 12:00")
    assert (sent(books), call_reasons(books)) == ([], ["unreachable"])


def test_the_call_list_puts_the_most_money_first_and_a_rep_sees_their_own(books, ege):
    larger = debtor(books, "Zeytin Giyim", rep_id=7)
    books.invoice(larger, 90_000_00, due="2027-01-14")
    live_until(books, "2027-01-28 12:00")
    assert [call.customer.id for call in books.ask(calls.today)] == [larger, ege.id]
    with books.read(rep_id=7) as tx:
        assert [call.customer.id for call in calls.today(tx)] == [larger]
    books.do(calls.log, larger, calls.NO_ANSWER)
    assert len(books.ask(calls.today)) == 1
    live_until(books, "2027-01-29 09:00")
    assert len(books.ask(calls.today)) == 2


def test_a_message_tells_how_to_pay_and_a_chat_link_opens_the_same(books, ege, monkeypatch):
    iban = "TR330006100519786457841326"
    books.do(bank_accounts.add, "Örnek Bank", iban, is_shown_to_payers=True)
    monkeypatch.setenv("TAHSIL_PUBLIC_URL", "https://tahsil.example.com")
    live_until(books, "2027-01-11 12:00")
    body = sent(books)[0].body
    assert "https://tahsil.example.com/pay/" in body and "TR33 0006 1005" in body and "THS" in body
    link = books.ask(calls.whatsapp_link, ege.id)
    assert link.startswith("https://wa.me/905321112233?text=Say") and iban in link


@pytest.mark.parametrize(
    "steps", [[], [Step(1), Step(1)], [Step(999)], [Step(1, ())],
              [Step(1, templates={"tr": Template("a", "{bakiye}", "c")})]],
)  # fmt: skip
@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_sequence_that_could_not_work_is_refused(books, steps):
    with pytest.raises(Refusal):
        books.do(sequences.change, books.company_id, steps=steps)
    assert len(books.ask(sequences.get, books.company_id).steps) == 4


def test_the_plan_on_the_command_line(books, tahsil):
    books.invoice(debtor(books, code="120.01"), 5_000_00, due="2060-01-15", number="A1")
    listed = tahsil("reminders", "plan", "--from", "2060-01-13", "--to", "31.01.2060", "--json")
    same = {"customer": "120.01", "invoices": ["A1"]}
    assert listed.json == {
        "reminders": [
            {"at": "2060-01-15T10:00:00+03:00", "channel": "email", **same},
            {"at": "2060-01-22T10:00:00+03:00", "channel": "email", **same},
            {"at": "2060-01-29T10:00:00+03:00", "channel": "email", **same},
            {"at": "2060-01-29T10:00:00+03:00", "channel": "call", **same},
        ]
    }
    backwards = tahsil("reminders", "plan", "--from", "2060-02-01", "--to", "2060-01-01")
    assert backwards.status == 1 and "Hata" in backwards.err


def test_a_merge_repeats_no_step_and_starts_chasing_no_remainder(books, ege):
    rest = books.invoice(ege.id, 900_00, due="2027-01-14", number="EGE2")
    books.pay(ege.id, 870_00, "2027-01-04", [rest])
    live_until(books, "2027-01-14 12:00")
    books.do(merging.merge, ege.id, debtor(books, "Ege Moda"))
    live_until(books, "2027-01-22 12:00")
    assert sent_days(books) == ["01-11", "01-14", "01-21"]
    assert not any("EGE2" in message.body for message in sent(books))


def test_a_refund_after_a_merge_resumes_at_the_latest_step(books, ege):
    live_until(books, "2027-01-14 12:00")
    payment = books.pay(ege.id, 10_000_00, "2027-01-14")
    books.do(merging.merge, ege.id, debtor(books, "Ege Moda"))
    books.do(payments.reverse, payment)
    live_until(books, "2027-01-19 12:00")
    assert sent_days(books) == ["01-11", "01-14", "01-15"]


@pytest.mark.parametrize("hold", ["dispute", "pause"])
def test_an_invoice_keeps_its_hold_through_a_virman(books, ege, hold):
    if hold == "dispute":
        id = books.do(disputes.open_dispute, ege.invoice, "Eksik geldi")
    else:
        id = books.do(pauses.pause, ege.id, invoice_id=ege.invoice)
    part = transfers.Part(ege.id, 10_000_00, january(4), invoices=[ege.invoice])
    books.do(transfers.move_debt, part, debtor(books, "Urla Giyim", email="urla@example.org"))
    live_until(books, "2027-01-18 12:00")
    assert sent(books) == []
    books.do(disputes.end, id, "rejected") if hold == "dispute" else books.do(pauses.end, id)
    live_until(books, "2027-01-19 12:00")
    assert [message.recipients for message in sent(books)] == [["urla@example.org"]]
