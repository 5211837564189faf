"""Notifications that arrive together are written as one set, with the results of one by one."""

import asyncio
from dataclasses import replace

import pytest

from tahsil.cards import receipts
from tahsil.cards.providers.base import Evidence, Status
from tahsil.cards.receipts import News, Outcome
from tahsil.core.errors import Conflict
from tahsil.db.gathering import Gatherer


def deliver_together(till, deliveries):
    async def run():
        return await asyncio.gather(*map(till.answer, deliveries))

    return asyncio.run(run())


def paid(id, amount, key=None):
    evidence = Evidence(Status.PAID, reference=str(id), payment_key=key or str(id), charged=amount)
    return News(id, evidence, receipts.POLL)


def test_a_set_of_sales_repeats_failures_and_contradictions(open_till):
    till = open_till("paytr")
    books, provider = till.books, till.provider
    later = books.invoice(till.customer, 50_000, on="2026-12-05")
    first, second = till.checkout(60_000), till.checkout(60_000)
    any_debt, failed = till.checkout(20_000, invoice_ids=None), till.checkout(1_000)
    short = till.checkout(9_000)
    news = [paid(first, 60_000), paid(second, 60_000), paid(first, 60_000), paid(any_debt, 20_000)]
    news += [News(failed, Evidence(Status.FAILED), receipts.POLL), paid(short, 8_000), paid(7, 1)]

    assert books.do(receipts.receive_many, provider.name, news) == [
        *(Outcome.RECORDED, Outcome.RECORDED, Outcome.KNOWN, Outcome.RECORDED),
        *(Outcome.UNPAID, Outcome.CONFLICT, Outcome.FOREIGN),
    ]
    assert (till.owed(), books.open(later)) == (0, 30_000)
    assert books.open(till.row("receipts", second).payment_id) == 20_000
    assert books.accounts() == {"108": 140_000, "120": 30_000, "340": -20_000, "600": -150_000}


def test_a_reused_payment_refuses_its_set_and_is_a_conflict_alone(open_till):
    till = open_till("paytr")
    news = [paid(till.checkout(1_000), 1_000, key="same") for _ in range(2)]
    with pytest.raises(Conflict):
        till.books.do(receipts.receive_many, "paytr", news)
    assert till.stored() == (0, 0, 0)
    outcomes = [till.books.do(receipts.receive_many, "paytr", [each]) for each in news]
    assert outcomes == [[Outcome.RECORDED], [Outcome.CONFLICT]]


def test_each_notification_of_a_set_gets_its_own_answer(open_till):
    till = open_till("paytr")
    till.paid(1_000)
    attempts = [till.provider.pay(till.checkout(10_000)) for _ in range(8)]
    attempts[3] = replace(attempts[3], charged=9_999)
    deliveries = [till.provider.notification(each) for each in attempts]
    assert deliver_together(till, deliveries * 2) == [200, 200, 200, 409, 200, 200, 200, 200] * 2
    assert (till.stored(), till.owed()) == ((8, 8, 1), 29_000)


def test_one_failing_request_takes_no_other_with_it(open_till):
    till, sizes = open_till("paytr"), []

    def halve(_tx, numbers):
        sizes.append(len(numbers))
        return [2 / number for number in numbers]

    async def run(gatherer):
        calls = (gatherer.run(till.writer, till.books.company_id, "test", n) for n in (1, 0, 2))
        return await asyncio.gather(*calls, return_exceptions=True)

    first, second, third = asyncio.run(run(Gatherer(halve)))
    assert (first, type(second), third, sizes) == (2, ZeroDivisionError, 1, [3, 1, 1, 1])
