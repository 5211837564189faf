import sys

from tahsil.cli.common import AsJson, Company, new_app, open_company, print_json
from tahsil.cli.days import From, To, optional_day
from tahsil.core.i18n import _

app = new_app()


@app.callback(help=_("See which reminders would go out."))
def reminders() -> None:
    """Keeps `plan` a subcommand."""


@app.command(help=_("List what would go out if reminders were on and nobody paid."))
def plan(
    start: From = None, end: To = None, company: Company = None, as_json: AsJson = False
) -> None:
    from tahsil.core.days import format_instant
    from tahsil.core.money import format_money
    from tahsil.messaging import accounts
    from tahsil.reminders import plans

    with open_company(company) as (database, company_id), database.read(company_id) as tx:
        days = plans.period_shown(tx, optional_day(start), optional_day(end))
        is_new = plans.assumes_every_channel(tx)
        planned = plans.between(tx, *days, channels=accounts.KINDS if is_new else None)
    if is_new:
        print(_("No channel is set up yet. This plan assumes that all are."), file=sys.stderr)
    if as_json:
        print_json({"reminders": [each.as_json() for each in planned]})
        return
    for each in planned:
        channel, amount = _(plans.CHANNELS[each.channel]), format_money(each.lira)
        who = f"{each.customer.code} {each.customer.name}"
        print(
            f"{format_instant(each.at)}  {channel:<9}{amount:>16}  {who}: {', '.join(each.numbers)}"
        )
    if not planned:
        print(_("Nothing would go out on these days."))
