import os
import sys
from typing import Annotated

import typer

from tahsil.cli.common import ACTOR, AsJson, new_app, open_database, print_json, warn
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _

app = new_app()


def _password() -> str:
    if password := os.environ.get("TAHSIL_PASSWORD"):
        return password
    if not sys.stdin.isatty():
        raise Refusal(_("Give the owner's password in TAHSIL_PASSWORD."))
    password, again = (
        str(typer.prompt(label, hide_input=True, err=True))
        for label in (_("Password"), _("Password, again"))
    )
    if password != again:
        raise Refusal(_("The two passwords differ."))
    return password


@app.command(help=_("Add a company and its owner."))
def init(
    name: Annotated[str, typer.Option(help=_("Company name"))],
    tax_id: Annotated[str, typer.Option(help=_("VKN or TCKN"))],
    owner: Annotated[str, typer.Option(metavar="EMAIL", help=_("The owner's e-mail address."))],
    sandbox: Annotated[
        bool, typer.Option("--sandbox", help=_("A company for trying things out"))
    ] = False,
    as_json: AsJson = False,
) -> None:
    from tahsil.companies import service as companies
    from tahsil.people import passwords
    from tahsil.people import service as people

    password = _password()
    with open_database() as database:
        with database.across_companies() as door:
            user = people.by_email(door, people.checked_email(owner))
        if user and not passwords.matches(user.password_hash, password):
            raise Refusal(_("This address has an account already, with another password."))
        new_hash = None if user else passwords.hash_new(password)
        with database.across_companies(write=True, actor=ACTOR) as door:
            user_id = user.id if user else people.create_user(door, owner, "", new_hash)
            company_id = people.found_company(door, user_id, name, tax_id, sandbox=sandbox)
    warn(companies.doubt_about(tax_id))
    if as_json:
        print_json({"company": str(company_id)})
    else:
        print(_("{name} was added, with the id {id}.", name=name, id=company_id))
