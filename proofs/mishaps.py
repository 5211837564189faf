"""The fault scenarios that the tests run too."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from random import Random
from unittest.mock import patch

from msgspec.structs import replace

from proofs.harness import wait_for
from proofs.stage import pay_by_card, providers
from tahsil.cards import receipts, refunds
from tahsil.cards import tables as cards
from tahsil.cards.providers.base import Evidence, Status
from tahsil.core.days import day_of
from tahsil.db.database import Database
from tahsil.jobs.leases import LEASE, follow_the_clock
from tahsil.ledger import journal
from tahsil.messaging import accounts, documents
from tahsil.messaging.messages import Draft
from tahsil.payments import service as payments
from tahsil.payments.tables import payments as payment_table
from tahsil.reminders.tables import reminded_items
from tests.support.books import Books, FakeClock, add_company
from tests.support.jobs import run_jobs
from tests.support.messaging import mail_server
from tests.support.reminders import debtor, live_until, sent, switch_on


def assert_unavailable(answer):
    assert (answer.status_code, bool(answer.json()["detail"])) == (503, True), answer.text


class Office:
    """Records payments through the API. A payment's amount is its name and its idempotency key."""

    def __init__(self, web):
        self.web, self.books, self.api = web, web.books, web.api()
        self.today = self.books.ask(lambda tx: tx.today)
        self.customer = self.books.customer(code="C1")
        self.books.invoice(self.customer, 10**9, on=self.today)
        self.sent, self.acknowledged, self._amounts = set(), set(), count(100)
        self.refusal = ""  # the reason last given

    def pay(self, amount=None):
        """True if it is acknowledged. The only other answer allowed is a clear "try again"."""
        self.sent.add(amount := amount or next(self._amounts))
        body = {"customer": "C1", "amount": amount, "date": str(self.today), "method": "transfer"}
        answer = self.api.post("/payments", json=body, headers={"Idempotency-Key": str(amount)})
        if answer.status_code == 201:
            self.acknowledged.add(amount)
        else:
            assert_unavailable(answer)
            self.refusal = answer.json()["detail"]
        return answer.status_code == 201

    def check(self, *, exactly):
        """A commit whose answer was lost may have gone through, unless `exactly`."""
        rows = self.books.ask(lambda tx: tx.find_all(payment_table, method="transfer"))
        stored = {row.amount for row in rows}
        assert len(stored) == len(rows), "a payment is there twice"
        assert self.acknowledged <= stored, "an acknowledged payment is lost"
        assert not exactly or stored == self.acknowledged, "a refused payment is there"

    def retry(self):
        for amount in self.sent - self.acknowledged:
            assert self.pay(amount) or self.pay(amount), "it did not recover"
        self.check(exactly=True)


def locked_database(office):
    with office.books.write() as tx:
        journal.lock_customers(tx, [office.customer])
        assert not office.pay()
        assert office.api.get("/payments").status_code == 200
    office.check(exactly=True)
    office.retry()
    return "1 payment, for longer than Tahsil waits"


def hanging_provider(office, stand_ins):
    books, visitor = office.books, office.web.visitor()
    with books.write() as tx:
        asked_about = [stand_ins["iyzico"], stand_ins["stripe"]]
        paid = [(each, pay_by_card(tx, each, office.customer, 5_000)) for each in asked_about]

    def notify(provider, attempt):
        news, path = provider.notification(attempt), f"/webhooks/{provider.name}/{books.company_id}"
        return visitor.post(path, headers=news.headers, content=news.body)

    def start(name):
        body = {"customer": "C1", "amount": 5_000, "provider": name}
        return office.api.post("/checkouts", json=body)

    tries = [(notify, *each) for each in paid] * 10 + [(start, name) for name in stand_ins] * 10
    for each in stand_ins.values():
        each.answering.clear()
    with ThreadPoolExecutor(len(tries)) as pool:
        hanging = [pool.submit(*each) for each in tries]
        wait_for(lambda: any(each.calls for each in stand_ins.values()))
        assert office.pay()
        for answer in hanging:
            assert_unavailable(answer.result())
    assert books.ask(lambda tx: tx.find_all(cards.receipts)) == []
    for each in stand_ins.values():
        each.answering.set()
    with patch("tahsil.cards.providers.wire.TIMEOUT_SECONDS", 60):  # a test shortens it
        assert all(function(*rest).is_success for function, *rest in tries)
    assert books.accounts()["108"] == 10_000
    return f"{len(tries)} checkouts and notifications at once"


@contextmanager
def doomed_worker():
    """`tahsil worker`, which the block must get killed."""
    words, quiet = [sys.executable, "-m", "tahsil", "worker"], subprocess.DEVNULL
    with subprocess.Popen(words, stdout=quiet, stderr=quiet) as worker:
        try:
            yield worker
            worker.wait(120)
        finally:
            worker.kill()


def take_over(books):
    """Another worker, once the dead one's lease has run out."""
    clock = FakeClock(datetime.now(UTC) + LEASE + timedelta(minutes=1))
    with closing(Database(books.database.location, clock)) as later:
        run_jobs(later)


def kill_after_mailing(books, rounds):
    """The mail server has the whole message when the worker dies."""
    books = Books(books.database, add_company(books.database))
    with mail_server("none") as box, patch.dict(os.environ, TAHSIL_ALLOW_INTERNAL_HOSTS="1"):
        books.do(accounts.save, "email", replace(box.account, host="127.0.0.1"))
        customer, receive = debtor(books), box.handle_DATA

        async def receive_and_kill(*arguments):
            worker.kill()
            return await receive(*arguments)

        box.handle_DATA = receive_and_kill
        for number in range(1, rounds + 1):
            draft = Draft("email", ["ayse@example.org"], f"Ekstre {number}", "Ektedir.")
            books.do(documents.send_draft, customer, draft)
            with doomed_worker() as worker:
                pass
            take_over(books)
            assert [message.state for message in sent(books)] == ["unknown"] * number
            assert len(box.received) == number


def kill_after_refunding(books, rounds):
    """The provider has given the money back when the worker dies."""
    customer = books.customer()
    with providers(books) as stand_ins:
        for provider in list(stand_ins.values())[:rounds]:
            with books.write() as tx:
                attempt = pay_by_card(tx, provider, customer, 100_000)
            id, prefix = int(attempt.reference), {"stripe": "pi_"}.get(provider.name, "")
            key = str(id) if provider.name == "paytr" else prefix + attempt.payment_id
            paid = Evidence(Status.PAID, payment_key=key, charged=100_000)
            books.do(receipts.receive, provider.name, id, paid, receipts.POLL)
            books.do(refunds.request, id, 30_000)
            with doomed_worker() as worker:

                def refund_and_kill(*arguments, worker=worker, refund=provider.take_refund):
                    worker.kill()
                    return refund(*arguments)

                provider.take_refund = refund_and_kill
            take_over(books)
            assert len(attempt.refunds) == 1
    assert books.accounts()["108"] == 70_000 * rounds


def clock_steps_back(books, rounds, seed):
    """Money moves and reminders go while the clock falls back by a second to a week."""
    random, clock = Random(seed), FakeClock("2026-12-28 11:00")
    with closing(Database(books.database.location, clock)) as database:
        books = Books(database, books.company_id)
        payer, latest = books.customer("Ödeyen"), clock.now
        switch_on(books)
        for number in range(rounds):
            today = day_of(clock.now)
            books.invoice(debtor(books, f"Cari {number}"), 500_000, today - timedelta(30), today)
            invoice = books.invoice(payer, 1_000, today)
            latest += timedelta(hours=random.randrange(12, 60))
            live_until(books, latest)
            first = books.pay(payer, 600, day_of(clock.now), [invoice])
            clock.advance(seconds=-random.choice((1, 3_600, 86_400, 604_800)))
            today = day_of(clock.now)
            books.do(payments.refund, first, payments.Money(100, today, "transfer"))
            books.do(payments.reverse, books.pay(payer, 50, today, [invoice]))
            books.pay(payer, 500, today, [invoice])
            assert books.open(invoice) == 0
            follow_the_clock(database)
            run_jobs(database)
            live_until(books, latest)
            with books.read() as tx:
                reminders = [(row.item_id, row.step) for row in tx.find_all(reminded_items)]
            assert len(set(reminders)) == len(reminders), "a step was taken again"
            assert len(sent(books, purpose="reminder")) <= len(reminders), "one was sent twice"
        assert rounds < 5 or reminders, "no reminder was ever due"
    return f"{rounds} steps back, {len(reminders)} reminders"
