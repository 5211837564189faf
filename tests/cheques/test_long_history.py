"""Cleared cheques pile up for ever. The drawer's list must not read them."""

from contextlib import closing

from tahsil.cheques import searching
from tahsil.cheques.searching import Filter
from tahsil.db.database import Database
from tests.support.books import Books, add_company
from tests.support.drawer import Drawer

VIEWS = [(Filter(), "maturity"), (Filter(), "amount"), (Filter(words="moda"), "maturity")]


def steps_of(books, wanted, order):
    with books.read() as tx:
        ticks, pages = [], searching.pages(wanted)
        tx.connection.raw.set_progress_handler(lambda: ticks.append(0), 1)
        shown = list(pages.read(tx, order, False, 0, 9, **wanted.values()))
        count, totals = pages.count(tx, **wanted.values()), searching.totals(tx, wanted)
        tx.connection.raw.set_progress_handler(None, 0)
    assert (len(shown), count, totals) == (1, 1, {"TRY": 500_00})
    return len(ticks)


def test_the_drawer_is_read_without_the_cleared_cheques_or_other_customers(tmp_path, clock):
    with closing(Database.open(tmp_path / "drawer.sqlite", clock)) as database:
        books = Books(database, add_company(database))
        ege = books.customer("Ege Moda")
        Drawer(books).take(ege, 500_00)
        before = [steps_of(books, *view) for view in VIEWS]
        for number in range(40):
            cheque = Drawer(books).take(books.customer(f"Moda {number}"), 100_00)
            Drawer(books).step(cheque, "collect")
        after = [steps_of(books, *view) for view in VIEWS]
    assert max(late - early for early, late in zip(before, after, strict=True)) < 40
