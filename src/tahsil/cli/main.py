"""The `tahsil` command. Each subcommand is a module with a Typer `app`, loaded only when called."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from tahsil.cli import usage
from tahsil.core import os_errors
from tahsil.core.errors import Refusal
from tahsil.core.i18n import LANGUAGES, N_, _, speaking

COMMANDS = {
    "init": ("init", N_("Add a company and its owner.")),
    "serve": ("serve", N_("Serve the back office, the API and the worker.")),
    "demo": ("demo", N_("Serve a sample company.")),
    "import": ("importing", N_("Import customers, invoices, balances or statements.")),
    "inspect": ("inspect", N_("Show what Tahsil reads in a file.")),
    "undo": ("undo", N_("Undo an import.")),
    "report": ("report", N_("Print or save a report.")),
    "export": ("export", N_("Export the journal for the accountant.")),
    "reminders": ("reminders", N_("See which reminders would go out.")),
    "user": ("user", N_("Invite a person, or reset a password.")),
    "api-key": ("api_key", N_("Manage API keys.")),
    "verify": ("verify", N_("Recheck every rule of the books.")),
    "backup": ("backup", N_("Save a copy of all the data, even while serving.")),
    "restore": ("restore", N_("Verify a backup and put it in place.")),
    "copy-to": ("copy_to", N_("Copy all the data to an empty PostgreSQL database.")),
    "worker": ("worker", N_("Run the background worker by itself.")),
}


def _overview() -> typer.Typer:
    app = typer.Typer(add_completion=False)

    @app.callback(invoke_without_command=True, help=_("Receivables and collections."))
    def root(version: bool = typer.Option(False, "--version", help=_("Show the version."))) -> None:
        if version:
            from importlib.metadata import version as version_of

            print(version_of("tahsil"))

    for name, (_module, summary) in COMMANDS.items():
        app.command(name, help=_(summary))(lambda: None)
    return app


def run(arguments: Sequence[str]) -> None:
    """Ends with `SystemExit`. A refusal is one message on standard error, and status 1."""
    code = os.environ.get("TAHSIL_LANGUAGE", "")
    with speaking(code if code in LANGUAGES else "tr"):
        try:
            if arguments and arguments[0] in COMMANDS:
                name, *rest = arguments
                app = import_module(f"tahsil.cli.{COMMANDS[name][0]}").app
                usage.call(app, f"tahsil {name}", rest)
            usage.call(_overview(), "tahsil", arguments)
        except Refusal as refusal:
            _fail(refusal.message)
        except OSError as error:
            reason = os_errors.in_words(error)
            _fail(f"{error.filename}: {reason}" if error.filename else reason)


def _fail(message: str) -> None:
    print(_("Error: {message}", message=message), file=sys.stderr)
    raise SystemExit(1)


def main() -> None:
    # A Windows pipe would otherwise use a code page that has no ₺.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Rows come by the hundred thousand and hold no cycles. At the default of 700 new objects, the
    # collector would walk them again and again.
    gc.set_threshold(50_000)
    run(sys.argv[1:])
