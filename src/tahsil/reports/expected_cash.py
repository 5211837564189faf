"""Cash expected by week."""

from collections import Counter, defaultdict
from datetime import date
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import select

from tahsil.core.days import ONE_DAY
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.db import statistics
from tahsil.db.functions import total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Row, Table
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items, lines
from tahsil.reports import days_to_pay, hooks, memo, uncleared
from tahsil.reports.chart import Bar, Chart, Link, Series, month_name, to_report
from tahsil.reports.days_to_pay import Habit
from tahsil.reports.forecast import (
    CARDS,
    CHEQUES,
    INVOICES,
    LATER,
    PROMISES,
    SOURCES,
    UNDATED,
    WEEKS,
    Forecast,
)
from tahsil.reports.journal_sql import ITEM_LINES
from tahsil.reports.names import by_name
from tahsil.reports.periods import Period, month_start
from tahsil.reports.report import Answer, Figure, Overview, Question, customer_columns, to_customer

HABIT_MONTHS = 6
_WEEK_NAMES = {week: str(week + 1) for week in range(WEEKS)} | {LATER: "later", UNDATED: "undated"}
_place = items.c["customer_id", "role", "due_on"]
_OPEN = Query(
    select(*_place, total(lines.c.lira))
    .select_from(ITEM_LINES)
    .where(mine(items), items.c.settled_on.is_(None), items.c.role != Role.DOUBTFUL.value)
    .group_by(*_place)
    .order_by(*_place)
)


def _delay(habit: Habit) -> int:
    return (2 * habit.lira_days_late + habit.paid) // (2 * habit.paid) if habit.paid else 0


def _of_open_items(
    tx: Tx,
    today: date,
    watched: int | None,
    disputed: tuple[tuple[int, int], ...],
    promised: tuple[tuple[int, date, int], ...],
) -> Forecast:
    this_month = month_start(today)
    recent = Period(month_start(this_month, -HABIT_MONTHS), this_month - ONE_DAY)
    habits = days_to_pay.habits(tx, recent)
    usual = days_to_pay.together(habits.values())
    disputes = dict(disputed)
    promises: dict[int, list[tuple[date, int]]] = defaultdict(list)
    for customer_id, day, lira in promised:
        promises[customer_id].append((day, lira))

    expected = Forecast(today, watched)
    for id, rows in groupby(tx.stream(_OPEN), itemgetter(0)):
        debts, set_aside = [], disputes.get(id, 0)
        for _id, role, due_on, lira in rows:
            if role == "credit":
                set_aside -= lira
            else:
                debts.append((due_on, lira))
        delay = _delay(habits.get(id, usual))
        expected.expect_from_customer(
            id, debts, delay_days=delay, set_aside=set_aside, promises=promises.get(id, ())
        )
    return expected


def _weeks_of_open_items(tx: Tx, **facts: Any) -> list[tuple[int, str, int]]:
    """Whatever is not in the journal is among the `facts`, so that the result may be kept."""
    weeks = _of_open_items(tx, watched=None, **facts).weeks
    return [(week, *each) for week, sums in weeks.items() for each in sums.items()]


def forecast(tx: Tx, watched: int | None = None) -> Forecast:
    disputed = tuple(sum(map(Counter, hooks.disputes(tx)), Counter[int]()).items())
    promised = tuple(chain.from_iterable(hooks.promises(tx)))
    if watched is None:
        expected = Forecast(tx.today)
        facts = {"today": tx.today, "disputed": disputed, "promised": promised}
        for week, source, lira in memo.remembered(tx, memo.ALL_TIME, _weeks_of_open_items, **facts):
            expected.weeks[week][source] = lira
    else:
        with statistics.planning_for_whole_tables(tx.connection):
            expected = _of_open_items(tx, tx.today, watched, disputed, promised)
    for maturing in uncleared.maturities(tx):
        expected.expect(CHEQUES, *maturing)
    # A payout covers every customer's cards, so it is no part of one rep's forecast.
    for day, lira in chain.from_iterable(hooks.card_payouts(tx)) if tx.rep_id is None else ():
        expected.expect(CARDS, max(day, tx.today), lira)
    return expected


def _titles() -> dict[str, str]:
    return {
        INVOICES: _("report|Open account"),
        PROMISES: _("report|Promises"),
        CHEQUES: _("report|Cheques"),
        CARDS: _("report|Card payouts"),
    }


def chart(expected: Forecast, weeks: int = WEEKS) -> Chart:
    used = [s for s in SOURCES if any(expected.weeks[week][s] for week in range(weeks))]
    series = [Series(_titles()[source], f"shade-{SOURCES.index(source)}") for source in used]
    bars = [
        Bar(
            month_name(expected.period(week).first, "d LLL"),
            [expected.weeks[week][source] for source in used],
            str(expected.period(week)),
            _to_week(week),
        )
        for week in range(weeks)
    ]
    return Chart(_("Cash expected by week"), series, bars, stacked=True)


def _to_week(week: int) -> Link:
    return to_report("expected-cash", week=_WEEK_NAMES[week])


def _label(week: int) -> str:
    labels = {UNDATED: _("Late, with no date"), LATER: _("report|Later")}
    return labels.get(week) or _("Week {number}", number=week + 1)


def _week_asked(question: Question) -> int | None:
    asked, weeks = question.options.get("week"), {name: n for n, name in _WEEK_NAMES.items()}
    if asked and asked not in weeks:
        raise Refusal(_("A week is one of these: {names}.", names=", ".join(weeks)), field="week")
    return weeks.get(asked or "")


def _overview(expected: Forecast) -> Overview:
    def within(weeks: int) -> int:
        return sum(expected.weeks[week].total() for week in range(weeks))

    figures = [
        Figure("this_week", _("report|This week"), within(1)),
        Figure("in_4_weeks", _("Within {count} weeks", count=4), within(4)),
        Figure("in_13_weeks", _("Within {count} weeks", count=WEEKS), within(WEEKS)),
        Figure("undated", _label(UNDATED), expected.weeks[UNDATED].total()),
    ]
    return Overview(figures, chart(expected))


def _amounts(sums: Counter[str]) -> list[int]:
    return [*(sums[source] for source in SOURCES), sums.total()]


def _amount_columns() -> list[Column]:
    by_source = [
        Column(title, Kind.MONEY, total=True, key=key, optional=True)
        for key, title in _titles().items()
    ]
    return [*by_source, Column(_("Total"), Kind.MONEY, total=True, key="total")]


def _by_week(expected: Forecast) -> Answer:
    def row(week: int) -> Row:
        days = expected.period(week)
        dates = (None, None) if week in (UNDATED, LATER) else (days.first, days.last)
        return _label(week), *dates, *_amounts(expected.weeks[week]), week

    columns = [
        Column(_("report|Week"), key="week"),
        Column(_("From"), Kind.DAY, key="from"),
        Column(_("report|To"), Kind.DAY, key="to"),
        *_amount_columns(),
    ]
    return Answer(
        Table("", columns, [row(week) for week in _WEEK_NAMES]),
        lambda: _overview(expected),
        lambda row: {"week": _to_week(int(str(row[-1])))},
        sorts=(),
    )


def _by_customer(tx: Tx, expected: Forecast, week: int) -> Answer:
    sums = expected.customers
    named = by_name(tx, {id: own for id, own in sums.items() if id is not None})
    largest_first = sorted(named, key=lambda pair: -pair[1].total())
    rows: list[Row] = [(who.code, who.name, *_amounts(own), who.id) for who, own in largest_first]
    if None in sums:
        rows.append((None, _titles()[CARDS], *_amounts(sums[None]), None))
    columns = [
        *customer_columns(),
        *_amount_columns(),
    ]
    return Answer(
        Table("", columns, rows),
        lambda: _overview(expected),
        lambda row: {"name": to_customer(row[-1])} if row[-1] else {},
        narrowed_to=_label(week) if week in (UNDATED, LATER) else str(expected.period(week)),
    )


def answer(tx: Tx, question: Question) -> Answer:
    week = _week_asked(question)
    expected = forecast(tx, week)
    return _by_week(expected) if week is None else _by_customer(tx, expected, week)
