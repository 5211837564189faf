"""Every way of reading a page gives the same rows, and none reads more of a larger book."""

from datetime import date, timedelta
from decimal import Decimal
from itertools import product
from random import Random

import pytest

from tahsil.customers import service as customers
from tahsil.db import statistics
from tahsil.db.database import Database
from tahsil.invoices import service as invoices
from tahsil.invoices.document import Document, VatShare
from tahsil.lookup import (
    audit_list,
    customer_list,
    customer_search,
    filters,
    invoice_list,
    paging,
    payment_list,
)
from tahsil.lookup.filters import Filter
from tahsil.lookup.paging import Window
from tahsil.payments import service as payments
from tests.support.books import Books, add_company

FIRST_DAY = date(2026, 1, 1)
INVOICE_ORDERS = ("issued_on", "due_on", "number", "customer", "payable", "id")
PAYMENT_ORDERS = ("paid_on", "customer", "amount", "id")


def trade(books, count):
    """A dozen customers, of whom the first has half of the invoices. Two in three are paid."""
    random = Random(count)
    with books.write() as tx:
        ids = [
            customers.create(tx, f"Firma{n:x}z {'Örme' if n % 2 else 'Moda'}", rep_id=n % 3)
            for n in range(12)
        ]
        documents = []
        for n in range(count):
            day, owner = FIRST_DAY + timedelta(n * 330 // count), random.choice([ids[0]] * 10 + ids)
            due, amount = day + timedelta(random.choice((30, 300))), random.randrange(1, 10**8)
            documents.append(
                Document(
                    owner, f"EGE2026{n:09}", day, due, amount, [VatShare(Decimal(0), amount, 0)]
                )
            )
        invoices.issue_many(tx, documents)
        for each in documents:
            if random.random() < 2 / 3:
                money = payments.Money(each.payable, each.issued_on, "transfer")
                payments.record(tx, each.customer_id, money, [each.id])
    return ids


def ids_on_page(tx, kind, chosen, window):
    return [row.id for batch in kind.find(tx, chosen).batches(window) for row in batch]


def test_every_plan_gives_the_same_page_and_totals(books, monkeypatch):
    large = trade(books, 90)[0]
    spring = {"start": date(2026, 3, 1), "end": date(2026, 6, 30)}
    searches = [Filter(text=text) for text in ("örme", "firma0z", "ege2026", "0011")]
    shared = [Filter(), Filter(customer_id=large), Filter(**spring), *searches]
    tabs = [
        Filter("overdue"),
        Filter("closed", "moda"),
        Filter("open", customer_id=large),
        Filter("closed"),
    ]
    cases = [
        (invoice_list, *case)
        for case in product(shared + tabs, ("issued_on", "customer", "payable"))
    ]
    cases += [(payment_list, *case) for case in product(shared[1:4], PAYMENT_ORDERS[1:])]

    def read(rep_id):
        with books.read(rep_id=rep_id) as tx:
            pages = [
                ids_on_page(tx, kind, chosen, Window(sort, bool(place % 2), 2, 4))
                for place, (kind, chosen, sort) in enumerate(cases)
            ]
            return pages, [
                invoice_list.totals(invoice_list.find(tx, each)) for each in shared + tabs
            ]

    expected = {rep_id: read(rep_id) for rep_id in (None, 0)}
    assert sum(len(page) == 4 for page in expected[None][0]) > len(cases) * 0.8
    for module, name in (
        (paging, "FEW_ROWS"),
        (paging, "SORTED_MAX"),
        (customer_search, "FEW_CUSTOMERS"),
    ):
        monkeypatch.setattr(module, name, 1)
    monkeypatch.setattr(paging, "PATIENCE", 3)
    assert {rep_id: read(rep_id) for rep_id in expected} == expected


def test_a_walk_along_the_payments_puts_customers_in_the_same_order(books, monkeypatch):
    trade(books, 40)
    books.customer("Yeni")

    def last_payments():
        with books.read() as tx:
            ids = list(customer_list.find(tx).ids(Window("last_payment", True, 1, 20)))
            return len(set(ids)), [row.last_paid_on for row in customer_list.named(tx, ids)]

    expected = last_payments()
    monkeypatch.setattr(paging, "FEW_ROWS", 1)
    assert last_payments() == expected
    assert expected[1][0] and expected[1][-1] is None


def test_the_audit_log_of_several_people_is_in_one_order(books):
    for place, actor in enumerate(["ali@ege.example", "can@ege.example", "ali@baska.example"] * 2):
        with books.write(actor=actor) as tx:
            customers.create(tx, str(place))
    with books.read() as tx:
        assert [row.details["name"] for row in audit_list.listed(tx, "@ege")] == list("4310")
        assert [row.details["name"] for row in audit_list.listed(tx, "Ali", 1, 2)] == list("32")


def steps_of_each_page(books, large):
    """The number of instructions that SQLite runs, in tens."""
    texts = ("örme", "firma0z", "ege2026", "0017", "1.250,40", "no such thing 9")
    shared = [Filter(), Filter(customer_id=large), *(Filter(text=text) for text in texts)]
    views = [
        *product([invoice_list], [*shared, *map(Filter, invoice_list.TABS)], INVOICE_ORDERS),
        *product([payment_list], [*shared, Filter("refunds"), Filter("reversed")], PAYMENT_ORDERS),
    ]
    # The order by customer sorts all the rows of each customer who is on the page.
    views = [view for view in views if view[2] != "customer" or view[1].customer_id]
    steps = {}
    for rep_id, (kind, chosen, sort) in [*product([None], views), (0, views[0])]:
        with books.read(rep_id=rep_id) as tx:
            ticks = []
            tx.connection.raw.set_progress_handler(lambda ticks=ticks: ticks.append(0), 10)
            found = kind.find(tx, chosen)
            found.is_long()
            list(kind.listed(found, Window(sort, limit=5)))
            tx.connection.raw.set_progress_handler(None, 0)
        steps[rep_id, kind.__name__, chosen.tab, chosen.text, bool(chosen.customer_id), sort] = len(
            ticks
        )
    return steps


def remake_indexes(database, order):
    """SQLite settles a tie between two indexes by the order in which they were made."""
    with database.transaction(writable=True) as connection:
        indexes = "SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql IS NOT NULL"
        for name, sql in connection.fetch(f"{indexes} ORDER BY name {order}"):
            connection.execute(f"DROP INDEX {name}")
            connection.execute(sql)
        statistics.fix_sqlite_statistics(connection)


@pytest.mark.parametrize("order", ["ASC", "DESC"])
def test_a_page_of_a_book_ten_times_as_large_takes_no_more_steps(
    tmp_path, clock, monkeypatch, order
):
    for module, name in ((paging, "FEW_ROWS"), (paging, "SORTED_MAX"), (filters, "SMALL_BOOK")):
        monkeypatch.setattr(module, name, 20)
    database, steps = Database.open(tmp_path / "sizes.sqlite", clock), []
    remake_indexes(database, order)
    for count in (200, 2000):
        books = Books(database, add_company(database))
        steps.append(steps_of_each_page(books, trade(books, count)[0]))
    database.close()
    small, large = steps
    assert {view: (small[view], n) for view, n in large.items() if n > 2 * small[view] + 50} == {}
