from typing import Annotated

import typer

from tahsil.cli.common import ACTOR, AsJson, Company, new_app, open_company, print_json
from tahsil.core.i18n import _
from tahsil.people.roles import Role

app = new_app()
app.info.help = _("Manage API keys.")


@app.command(help=_("Make a key. It is shown only this once."))
def create(
    name: str, role: Role = Role.VIEWER, company: Company = None, as_json: AsJson = False
) -> None:
    from tahsil.people import api_keys

    with open_company(company) as (database, id), database.write(id, actor=ACTOR) as tx:
        key = api_keys.create(tx, name, role)
    if as_json:
        print_json({"key": key})
    else:
        print(key)


@app.command("list", help=_("List the keys."))
def list_keys(company: Company = None) -> None:
    from tahsil.people import api_keys

    with open_company(company) as (database, id), database.read(id) as tx:
        for key in api_keys.every(tx):
            print(f"{key.id}  {key.role:<10}  …{key.ending}  {key.name}")


@app.command(help=_("Revoke a key, by the id that `list` shows."))
def revoke(key_id: Annotated[int, typer.Argument(metavar="ID")], company: Company = None) -> None:
    from tahsil.people import api_keys

    with open_company(company) as (database, id), database.write(id, actor=ACTOR) as tx:
        api_keys.revoke(tx, key_id)
