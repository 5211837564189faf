"""The checklist, the period lock, and mailings to every customer."""

from datetime import date
from typing import Literal

import msgspec

from tahsil.core.days import ONE_DAY, format_day
from tahsil.core.i18n import N_, _
from tahsil.ledger import periods
from tahsil.monthend import checklist, mailings
from tahsil.people.roles import Permission
from tahsil.reports.chart import month_name
from tahsil.reports.periods import month_start
from tahsil.web import slots
from tahsil.web.drawer import paged
from tahsil.web.listing import Column
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

slots.section(
    75,
    "/month-end",
    N_("Month end"),
    "calendar-check",
    also=(
        *("/letters", "/mailings", "/late-charges", "/exchange", "/revaluation"),
        *("/rates", "/doubtful", "/transfers", "/merge"),
    ),
)
_MONTHS_OFFERED = 18


class AsOf(msgspec.Struct):
    as_of: date | None = None


class Locking(msgspec.Struct):
    day: date = msgspec.field(name="date")


class Unlocking(msgspec.Struct):
    reason: str
    day: date | None = msgspec.field(default=None, name="date")


class Mailing(msgspec.Struct):
    kind: Literal["statements", "letters"]
    as_of: date
    first: date | None = None


@page("/month-end", Permission.READ_COMPANY)
def month_end(visit: Visit) -> View:
    tx = visit.tx
    through = visit.filters(AsOf).as_of or checklist.last_month_end(tx.today)
    found = checklist.checklist(tx, through)
    ends = [month_start(tx.today, -back) - ONE_DAY for back in range(_MONTHS_OFFERED)]
    months = [(day.isoformat(), month_name(day)) for day in ends]
    return View(
        "month_end/checklist.html",
        list=found,
        months=months if through in ends else [(through.isoformat(), format_day(through)), *months],
        unlock_to=found.locked_through and checklist.last_month_end(found.locked_through),
    )


@action("/month-end/lock", Permission.LOCK)
def lock(visit: Visit, form: Locking) -> Done:
    periods.lock(visit.tx, form.day)
    return Done(_("The books are locked through {day}.", day=format_day(form.day)))


@action("/month-end/unlock", Permission.OWN)
def unlock(visit: Visit, form: Unlocking) -> Done:
    periods.unlock(visit.tx, form.day, form.reason)
    return Done(_("Period unlocked"))


@action("/mailings", Permission.LOCK)
async def start_mailing(visit: Visit, form: Mailing) -> Done:
    id = await mailings.send_to_all(visit.read, visit.write, form.kind, form.as_of, form.first)
    return Done(url=f"/mailings/{id}")


@page("/mailings/{id:int}", Permission.READ_COMPANY)
def mailing(visit: Visit, id: int) -> View:
    columns = [
        Column("name", N_("Customer"), link=lambda row: f"/customers/{row.id}"),
        Column("problem", N_("Reason")),
    ]
    return View(
        "month_end/mailing.html",
        mailing=mailings.progress(visit.tx, id),
        listing=paged(visit, _("Not sent"), columns, mailings.SKIPPED, {"id": id}, sort="problem"),
    )
