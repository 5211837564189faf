"""Help, and what to say of a command that is typed wrong. Typer's own texts are English only."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Any, NoReturn

import typer
from typer.main import get_command

from tahsil.core.i18n import N_, _

_PLACEHOLDERS = {
    "CODE": N_("usage|CODE"),
    "DATE": N_("usage|DATE"),
    "EMAIL": N_("usage|EMAIL"),
    "FIELD=COLUMN": N_("usage|FIELD=COLUMN"),
    "FILE": N_("usage|FILE"),
    "FILE...": N_("usage|FILE..."),
    "ID": N_("usage|ID"),
    "IMPORT_ID": N_("usage|ID"),
    "NAME": N_("usage|NAME"),
    "NAME=CODE": N_("usage|NAME=CODE"),
    "NUMBER": N_("usage|NUMBER"),
    "VALUE": N_("usage|VALUE"),
}
_WIDTH_MAX, _LABEL_WIDTH = 100, 26


def call(app: typer.Typer, name: str, arguments: Sequence[str]) -> NoReturn:
    root: Any = get_command(app)
    command, rest = root, list(arguments)
    while _subcommands(command) and rest and not rest[0].startswith("-"):
        if (word := rest.pop(0)) not in _subcommands(command):
            _refuse(name, _("There is no command called {name}.", name=word))
        command, name = _subcommands(command)[word], f"{name} {word}"
    if "--help" in rest or (_subcommands(command) and not rest):
        print(_help(command, name))
        raise SystemExit(0 if rest else 2)
    try:
        status = root.main(list(arguments), name, standalone_mode=False)
    except typer.Abort:
        raise SystemExit(1) from None
    except typer.TyperException as mistake:
        _refuse(name, _explain(mistake))
    raise SystemExit(status or 0)


def _subcommands(command: Any) -> dict[str, Any]:
    return getattr(command, "commands", {})


def _refuse(name: str, message: str) -> NoReturn:
    hint = _("See `{command} --help`.", command=name)
    print(_("Error: {message}", message=message), hint, file=sys.stderr)
    raise SystemExit(2)


def _explain(mistake: Exception) -> str:
    # Typer exports no class for most of these, so they are told apart by what they carry.
    if isinstance(mistake, typer.BadParameter) and mistake.param:
        written = _written(mistake.param)
        if not mistake.message:
            return _("This is missing: {parameter}.", parameter=written)
        return _("The value does not fit {parameter}.", parameter=written)
    if option := getattr(mistake, "option_name", None):
        if hasattr(mistake, "possibilities"):
            return _("There is no option called {name}.", name=option)
        return _("The value of {name} is missing, or it takes none.", name=option)
    return _("The command has a word too many or too few. Put quotes around a value with spaces.")


def _is_option(parameter: Any) -> bool:
    return bool(parameter.param_type_name == "option")


def _written(parameter: Any) -> str:
    """Such as `--output FILE`, `--format csv|xlsx` or `FILE...`."""
    if choices := parameter.type_descriptor.choices:
        value = "|".join(str(getattr(choice, "value", choice)) for choice in choices)
    else:
        value = parameter.metavar or ("VALUE" if _is_option(parameter) else parameter.name.upper())
        value = _(_PLACEHOLDERS.get(value, value))
    if not _is_option(parameter):
        return value
    return str(parameter.opts[0] if parameter.is_flag else f"{parameter.opts[0]} {value}")


def _described(parameter: Any) -> tuple[str, str]:
    default, text = getattr(parameter.default, "value", parameter.default), parameter.help or ""
    if parameter.required and _is_option(parameter):
        text += " " + _("(required)")
    elif default not in (None, "", False):
        text += " " + _("(default: {value})", value=default)
    return _written(parameter), text.strip()


def _help(command: Any, name: str) -> str:
    width = max(min(shutil.get_terminal_size().columns, _WIDTH_MAX), 2 * _LABEL_WIDTH)
    options = [each for each in command.params if _is_option(each) and not each.hidden]
    arguments = [each for each in command.params if not _is_option(each)]
    words = [name, *(_written(a) if a.required else f"[{_written(a)}]" for a in arguments)]
    words += [_("usage|COMMAND")] * bool(_subcommands(command))
    words += [_("usage|[OPTIONS]")] * bool(options)
    lines = [_("Usage: {line}", line=" ".join(words))]
    lines += ["", textwrap.fill(command.help, width)] if command.help else []
    for heading, rows in (
        (_("Commands:"), [(word, each.help or "") for word, each in _subcommands(command).items()]),
        (_("Arguments:"), [_described(each) for each in arguments if each.help]),
        (_("Options:"), [_described(each) for each in options]),
    ):
        lines += ["", heading] if rows else []
        for label, text in rows:
            first, later = f"  {label}  ".ljust(_LABEL_WIDTH), " " * _LABEL_WIDTH
            line = textwrap.fill(text, width, initial_indent=first, subsequent_indent=later)
            lines.append(line or first.rstrip())
    return "\n".join(lines)
