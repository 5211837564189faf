from datetime import date
from functools import partial
from typing import Any

import msgspec
from litestar import Response

from tahsil.core.days import FIRST_DAY, LAST_DAY, format_instant
from tahsil.core.i18n import _
from tahsil.db.query import Row
from tahsil.files.table_writers import MEDIA_TYPES
from tahsil.people.roles import Permission
from tahsil.reports import handovers, journal_files, registry
from tahsil.reports.periods import Period
from tahsil.serving.downloads import download
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit


class ExportForm(msgspec.Struct):
    last: date
    first: date = FIRST_DAY
    only_new: bool = False
    everything: bool = False


def _described(export: Row) -> tuple[Row, str, str]:
    period = Period(export.first_day, export.last_day)
    notes = [
        format_instant(export.created_at),
        export.only_new and _("Only entries not yet exported"),
        export.has_everything and _("With imported invoices and opening balances"),
    ]
    days = registry.days_covered(registry.named("journal"), period) or _("report|Journal")
    return export, days, " · ".join(filter(None, notes))


@page("/journal-exports", Permission.READ_COMPANY)
def every(visit: Visit) -> View:
    usual = handovers.usual_period(visit.tx)
    first = usual.first if usual.first > FIRST_DAY else None
    return View(
        "reports/journal_exports.html",
        usual={"first": first, "last": usual.last, "only_new": True},
        exports=[_described(export) for export in handovers.history(visit.tx)],
    )


@action("/journal-exports", Permission.LOCK)
def make(visit: Visit, form: ExportForm) -> Done:
    period = registry.checked_period(form.first, form.last)
    handovers.hand_over(visit.tx, period, only_new=form.only_new, everything=form.everything)
    return Done(_("The file is ready to download."))


@action("/journal-exports/{id:int}/take-back", Permission.LOCK)
def take_back(visit: Visit, id: int) -> Done:
    handovers.take_back(visit.tx, id)
    return Done(_("Its entries count as not yet exported again."))


@page("/journal-exports/{id:int}/file", Permission.READ_COMPANY)
def luca_file(visit: Visit, id: int) -> Response[Any]:
    name = f"luca-{handovers.get(visit.tx, id).number}.xlsx"
    return download(name, MEDIA_TYPES["xlsx"], partial(journal_files.write_luca, visit.tx, id))


@page("/journal-exports/beancount", Permission.READ_COMPANY)
def beancount_file(visit: Visit) -> Response[Any]:
    write = partial(journal_files.write_beancount, visit.tx, Period(FIRST_DAY, LAST_DAY))
    return download("tahsil.beancount", "text/plain", write)
