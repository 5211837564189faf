from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tahsil.cli.common import ACTOR, Company, new_app, open_company
from tahsil.cli.days import From, To, optional_day
from tahsil.cli.saving import destination
from tahsil.core.days import FIRST_DAY, LAST_DAY
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _

app = new_app()


class Format(StrEnum):
    luca = "luca"
    xlsx = "xlsx"
    beancount = "beancount"


@app.callback(help=_("Export the journal for the accountant."))
def export() -> None:
    """Keeps `journal` a subcommand."""


@app.command(help=_("Export the journal for the accountant."))
def journal(
    format: Annotated[Format, typer.Option()],
    output: Annotated[Path, typer.Option(metavar="FILE")],
    start: From = None,
    end: To = None,
    only_new: Annotated[
        bool, typer.Option("--only-new", help=_("Only entries not yet exported"))
    ] = False,
    everything: Annotated[
        bool, typer.Option("--everything", help=_("With imported invoices and opening balances"))
    ] = False,
    company: Company = None,
) -> None:
    from tahsil.reports import handovers, journal_files, registry

    period = registry.checked_period(
        optional_day(start) or FIRST_DAY, optional_day(end) or LAST_DAY
    )
    if only_new and format is not Format.luca:
        raise Refusal(_("Only the Luca file can be limited to new entries."))
    with open_company(company) as (database, company_id):
        if format is not Format.luca:
            with destination(output) as out, database.read(company_id) as tx:
                journal_files.WRITERS[format](tx, period, out)
            return
        with database.write(company_id, actor=ACTOR) as tx:
            made = handovers.hand_over(tx, period, only_new=only_new, everything=everything)
        try:
            with destination(output) as out, database.read(company_id) as tx:
                journal_files.write_luca(tx, made.id, out)
        except BaseException:
            with database.write(company_id, actor=ACTOR) as tx:
                handovers.take_back(tx, made.id)
            raise
