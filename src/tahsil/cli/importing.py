"""`tahsil import KIND FILE...`, with one subcommand for each registered kind."""

import gc
import inspect
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tahsil import wiring
from tahsil.cli import file_options as options
from tahsil.cli.common import ACTOR, AsJson, Company, new_app, open_company, print_json
from tahsil.cli.progress import progress_bar
from tahsil.core.days import format_day
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.core.text import compact
from tahsil.imports.kinds import KINDS, Kind

if TYPE_CHECKING:
    from tahsil.imports.values import Outcome, Question

app = new_app()
app.info.help = _("Import customers, invoices, balances or statements.")

DryRun = Annotated[bool, typer.Option("--dry-run", help=_("Check and show, but write nothing."))]
Same = Annotated[
    list[str] | None,
    typer.Option("--same", metavar="NAME=CODE", help=_("This name in the file is that customer.")),
]
Apart = Annotated[
    list[str] | None,
    typer.Option("--apart", metavar="NAME", help=_("This name in the file is a new customer.")),
]
AllApart = Annotated[
    bool, typer.Option("--all-apart", help=_("Every name that only resembles a customer is new."))
]


def _add_command(kind: Kind) -> None:
    def command(
        paths: options.Paths,
        dry_run: DryRun = False,
        as_json: AsJson = False,
        columns: options.Map = None,
        sheet: options.Sheet = None,
        decimal: options.DecimalMark = None,
        dates: options.Dates = None,
        same: Same = None,
        apart: Apart = None,
        all_apart: AllApart = False,
        company: Company = None,
        **own: str | None,
    ) -> None:
        from msgspec.structs import replace

        from tahsil.imports.values import APART, EVERYONE

        answers = dict(map(_answer, same or ()))
        answers |= dict.fromkeys([*(apart or ()), *[EVERYONE] * all_apart], APART)
        request = options.request_for(kind, columns, sheet, decimal, dates)
        given = {name: value for name, value in own.items() if value}
        request = replace(request, options=given, answers=answers)
        outcome = _import(request, paths, company, dry_run, asks=sys.stdin.isatty() and not as_json)
        options.print_warnings(outcome.warnings)
        if as_json:
            print_json(outcome.summary())
        else:
            _print_outcome(outcome, dry_run)

    # Typer reads the options from the signature, and a kind's own are known only now.
    *shared, _own = inspect.signature(command).parameters.values()
    for option in kind.options:
        declared = typer.Option(
            f"--{option.name.replace('_', '-')}", help=_(option.help or option.label)
        )
        annotation = Annotated[str | None, declared]
        shared.append(
            inspect.Parameter(
                option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
            )
        )
    command.__signature__ = inspect.Signature(shared)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in shared}
    app.command(kind.name, help=_(kind.help))(command)


def _answer(pair: str) -> tuple[str, str]:
    name, _equals, code = pair.rpartition("=")
    if not (name and code):
        raise Refusal(_("“{pair}” is not of the form NAME=CODE.", pair=pair))
    return name, code


def _import(
    request: Any, paths: list[Path], company: str | None, dry_run: bool, asks: bool
) -> "Outcome":
    from tahsil.files.sources import open_paths
    from tahsil.imports import runner
    from tahsil.imports.chunks import Session

    files = runner.Files([path.name for path in paths], lambda: open_paths(paths))
    with open_company(company) as (database, company_id), _without_collector():
        session = Session(database, company_id, ACTOR)
        while True:
            with progress_bar(_("Importing")) as progress:
                if dry_run:
                    outcome = runner.preview(session, request, files)
                else:
                    outcome = runner.run(session, request, files, progress, asks=asks)
            questions = [question for question in outcome.questions if question.answer is None]
            if not (asks and questions) or outcome.errors:
                runner.require_ready(outcome)
                return outcome
            request.answers.update({question.key: _ask(question) for question in questions})


@contextmanager
def _without_collector() -> Iterator[None]:
    """A large file is a million objects with no cycles. Rescanning them is wasted time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _ask(question: "Question") -> str:
    from tahsil.imports.values import APART

    print(_("{place}: which customer is “{name}”?", place=question.place, name=question.name))
    choices = {"0": APART}
    print("  0.", _("A new customer"))
    for number, candidate in enumerate(question.candidates, 1):
        print(f"  {number}. {candidate}")
        choices[str(number)] = candidate.code
    while (choice := typer.prompt(f"0-{len(question.candidates)}")) not in choices:
        continue
    return choices[choice]


def _print_outcome(outcome: "Outcome", dry_run: bool) -> None:
    if dry_run:
        options.print_shapes(outcome.shapes)
        if outcome.sample:
            options.print_listing(outcome.sample)
    figures = [
        (_("To be imported") if dry_run else _("import|Imported"), outcome.imported),
        (_("Already recorded"), outcome.duplicates),
        *outcome.figures,
    ]
    for label, value in figures:
        print(f"{label}: {value}")
    if dry_run:
        print(_("This was a preview. Nothing was written."))
    else:
        print(_("To take it back: tahsil undo {id}", id=outcome.id))


@app.command("list", help=_("List past imports with their ids."))
def list_imports(company: Company = None, as_json: AsJson = False) -> None:
    from tahsil.core.days import format_instant
    from tahsil.imports import history
    from tahsil.imports.values import Listing

    with open_company(company) as (database, company_id), database.read(company_id) as tx:
        records = [history.as_json(tx, record) for record in history.latest(tx)]
    if as_json:
        print_json({"imports": records})
        return
    rows = [
        [
            r["id"],
            format_instant(r["created_at"]),
            ", ".join(r["files"][:3]),
            _(history.STATE_LABELS[r["state"]]),
            str(r["imported"]),
        ]
        for r in records
    ]
    options.print_listing(
        Listing(["ID", _("Date"), _("File"), _("Status"), _("import|Imported")], rows, (4,))
    )


@app.command(help=_("List or decide the cancellations that imported files propose."))
def cancellations(
    approve: Annotated[
        list[str] | None, typer.Option(metavar="NUMBER", help=_("Cancel this invoice."))
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="NUMBER", help=_("Leave this invoice as it is."))
    ] = None,
    company: Company = None,
) -> None:
    from tahsil.imports import listed

    with (
        open_company(company) as (database, company_id),
        database.write(company_id, actor=ACTOR) as tx,
    ):
        proposed = {compact(row.number): row for row in listed.proposed_cancellations(tx)}
        for number in [*(approve or ()), *(keep or ())]:
            if (row := proposed.pop(compact(number), None)) is None:
                raise NotFound(_("No cancellation of {number} is proposed.", number=number))
            listed.decide(tx, row.id, cancel=number in (approve or ()))
    for row in proposed.values():
        print(
            row.number,
            format_day(row.issued_on),
            format_money(row.payable, row.currency),
            row.customer_name,
        )
    if not proposed:
        print(_("No cancellation is waiting."))


wiring.load()
for _kind in KINDS.values():
    _add_command(_kind)
