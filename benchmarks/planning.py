"""The matcher and the reminders' planner, in this process."""

from datetime import timedelta
from random import Random

from benchmarks.books import statement_line
from benchmarks.imports import open_invoices
from tahsil.banking import decisions, intake, refreshing
from tahsil.companies import bank_accounts
from tahsil.db.ids import ID_MAX
from tahsil.files.reading import Place, Reading
from tahsil.files.statements.values import Entry, Statement
from tahsil.reminders import plans, waking


def _matching(bench, books):
    count, random = max(bench.size // 200, 5), Random(3)
    with books.read() as tx:
        account = bank_accounts.every(tx)[0]
        lines = (statement_line(each, random) for each in open_invoices(tx, count))
        entries = [Entry(tx.today, *line) for line in lines]
    statement = Statement(Place(), "xlsx", account.number, account.currency, entries)
    bench.time(
        "Matcher: judging one line for every 200 invoices",
        lambda: books.ask(intake.Intake, [statement], Reading(), str(account.id)),
        count=count,
    )

    def catch_up():
        while books.do(refreshing.catch_up):
            pass

    def accept():
        after = 0
        while after is not None:
            after = books.do(decisions.accept_sure, ID_MAX, after).after

    bench.time("Matcher: refreshing the queue's stale lines", catch_up, once=True)
    bench.time("Matcher: accepting every sure line in the queue", accept, once=True)


def run(bench, books):
    day = books.ask(plans.next_day)
    bench.time("Planner: whom to remind today", lambda: books.ask(waking.customers_due))
    bench.time("Planner: a day's reminders in full", lambda: books.ask(plans.between, day, day))
    fortnight = day, day + timedelta(13)
    bench.time(
        "Planner: a fortnight's reminders in full", lambda: books.ask(plans.between, *fortnight)
    )
    _matching(bench, books)
