from typing import Annotated

import typer

from tahsil import config
from tahsil.cli.common import ACTOR, Company, new_app, open_company, open_database
from tahsil.core.i18n import _
from tahsil.people.roles import Role

app = new_app()
app.info.help = _("Invite a person, or reset a password.")


def _print_link(path: str) -> None:
    print((config.public_url() or "http://127.0.0.1:8000") + path)


@app.command(help=_("Print a one-time link with which a person joins the company."))
def invite(email: str, role: Role = Role.VIEWER, company: Company = None) -> None:
    from tahsil.people import links

    with open_company(company) as (database, id), database.write(id, actor=ACTOR) as tx:
        path = links.invite(tx, email, role)
    _print_link(path)


@app.command(help=_("Print a one-time link with which a person chooses a new password."))
def reset(
    email: str,
    remove_totp: Annotated[
        bool, typer.Option("--remove-totp", help=_("Also switch off two-step sign-in."))
    ] = False,
) -> None:
    from tahsil.people import links, service, totp

    with open_database() as database, database.across_companies(write=True, actor=ACTOR) as door:
        path = links.for_reset(door, email)
        if remove_totp and (user := service.by_email(door, email)):
            totp.switch_off(door, user.id)
    _print_link(path)
