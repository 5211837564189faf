"""Days sales outstanding and the collection effectiveness index, over a period and by month."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from tahsil.adjustments.kinds import DOUBTFUL, RESTORED
from tahsil.core.days import format_day
from tahsil.core.i18n import _
from tahsil.core.money import format_number
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Table
from tahsil.ledger import kinds
from tahsil.reports import measures, uncleared
from tahsil.reports.chart import Chart, Link, Series, month_bar, to_report
from tahsil.reports.history import History
from tahsil.reports.measures import CountBack
from tahsil.reports.periods import Period
from tahsil.reports.report import Answer, Figure, Overview, Question

# Entries that lower a debt without anything being paid or credited.
GIVING_UP = (kinds.WRITE_OFF, DOUBTFUL, RESTORED)


def format_days(days: Decimal | None) -> str:
    return "-" if days is None else _("{number} days", number=format_number(days, 1))


def days_figure(key: str, label: str, days: Decimal | None, note: str = "") -> Figure:
    return Figure(key, label, days, Kind.NUMBER, note, format_days(days))


def format_count_back(counted: CountBack) -> str:
    if not counted.at_least:
        return format_days(counted.days)
    return _("more than {number} days", number=format_number(counted.days)) if counted.days else "-"


def _to_aging(question: Question, day: object) -> Link:
    return to_report("aging", as_of=day, customer=question.customer_code)


def _month_columns() -> list[Column]:
    return [
        Column(_("From"), Kind.DAY, key="from"),
        Column(_("report|To"), Kind.DAY, key="to"),
    ]


def answer_dso(tx: Tx, question: Question) -> Answer:
    period = question.period
    history = History(tx, period.last, question.customer_id)

    def cheques(day: date) -> int:
        return sum(uncleared.by_customer(tx, day, question.customer_id).values())

    def rows() -> Iterator[tuple[date | int | Decimal | str | None, ...]]:
        for month in reversed(period.months()):
            held, counted = cheques(month.last), history.count_back(month.last)
            yield (
                *(month.first, month.last, history.sales(month), history.open_on(month.last), held),
                *(history.simple_dso(month), history.simple_dso(month, held), counted.days),
                _("at least") if counted.at_least else None,
            )

    def overview() -> Overview:
        counted, simple = history.count_back(period.last), history.simple_dso(period)
        with_cheques = history.simple_dso(period, cheques(period.last))
        note = ""
        if history.opening_day and period.first < history.opening_day:
            note = _("Sales before {day} are not known.", day=format_day(history.opening_day))
        figures = [
            Figure(
                "count_back", _("DSO, count-back"), counted.days, text=format_count_back(counted)
            ),
            days_figure("simple", _("DSO, simple"), simple, note),
            days_figure("with_cheques", _("DSO, with cheques"), with_cheques),
            Figure("sales", _("report|Sales"), history.sales(period)),
        ]
        bars = [
            month_bar(month, [history.count_back(month.last).days], _to_aging(question, month.last))
            for month in period.months()
        ]
        title, series = _("Days of sales still open, by month"), [Series(_("DSO, count-back"))]
        return Overview(figures, Chart(title, series, bars, Kind.NUMBER))

    columns = [
        *_month_columns(),
        Column(_("report|Sales"), Kind.MONEY, total=True, key="sales"),
        Column(_("report|Open at the end"), Kind.MONEY, key="closing"),
        Column(_("report|Cheques"), Kind.MONEY, key="cheques"),
        Column(_("DSO, simple"), Kind.NUMBER, places=1, key="simple"),
        Column(_("DSO, with cheques"), Kind.NUMBER, places=1, key="with_cheques"),
        Column(_("DSO, count-back"), Kind.NUMBER, places=1, key="count_back"),
        Column(_("Note"), key="note", optional=True),
    ]
    return Answer(
        Table("", columns, list(rows())),
        overview,
        lambda row: {"closing": _to_aging(question, row[1])},
    )


def _cei_terms(history: History, period: Period) -> dict[str, int]:
    """Open items that moved in during the period count as part of its opening balance."""
    closing = history.open_on(period.last)
    return {
        "opening": history.open_on(period.eve) + history.moved(period, [kinds.OPENING]),
        "sales": history.sales(period),
        "closing": closing,
        "not_due": closing - history.overdue_on(period.last),
        "given_up": -history.moved(period, GIVING_UP),
    }


def answer_cei(tx: Tx, question: Question) -> Answer:
    period = question.period
    history = History(tx, period.last, question.customer_id)
    months = {month: _cei_terms(history, month) for month in period.months()}
    titles = {
        "opening": _("report|Open at the start"),
        "sales": _("report|Sales"),
        "closing": _("report|Open at the end"),
        "not_due": _("Not yet due"),
        "given_up": _("Written off or doubtful"),
    }

    def overview() -> Overview:
        terms = _cei_terms(history, period)
        figures = [Figure("cei", _("report|CEI"), measures.effectiveness(**terms), Kind.PERCENT)]
        figures += [Figure(key, titles[key], terms[key]) for key in ("opening", "sales", "closing")]
        bars = [
            month_bar(month, [measures.effectiveness(**own)], _to_aging(question, month.last))
            for month, own in months.items()
        ]
        chart = Chart(_("CEI by month"), [Series(_("report|CEI"))], bars, Kind.PERCENT)
        return Overview(figures, chart)

    columns = [
        *_month_columns(),
        *(Column(title, Kind.MONEY, key=key) for key, title in titles.items()),
        Column(_("report|CEI"), Kind.PERCENT, key="cei"),
    ]
    rows = [
        (month.first, month.last, *terms.values(), measures.effectiveness(**terms))
        for month, terms in reversed(months.items())
    ]
    return Answer(
        Table("", columns, rows), overview, lambda row: {"closing": _to_aging(question, row[1])}
    )
