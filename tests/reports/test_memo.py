"""Sums that a process keeps are never stale, and never another reader's."""

from collections import Counter
from contextlib import closing

import pytest

from tahsil.core.errors import Refusal
from tahsil.customers.tables import customers
from tahsil.db import copying, ids, statistics
from tahsil.db.database import Database
from tahsil.invoices import service as invoices
from tahsil.payments import service as payments
from tahsil.people import service as people
from tahsil.people.roles import Role
from tahsil.reminders import promises
from tahsil.reports import aging, dashboard, expected_cash, memo, registry
from tahsil.reports.history import History
from tahsil.reports.periods import Period
from tests.support.books import day
from tests.support.reports import report


def collected(books, rep_id=None):
    return report(books, "collections", start="2026-12-01", rep_id=rep_id)["total"]


def test_a_sum_is_kept_until_a_node_with_a_slow_clock_posts_into_its_month(books, monkeypatch):
    customer, earlier_id = books.customer(), ids.new_id()
    books.pay(customer, 500, "2026-12-20")
    runs = []

    def count(tx):
        runs.append(1)
        return runs

    def runs_so_far():
        with books.read() as tx:
            return len(memo.remembered(tx, memo.booked_days(tx), count))

    assert (collected(books), runs_so_far(), runs_so_far()) == (500, 1, 1)
    with monkeypatch.context() as slow:
        slow.setattr(ids, "_last_tick", (earlier_id >> ids._TAG_BITS) - 10**9)
        slow.setattr(ids, "time", type("Stopped", (), {"time_ns": lambda: 0}))
        books.pay(customer, 70, "2026-12-20")
    assert (collected(books), runs_so_far()) == (570, 2)


def test_the_sums_used_longest_ago_make_room(books):
    books.pay(books.customer(), 500)
    runs = Counter()

    def rows(tx, name, size):
        runs[name] += 1
        return [bytes(size)]

    large = memo.BYTES_MAX * 2 // 5
    asked = [("a", large), ("month", 10), ("b", large), ("c", large)]
    with books.read() as tx:
        for arguments in [*asked, *reversed(asked)]:
            memo.remembered(tx, memo.ALL_TIME, rows, *arguments)
    assert runs == {"month": 1, "a": 2, "b": 1, "c": 1}


@pytest.mark.parametrize("name", ["days-to-pay", "collection-rate"])
@pytest.mark.parametrize("start", ["2026-11-15", "2027-01-03"])
def test_a_payment_this_month_is_added_to_the_kept_months_before(books, monkeypatch, name, start):
    customer = books.customer("Ada", code="A")
    bills = [books.invoice(customer, 10_000, "2026-10-05") for _ in range(4)]
    books.pay(customer, 4_000, "2026-12-20", bills[:1])
    report(books, name, start=start)
    books.pay(customer, 6_000, "2027-01-02", bills[:1])  # settles it, before the shorter period
    books.pay(customer, 10_000, "2027-01-04", bills[1:2])
    parts, planning = [], statistics.planning_for_whole_tables
    monkeypatch.setattr(
        statistics, "planning_for_whole_tables", lambda on: parts.append(1) or planning(on)
    )
    [row] = report(books, name, start=start)["rows"]
    assert len(parts) == 1
    assert [row] == report(books, name, start=start, customer="A")["rows"]
    assert row.get("paid", row.get("collected")) == (20_000 if start < "2027" else 10_000)


def test_a_restore_and_as_many_new_entries_as_were_lost(books, database, tmp_path):
    customer = books.customer()
    books.pay(customer, 500)
    with closing(Database.open(tmp_path / "copy.sqlite", database.clock)) as backup:
        copying.copy(database, backup)
        books.pay(customer, 70)
        assert collected(books) == 570
        copying.copy(backup, database)
    books.pay(customer, 3)
    assert collected(books) == 503


def test_each_rep_gets_their_own_sums_as_customers_change_hands(books):
    first, second = books.customer("Ada"), books.customer("Bora")
    books.pay(first, 500)
    books.pay(second, 70)
    with books.write() as tx:
        reps = [people.create_user(tx, f"{name}@example.com", name, None) for name in "ab"]
        for rep in reps:
            people.add_member(tx, rep, Role.SALES)
    for owners, sums in ((reps, [570, 500, 70]), (reps[::-1], [570, 70, 500])):
        with books.write() as tx:
            for customer, rep in zip((first, second), owners, strict=True):
                tx.update(customers, customer, rep_id=rep)
        assert [collected(books, rep) for rep in (None, *reps)] == sums


def test_a_kept_forecast_follows_a_promise_and_counts_a_cheque_once(books, quarter):
    def expected():
        weeks = books.ask(expected_cash.forecast).weeks
        return sum(weeks.values(), Counter())

    before = expected()
    assert expected() == before and before["cheques"] == 1_000_000
    books.do(promises.make, quarter.customer, 5_000, day("2027-01-20"))
    assert expected() == {**before, "promises": 5_000, "invoices": before["invoices"] - 5_000}


def test_the_dashboards_trends_agree_with_the_aging_of_each_day(demo):
    days = map(day, ("2026-09-30", "2026-10-31", "2026-11-30", "2026-12-31", "2027-01-04"))
    with demo.read() as tx:
        trends = dashboard.trends(tx)
        aged = [aging.aging(tx, each).whole for each in days]
        before = aging.aging(tx, day("2026-12-04")).whole
    assert trends.overdue.history == [each.overdue for each in aged] and aged[-1].overdue
    assert trends.open_items.history == [each.total for each in aged]
    assert (trends.open_items.before, trends.overdue.before) == (before.total, before.overdue)


def test_history_agrees_with_the_aging_across_reversals_and_for_one_customer(books, quarter):
    other = books.customer("Bora")
    invoice = books.invoice(other, 70_000, "2026-10-05")
    payment = books.pay(other, 30_000, "2026-10-20", [invoice])
    books.do(payments.reverse, payment, day=day("2026-11-10"))
    books.do(invoices.cancel, invoice, day=day("2026-12-05"))
    days = Period(day("2026-08-25"), day("2027-01-04")).each_day()[::5]
    with books.read() as tx:
        for whose in (None, other, quarter.customer):
            history = History(tx, day("2026-11-17"), whose)
            aged = [aging.aging(tx, each, whose).whole for each in days]
            assert [(history.open_on(each), history.overdue_on(each)) for each in days] == [
                (each.total, each.overdue) for each in aged
            ]
        months = Period(day("2026-10-01"), day("2026-12-31")).months()
        assert list(map(History(tx, tx.today, other).sales, months)) == [70_000, 0, -70_000]


def test_each_bar_of_the_journal_leads_to_its_entries(books, quarter):
    journal = registry.named("journal")
    with books.read() as tx:
        bars = registry.answer(tx, journal, registry.ask(tx, journal)).overview().chart.bars
    assert len(bars) > 2
    for bar in bars:
        rows = report(books, "journal", kind=bar.link.query["kind"])["rows"]
        assert sum(row["debit"] for row in rows) == bar.values[0]
    with pytest.raises(Refusal, match="payment"):
        report(books, "journal", kind="tahsilat")


@pytest.mark.parametrize("engine", ["postgresql"])
def test_postgresql_may_scan_a_table_only_while_a_kept_sum_is_made(books):
    def may_scan(tx):
        return tx.connection.fetch("SHOW enable_seqscan")

    with books.read() as tx:
        assert memo.remembered(tx, memo.ALL_TIME, may_scan) == [("on",)]
        assert may_scan(tx) == [("off",)]
