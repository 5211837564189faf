"""The promise of a 2xx, row by row."""

import asyncio
from contextlib import closing
from dataclasses import replace
from decimal import Decimal

import pytest

from tahsil.adjustments import merging, transfers
from tahsil.cards import accounts, conflicts, notifications, payouts, refunds, valuing
from tahsil.cards.notifications import ReceiptUnavailable
from tahsil.cards.providers.base import ReturnKind
from tahsil.core.days import day_of
from tahsil.core.errors import Refusal
from tahsil.db.connection import Connection
from tahsil.db.database import Database
from tahsil.db.errors import DatabaseUnavailable
from tahsil.db.writer import Writer
from tahsil.invoices import service as invoices
from tahsil.ledger import periods
from tahsil.payments import service as payment_service
from tahsil.rates import service as rates
from tests.support.jobs import run_jobs

UNPAID = {"120": 100_000, "600": -100_000}
PAID = {"108": 100_000, "600": -100_000}


def test_another_event_for_the_same_payment_stores_only_the_event(open_till):
    till = open_till("stripe")
    attempt = till.provider.pay(till.checkout())
    assert till.notify(attempt) == 200
    assert till.notify(attempt, event_type="checkout.session.async_payment_succeeded") == 200
    assert till.deliver(till.provider.event("customer.created", {"id": "cus_1"})) == 200
    assert (till.stored(), till.books.accounts()) == ((1, 3, 0), PAID)


@pytest.mark.parametrize("name", ["iyzico", "paytr"])
def test_a_failure_never_blocks_or_undoes_a_success(open_till, name):
    till = open_till(name)
    id = till.checkout()
    failure = till.provider.notification(till.provider.decline(id))
    assert till.deliver(failure) == 200
    assert till.notify(till.provider.pay(id)) == 200
    assert till.deliver(failure) == 200
    assert (till.stored(), till.books.accounts()) == ((1, 2, 0), PAID)


def test_a_delayed_stripe_payment_counts_when_it_succeeds(open_till):
    till = open_till("stripe")
    id = till.checkout()
    assert till.notify(till.provider.attempts[str(id)]) == 200
    assert till.owed() == 100_000
    later = "checkout.session.async_payment_succeeded"
    assert till.notify(till.provider.pay(id), event_type=later) == 200
    assert till.owed() == 0


def test_iyzicos_word_in_a_webhook_is_not_enough(open_till):
    till = open_till("iyzico")
    id = till.checkout()
    delivery = till.provider.notification(replace(till.provider.attempts[str(id)], state="paid"))
    assert (till.deliver(delivery), till.owed()) == (200, 100_000)

    till.provider.pay(id)
    till.provider.reply_secret = "an impostor's"
    assert (till.deliver(delivery), till.owed()) == (503, 100_000)
    till.provider.reply_secret = till.provider.credentials["secret_key"]
    assert (till.deliver(delivery), till.owed()) == (200, 0)


@pytest.mark.parametrize("name", ["iyzico", "paytr", "stripe"])
def test_another_companys_or_products_checkout_touches_no_ledger(open_till, name):
    ours = open_till(name)
    theirs = open_till(name, provider=ours.provider)
    ours.provider.open("SHOP17", 5_000, "TRY", {})
    for reference in (theirs.checkout(), "SHOP17"):
        assert ours.notify(ours.provider.pay(reference)) == 200
    assert [ours.stored(), theirs.stored()] == [(0, 0, 0)] * 2
    assert [ours.books.accounts(), theirs.books.accounts()] == [UNPAID] * 2


@pytest.mark.parametrize(
    ("name", "change", "fact"),
    [
        ("iyzico", {"amount": 1_000, "charged": 1_000}, "amount"),
        ("iyzico", {"currency": "USD"}, "currency"),
        ("iyzico", {"reference": "17"}, "reference"),
        ("stripe", {"amount": 100_001}, "amount"),
        ("stripe", {"currency": "eur"}, "currency"),
        ("paytr", {"charged": 99_999}, "charged"),
    ],
)
def test_facts_that_contradict_the_checkout_are_a_conflict(open_till, name, change, fact):
    till = open_till(name)
    attempt = till.provider.pay(till.checkout())
    vars(attempt).update(change)
    assert [till.notify(attempt), till.notify(attempt)] == [409, 409]
    assert (till.stored(), till.books.accounts()) == ((0, 0, 1), UNPAID)
    [conflict] = till.books.ask(conflicts.waiting)
    assert conflict.fact == fact
    till.books.do(conflicts.resolve, conflict.id, "Panelden iade edildi")
    assert till.books.ask(conflicts.count_waiting) == 0


@pytest.mark.parametrize(
    ("name", "change"),
    [("paytr", {"charged": 104_550}), ("iyzico", {"payment_id": "9"}), ("stripe", {"amount": 5})],
)
def test_facts_that_contradict_the_receipt_leave_it_unchanged(open_till, name, change):
    till = open_till(name)
    id = till.paid()
    receipt = till.row("receipts", id)
    assert till.notify(replace(till.provider.attempts[str(id)], **change)) == 409
    assert (till.stored(), till.row("receipts", id)) == ((1, 1, 1), receipt)
    assert till.books.accounts() == PAID


def test_one_payment_cannot_settle_two_checkouts(open_till):
    till = open_till("iyzico")
    first, second = till.paid(40_000), till.provider.pay(till.checkout(40_000))
    second.payment_id = till.row("receipts", first).payment_key
    assert (till.notify(second), till.owed()) == (409, 60_000)


@pytest.mark.parametrize("name", ["paytr", "stripe"])
def test_a_test_payment_never_settles_a_live_invoice(open_till, clock, database, name):
    till = open_till(name, live=True)
    attempt = till.provider.pay(till.checkout())
    till.provider.livemode, till.provider.test_mode = False, "1"
    assert till.notify(attempt) == 400
    clock.advance(minutes=1)
    run_jobs(database)
    assert (till.stored(), till.books.accounts()) == ((0, 0, 0), UNPAID)


def test_a_stale_signature_is_refused_and_the_same_event_freshly_signed_is_welcome(open_till):
    till = open_till("stripe")
    attempt = till.provider.pay(till.checkout())
    assert (till.notify(attempt, age=301), till.stored()) == (400, (0, 0, 0))
    assert (till.notify(attempt), till.owed()) == (200, 0)


@pytest.mark.parametrize("name", ["iyzico", "stripe"])
def test_an_unreachable_provider_means_try_again_unless_the_receipt_is_safe(open_till, name):
    till = open_till(name)
    attempt = till.provider.pay(till.checkout())
    till.provider.down = True
    assert (till.notify(attempt), till.stored()) == (503, (0, 0, 0))
    till.provider.down = False
    assert till.notify(attempt) == 200
    till.provider.down = True
    assert (till.notify(attempt), till.stored()) == (200, (1, 1, 0))


def test_a_failed_second_insert_takes_the_first_with_it_and_the_retry_succeeds(
    open_till, monkeypatch
):
    till = open_till("paytr")
    delivery = till.provider.notification(till.provider.pay(till.checkout()))
    execute, statements = Connection.execute, []

    def without_a_type(self, sql, parameters=None, **options):
        statements.append(sql)
        if sql.startswith("INSERT INTO card_events"):
            parameters = [None] * len(parameters)  # the database itself refuses this
        return execute(self, sql, parameters, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Connection, "execute", without_a_type)
        assert till.deliver(delivery) == 503
    assert any(sql.startswith("INSERT INTO card_receipts") for sql in statements)
    assert (till.stored(), till.books.accounts()) == ((0, 0, 0), UNPAID)
    assert till.deliver(delivery) == 200
    assert (till.stored(), till.books.accounts()) == ((1, 1, 0), PAID)


@pytest.mark.parametrize("went_through", [False, True])
def test_an_unconfirmed_commit_is_never_acknowledged(open_till, monkeypatch, went_through):
    till = open_till("paytr")
    delivery = till.provider.notification(till.provider.pay(till.checkout()))
    commit = Connection.commit

    def unconfirmed(self):
        if went_through or not self.writable:
            commit(self)
        if self.writable:
            raise DatabaseUnavailable("the connection was lost")

    with monkeypatch.context() as patch, pytest.raises(ReceiptUnavailable) as refused:
        patch.setattr(Connection, "commit", unconfirmed)
        company_id = till.books.company_id
        asyncio.run(notifications.accept(till.writer, company_id, "paytr", {}, delivery.body))
    assert (refused.value.status, refused.value.code) == (503, "receipt_unavailable")
    assert till.deliver(delivery) == 200
    assert (till.stored(), till.books.accounts()) == ((1, 1, 0), PAID)


def test_two_processes_and_a_restart_recognise_the_same_payment(open_till, location, clock):
    till = open_till("paytr")
    delivery = till.provider.notification(till.provider.pay(till.checkout()))

    async def storm(*writers):
        company_id = till.books.company_id
        return await asyncio.gather(
            *(notifications.accept(w, company_id, "paytr", {}, delivery.body) for w in writers * 8)
        )

    for others in ([till.writer], []):
        with closing(Database(location, clock)) as second, closing(Writer(second)) as writer:
            assert set(asyncio.run(storm(writer, *others))) == {b"OK"}
    assert (till.stored(), till.books.accounts()) == ((1, 1, 0), PAID)


def test_new_credentials_take_effect_at_once(open_till):
    till = open_till("paytr")
    till.paid(10_000)
    attempt = till.provider.pay(till.checkout(10_000))
    old = till.provider.notification(attempt)
    till.provider.credentials["merchant_key"] = "yeni-parola"
    till.books.do(accounts.save, "paytr", till.provider.credentials)
    assert [till.deliver(old), till.notify(attempt)] == [400, 200]


@pytest.mark.parametrize("meanwhile", ["paid", "cancelled"])
def test_money_for_an_invoice_that_has_closed_meanwhile_is_credit(open_till, meanwhile):
    till = open_till("paytr")
    attempt = till.provider.pay(till.checkout())
    other_invoice = till.books.invoice(till.customer, 7_000)
    if meanwhile == "paid":
        till.books.pay(till.customer, 100_000, invoices=[till.invoice])
    else:
        till.books.do(invoices.cancel, till.invoice)
    assert till.notify(attempt) == 200
    assert (till.books.accounts()["340"], till.books.open(other_invoice)) == (-100_000, 7_000)


def test_a_surcharge_is_kept_apart_and_the_fee_is_the_providers_own(open_till, clock):
    till = open_till("iyzico")
    till.books.invoice(till.customer, 900_000)
    id = till.checkout(1_000_000, invoice_ids=None)
    till.books.do(periods.lock, clock().date().replace(day=3))
    assert till.notify(till.provider.pay(id, instalments=6, surcharge=98_901, fee=98_901)) == 200
    receipt = till.row("receipts", id)
    assert (receipt.charged, receipt.instalments, receipt.card) == (1_098_901, 6, "Bonus 0008")
    expected = {"108": 1_000_000, "349": -98_901, "653": 98_901, "600": -1_000_000}
    assert till.books.accounts() == expected

    assert till.books.ask(payouts.waiting) == {"iyzico": 1_000_000}
    till.books.do(payouts.record, "iyzico", 999_999, clock().date(), identity="line 1", fee=1)
    assert till.books.ask(payouts.waiting) == {}
    assert till.books.accounts()["102"] == 999_999


@pytest.mark.parametrize(("verdict", "owed"), [(1, 0), (-1, 100_000)])
def test_a_payment_under_fraud_review_waits_for_the_verdict(
    open_till, clock, database, verdict, owed
):
    till = open_till("iyzico")
    id = till.checkout()
    attempt = till.provider.pay(id)
    attempt.fraud_status = 0
    assert (till.notify(attempt), till.owed()) == (200, 100_000)
    clock.advance(days=5)
    run_jobs(database)
    assert till.row("checkouts", id).state == "held"
    attempt.fraud_status = verdict
    clock.advance(hours=2)
    run_jobs(database)
    assert till.owed() == owed


def test_a_dollar_invoice_is_paid_in_dollars(open_till):
    till = open_till("stripe")
    invoice = till.books.invoice(till.customer, 50_000, currency="USD", rate=Decimal(48))
    id = till.checkout(50_000, "USD", invoice_ids=[invoice])
    assert till.notify(till.provider.pay(id)) == 200
    assert (till.books.open(invoice), till.books.accounts()["108"]) == (0, 2_400_000)


def test_a_foreign_payment_takes_the_rate_of_the_day_that_it_is_paid(open_till, clock):
    till = open_till("stripe")
    invoice = till.books.invoice(till.customer, 50_000, currency="USD", rate=Decimal(48))
    till.books.do(rates.set_rate, "USD", day_of(clock()), Decimal(49))
    id = till.checkout(50_000, "USD", invoice_ids=[invoice])
    clock.advance(hours=23)
    till.books.do(rates.set_rate, "USD", day_of(clock()), Decimal(50))
    assert till.notify(till.provider.pay(id)) == 200
    assert (till.books.accounts()["646"], till.rows("conflicts")) == (-100_000, [])


def test_a_rate_cannot_change_under_a_refund(open_till):
    till = open_till("iyzico")
    invoice = till.books.invoice(till.customer, 50_000, currency="USD", rate=Decimal(48))
    id = till.checkout(50_000, "USD", invoice_ids=[invoice])
    till.notify(till.provider.pay(id))
    till.books.do(refunds.record_by_hand, id, ReturnKind.REFUND, 10_000)
    with pytest.raises(Refusal):
        till.books.do(valuing.give_rate, id, Decimal(50))
    assert (till.books.accounts()["108"], till.row("checkouts", id).rate) == (1_920_000, 48)


def test_a_new_rate_does_not_take_back_money_that_went_to_another_customer(open_till, clock):
    till = open_till("iyzico")
    invoice = till.books.invoice(till.customer, 50_000, currency="USD", rate=Decimal(48))
    id = till.checkout(50_000, "USD", invoice_ids=[invoice])
    till.books.pay(till.customer, 10_000, currency="USD", rate=Decimal(48))
    till.notify(till.provider.pay(id))
    part = transfers.Part(till.customer, 10_000, day_of(clock()), "USD")
    till.books.do(transfers.move_credit, part, till.books.customer("Şube"))
    with pytest.raises(Refusal, match="başka bir cariye"):
        till.books.do(valuing.give_rate, id, Decimal(50))


def test_news_that_comes_days_late_keeps_the_day_of_the_payment(open_till, clock):
    till = open_till("paytr")
    attempt, day = till.provider.pay(id := till.checkout()), day_of(clock())
    clock.advance(days=3)
    assert till.notify(attempt) == 200
    assert till.books.ask(payment_service.get, till.row("receipts", id).payment_id).paid_on == day


def test_a_slow_provider_holds_up_nobody_else(open_till):
    slow, quick = open_till("iyzico"), open_till("paytr")
    waiting = slow.provider.notification(slow.provider.pay(slow.checkout()))
    passing = quick.provider.notification(quick.provider.pay(quick.checkout()))
    slow.provider.answering.clear()

    async def overtake():
        stuck = [asyncio.create_task(slow.answer(waiting)) for _ in range(40)]
        while sum(path.endswith("/detail") for path in slow.provider.calls) < 40:
            await asyncio.sleep(0.01)
        assert await quick.answer(passing) == 200
        assert not any(task.done() for task in stuck)
        slow.provider.answering.set()
        assert set(await asyncio.gather(*stuck)) == {200}

    asyncio.run(overtake())
    assert slow.stored() == (1, 1, 0)


def test_an_abandoned_checkout_expires_and_is_in_the_end_left_alone(open_till, clock, database):
    till = open_till("paytr")
    id = till.checkout()
    clock.advance(minutes=31)
    run_jobs(database)
    assert till.row("checkouts", id).state == "expired"
    clock.advance(days=3)
    run_jobs(database)
    assert till.row("checkouts", id).poll_at is None

    till.provider.pay(till.checkout())
    clock.advance(seconds=15)
    run_jobs(database)
    assert till.owed() == 0


def test_money_follows_a_customer_whose_record_was_merged_meanwhile(open_till):
    till = open_till("paytr")
    attempt = till.provider.pay(till.checkout())
    kept = till.books.customer("Ege Moda Tekstil Ltd. Şti.")
    till.books.do(merging.merge, till.customer, kept)
    assert (till.notify(attempt), till.owed()) == (200, 0)
    assert till.books.accounts() == PAID
