from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from babel.dates import format_date

from tahsil.core.i18n import N_, _
from tahsil.core.money import format_money
from tahsil.files.table import format_percent
from tahsil.payments import methods
from tahsil.people.roles import Permission
from tahsil.reports import aging, dashboard, expected_cash, memo
from tahsil.reports.aging import Aging, Balance
from tahsil.reports.chart import to_report
from tahsil.reports.dashboard import Trend, Trends
from tahsil.reports.dso import format_count_back, format_days
from tahsil.reports.periods import month_start
from tahsil.web import slots
from tahsil.web.charts import url_of
from tahsil.web.routing import page
from tahsil.web.visit import View, Visit

WEEKS_SHOWN = 8
_TO_COME = "…"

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
    if memo.booked_days(tx) is None:
        return View("reports/dashboard.html", subtitle=subtitle, summary=None)
    summary = dashboard.summary(tx)
    # Otherwise the page is drawn at once, and its script asks for it again with the trends.
    with_trends = "trends" in visit.query or dashboard.has_quick_trends(tx)
    trends = dashboard.trends(tx) if with_trends else None

    def oldest_band(balance: Balance) -> str:
        owed = [
            band for band, lira in zip(summary.aged.bands, balance.buckets, strict=True) if lira
        ]
        return _("Oldest: {band}", band=owed[-1].label)

    return View(
        "reports/dashboard.html",
        subtitle=subtitle,
        summary=summary,
        trends=trends,
        cards=_cards(summary.aged, trends),
        aging=aging.chart(summary.aged),
        beside_aging=_beside_aging(summary.aged.whole),
        expected=trends and expected_cash.chart(trends.expected, WEEKS_SHOWN),
        oldest_band=oldest_band,
        method_labels=methods.LABELS,
    )


def _beside_aging(whole: Balance) -> str:
    beside = {
        _("report|Cheques"): whole.cheques,
        _("report|Credit balance"): whole.credit,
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


def _cards(aged: Aging, trends: Trends | None) -> list[Card]:
    whole, today, in_a_month = aged.whole, aged.as_of, _("In a month,")
    open_items = Card(_("report|Open receivables"), format_money(whole.total), "/reports/aging")
    overdue = Card(
        _("report|Overdue"),
        format_money(whole.overdue),
        url_of(to_report("open-items", late="1..")),
    )
    collected = Card(
        _("Collected this month"),
        format_money(int(trends.collected.now)) if trends else _TO_COME,
        url_of(to_report("collections", start=month_start(today), end=today)),
    )
    days_open = format_count_back(trends.count_back) if trends else _TO_COME
    dso = Card(_("dashboard|DSO"), days_open, "/reports/dso")
    if not trends:
        return [open_items, overdue, collected, dso]
    return [
        _with_trend(open_items, trends.open_items, in_a_month, None),
        _with_trend(overdue, trends.overdue, in_a_month, "down"),
        _with_trend(collected, trends.collected, _("On last month so far,"), "up"),
        _with_trend(dso, trends.dso, in_a_month, "down", format_days(trends.dso.gap)),
    ]
