"""What every subcommand needs: its app, the database, the company, and JSON output."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import _

if TYPE_CHECKING:
    from tahsil.db.database import Database

ACTOR = "cli"

Company = Annotated[
    str | None,
    typer.Option("--company", metavar="ID", help=_("Needed only if there are several companies.")),
]
AsJson = Annotated[bool, typer.Option("--json", help=_("Print one JSON document."))]


def new_app() -> typer.Typer:
    return typer.Typer(add_completion=False, pretty_exceptions_enable=False)


@contextmanager
def open_database() -> Iterator["Database"]:
    from tahsil import wiring
    from tahsil.db.database import Database

    wiring.load()
    with closing(Database.open()) as database:
        yield database


def require_companies(database: "Database") -> list[Any]:
    from tahsil.companies import service as companies

    with database.across_companies() as door:
        every = companies.every(door)
    if not every:
        # Run as another user, or without the service's settings, a command opens another database.
        place = database.location if database.engine == "sqlite" else "TAHSIL_DATABASE_URL"
        raise NotFound(
            _("There is no company in {place}. Add one with `tahsil init`.", place=place)
        )
    return every


def choose_company(database: "Database", wanted: str | None) -> int:
    """By its id or tax number. The only company needs no naming."""
    every = require_companies(database)
    chosen = [company for company in every if wanted in (None, str(company.id), company.tax_id)]
    if len(chosen) == 1:
        return int(chosen[0].id)
    choices = ", ".join(f"{company.id} ({company.name})" for company in every)
    raise Refusal(_("Name one of these companies with --company: {choices}", choices=choices))


@contextmanager
def open_company(wanted: str | None) -> Iterator[tuple["Database", int]]:
    with open_database() as database:
        yield database, choose_company(database, wanted)


def warn(message: str | None) -> None:
    if message:
        print(message, file=sys.stderr, flush=True)


def print_json(document: object) -> None:
    print(msgspec.json.encode(document).decode())
