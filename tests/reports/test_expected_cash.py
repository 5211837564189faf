from datetime import date

import pytest

from tahsil.reminders import promises
from tahsil.reports import memo
from tahsil.reports.forecast import LATER, UNDATED, Forecast
from tests.support.books import day
from tests.support.reports import report

WEDNESDAY = date(2027, 1, 6)


def weeks(forecast):
    return {week: dict(sums) for week, sums in forecast.weeks.items()}


def test_a_debt_is_expected_after_the_customers_usual_delay():
    forecast = Forecast(WEDNESDAY)
    debts = [(date(2026, 12, 1), 1), (date(2026, 12, 31), 20), (date(2027, 1, 1), 300)]

    forecast.expect_from_customer(1, [*debts, (date(2027, 3, 26), 4_000)], delay_days=10)

    assert weeks(forecast) == {
        UNDATED: {"invoices": 1},
        0: {"invoices": 20},
        1: {"invoices": 300},
        LATER: {"invoices": 4_000},
    }


def test_credit_and_promises_take_the_oldest_debts_so_nothing_is_expected_twice():
    forecast = Forecast(WEDNESDAY)
    debts = [(date(2026, 10, 1), 500), (date(2027, 1, 8), 500)]
    promises = [(date(2027, 1, 20), 600), (date(2027, 1, 5), 200)]

    forecast.expect_from_customer(1, debts, delay_days=0, set_aside=100, promises=promises)

    assert weeks(forecast) == {0: {"invoices": 300}, 2: {"promises": 600}}


def test_a_promise_counts_for_no_more_than_is_owed():
    forecast = Forecast(WEDNESDAY)

    forecast.expect_from_customer(1, [(WEDNESDAY, 500)], delay_days=0, promises=[(WEDNESDAY, 900)])

    assert weeks(forecast) == {0: {"promises": 500}}


def test_each_customer_has_their_own_delay_and_a_new_one_everyones(books):
    slow, prompt, new = (books.customer(name) for name in ("Yavaş", "Dakik", "Yeni"))
    for customer, paid_on in ((slow, "2026-10-29"), (prompt, "2026-10-01")):
        books.pay(customer, 1_000, paid_on, [books.invoice(customer, 1_000, "2026-09-01")])
    for customer, amount in ((slow, 100), (prompt, 20), (new, 3)):
        books.invoice(customer, amount, "2026-12-06")

    rows = report(books, "expected-cash")["rows"]
    assert {row["from"]: row["total"] for row in rows if row["total"]} == {
        "2027-01-04": 20,
        "2027-01-18": 3,
        "2027-02-01": 100,
    }
    behind = report(books, "expected-cash", week="5")["rows"]
    assert [(row["name"], row["total"]) for row in behind] == [("Yavaş", 100)]


def test_a_cheque_is_expected_at_maturity_unless_it_was_endorsed(books, drawer):
    customer = books.customer()
    books.invoice(customer, 900)
    drawer.take(customer, 500, "2027-01-13")
    drawer.step(drawer.take(customer, 400, "2027-01-13"), "endorse", holder="İplikçi")

    rows = report(books, "expected-cash")["rows"]
    assert [(row["from"], row["cheques"], row["total"]) for row in rows if row["total"]] == [
        ("2027-01-11", 500, 500)
    ]


def test_a_cheque_that_has_just_matured_is_expected_this_week(books, drawer):
    customer = books.customer()
    drawer.take(customer, 300, matures="2027-01-02")
    drawer.take(customer, 40, matures="2026-12-20")

    found = report(books, "expected-cash")
    assert (found["this_week"], found["undated"]) == (300, 40)


@pytest.mark.parametrize("few", [0, 20])
def test_only_money_since_its_own_promise_counts_towards_it(books, monkeypatch, few):
    monkeypatch.setattr(promises, "_FEW_PROMISES", few)
    early, late = books.customer("Ada"), books.customer("Bora")
    for customer in (early, late):
        books.invoice(customer, 100, "2026-10-01")
        books.invoice(customer, 9_000)
    books.do(promises.make, early, 5_000, day("2027-01-20"))
    books.pay(late, 7, "2027-01-04")
    books.do(promises.make, late, 4_000, day("2027-01-21"))
    for customer in (early, late):
        books.pay(customer, 20, "2027-01-02")
        books.pay(customer, 300, "2027-01-04")

    assert books.ask(lambda tx: list(promises.for_forecast(tx))) == [
        (early, day("2027-01-20"), 4_700),
        (late, day("2027-01-21"), 3_700),
    ]


def test_a_new_promise_replaces_the_kept_forecast(books):
    customers = [books.customer("Ada"), books.customer("Bora")]
    for customer in customers:
        books.invoice(customer, 9_000, "2026-10-01")
    assert report(books, "expected-cash")["this_week"] == 0
    kept = set(memo._kept)
    for count, customer in enumerate(customers, 1):
        books.do(promises.make, customer, 500, day("2027-01-06"))
        assert report(books, "expected-cash")["this_week"] == 500 * count
    assert set(memo._kept) == kept
