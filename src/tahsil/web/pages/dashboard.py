from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Any

from babel.dates import format_date

from tahsil.core.i18n import N_, _
from tahsil.core.money import format_money
from tahsil.db.transaction import Tx
from tahsil.files.table import format_percent
from tahsil.payments import methods
from tahsil.people.roles import Permission
from tahsil.reports import aging, dashboard, expected_cash, memo
from tahsil.reports.aging import Balance
from tahsil.reports.chart import to_report
from tahsil.reports.dashboard import Trend
from tahsil.reports.dso import format_count_back, format_days
from tahsil.reports.periods import month_start
from tahsil.web import slots
from tahsil.web.charts import url_of
from tahsil.web.routing import page
from tahsil.web.visit import View, Visit

WEEKS_SHOWN = 8

slots.section(10, "/", N_("Overview"), "layout-dashboard")


@dataclass(frozen=True)
class Card:
    label: str
    value: str
    url: str
    history: Sequence[int | Decimal] = ()
    change: str = ""
    note: str = ""
    icon: str = ""
    tone: str = ""


@page("/", Permission.READ)
def overview(visit: Visit) -> View:
    tx = visit.tx
    subtitle = format_date(tx.today, "full", locale=visit.language)
    blank: dict[str, Any] = {"subtitle": subtitle, "summary": None, "trends": None}
    if memo.booked_days(tx) is None:
        return View("reports/dashboard.html", **blank)
    if "trends" in visit.query:
        return View("reports/dashboard.html", **blank | _of_trends(tx))
    # A long journal's page is drawn without its trends, and its script then asks for them.
    trends = _of_trends(tx) if dashboard.has_quick_trends(tx) else {}
    return View("reports/dashboard.html", **blank | _of_summary(tx) | trends)


def _of_summary(tx: Tx) -> dict[str, Any]:
    summary = dashboard.summary(tx)
    aged = summary.aged

    def oldest_band(balance: Balance) -> str:
        owed = [band for band, lira in zip(aged.bands, balance.buckets, strict=True) if lira]
        return _("Oldest: {band}", band=owed[-1].label)

    return {
        "summary": summary,
        "cards": _cards(tx.today, aged.whole.total, aged.whole.overdue),
        "aging": aging.chart(aged),
        "beside_aging": _beside_aging(aged.whole),
        "oldest_band": oldest_band,
        "method_labels": methods.LABELS,
    }


def _of_trends(tx: Tx) -> dict[str, Any]:
    trends, in_a_month = dashboard.trends(tx), _("In a month,")
    open_items, overdue, collected, dso = _cards(
        tx.today,
        int(trends.open_items.now),
        int(trends.overdue.now),
        format_money(int(trends.collected.now)),
        format_count_back(trends.count_back),
    )
    cards = [
        _with_trend(open_items, trends.open_items, in_a_month, None),
        _with_trend(overdue, trends.overdue, in_a_month, "down"),
        _with_trend(collected, trends.collected, _("On last month so far,"), "up"),
        _with_trend(dso, trends.dso, in_a_month, "down", format_days(trends.dso.gap)),
    ]
    expected = expected_cash.chart(trends.expected, WEEKS_SHOWN)
    return {"trends": trends, "cards": cards, "expected": expected}


def _beside_aging(whole: Balance) -> str:
    beside = {
        _("report|Cheques"): whole.cheques,
        _("Credit balance"): whole.credit,
        _("report|Doubtful"): whole.doubtful,
    }
    parts = " · ".join(f"{label} {format_money(lira)}" for label, lira in beside.items() if lira)
    return _("Not in these: {amounts}", amounts=parts) if parts else ""


def _with_trend(card: Card, trend: Trend, against: str, good: str | None, change: str = "") -> Card:
    """`good` is the direction to be glad of, if either is."""
    card = replace(card, history=trend.history)
    if trend.before <= 0:
        return card
    if trend.now == trend.before:
        return replace(card, note=_("The same as a month ago"))
    way = "up" if trend.now > trend.before else "down"
    change = change or format_percent(trend.gap * 100 / trend.before)
    words = _("up {change}", change=change) if way == "up" else _("down {change}", change=change)
    tone = "" if good is None else "good" if way == good else "bad"
    return replace(card, change=words, note=against, icon=f"trending-{way}", tone=tone)


def _cards(
    today: date, open_items: int, overdue: int, collected: str = "…", dso: str = "…"
) -> list[Card]:
    to_overdue = to_report("open-items", late="1..")
    to_collected = to_report("collections", start=month_start(today), end=today)
    return [
        Card(_("report|Open receivables"), format_money(open_items), "/reports/aging"),
        Card(_("Overdue"), format_money(overdue), url_of(to_overdue)),
        Card(_("Collected this month"), collected, url_of(to_collected)),
        Card(_("dashboard|DSO"), dso, "/reports/dso"),
    ]
