"""Jinja, and what every template can call."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from datetime import date, datetime
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from jinja2.runtime import Macro
from lucide.jinja import lucide
from markupsafe import Markup, escape

from tahsil.companies import audit
from tahsil.core.days import format_day, format_instant
from tahsil.core.i18n import _
from tahsil.core.money import SYMBOLS, format_money, format_number
from tahsil.core.text import upper
from tahsil.people import service as people
from tahsil.people.roles import Permission
from tahsil.web import charts, slots
from tahsil.web.assets import static
from tahsil.web.cells import Cells
from tahsil.web.form_state import as_texts
from tahsil.web.visit import View, Visit

_FOLDER = Path(__file__).parent / "templates"
# Macros are compiled once and shared between requests, so they find the visit here.
_visit: ContextVar[Visit] = ContextVar("visit")
_BROWSERS = {
    "Edg": "Edge",
    "OPR": "Opera",
    "Firefox": "Firefox",
    "Chrome": "Chrome",
    "Safari": "Safari",
}
_SYSTEMS = {
    "iPhone": "iPhone",
    "Android": "Android",
    "Windows": "Windows",
    "Mac": "Mac",
    "Linux": "Linux",
}


class _CurrentVisit:
    def __getattr__(self, name: str) -> Any:
        if name.startswith(("_", "jinja")):
            raise AttributeError(name)
        return getattr(_visit.get(), name)


@cache
def icon(name: str, size: int = 16, css: str = "") -> Markup:
    return Markup(
        lucide(name, size=size, **{"class": f"icon {css}".strip(), "aria-hidden": "true"})
    )


def attributes(values: Mapping[str, Any]) -> Markup:
    """None, False and "" leave an attribute out. `data_id` is written `data-id`."""
    parts = []
    for name, value in values.items():
        if value is not None and value is not False and value != "":
            text = "" if value is True else escape(value)
            parts.append(f' {escape(name.rstrip("_").replace("_", "-"))}="{text}"')
    return Markup("".join(parts))


def as_options(options: Any) -> list[tuple[str, str, str]]:
    """From a mapping of values to labels, from (value, label[, hint]), or from plain values."""
    rows = options.items() if isinstance(options, Mapping) else options
    full = (row if isinstance(row, tuple | list) else (row, *as_texts(row)) for row in rows)
    return [("".join(as_texts(row[0])), row[1], row[2] if len(row) > 2 else "") for row in full]


def _slot(name: str, /, **values: Any) -> Markup:
    visit = _visit.get()
    return Markup("").join(render(visit, view) for view in slots.collect(visit, name, **values))


def _other_companies() -> list[Any]:
    visit = _visit.get()
    own = people.companies_of(visit.door, visit.person.user_id or 0)
    return [company for company in own if company.id != visit.company_id]


def _when(moment: date) -> str:
    return format_instant(moment) if isinstance(moment, datetime) else format_day(moment)


def device_name(user_agent: str) -> str:
    """Such as "Chrome · Windows". A browser also names its ancestors, so the order matters."""
    found = (
        next((name for mark, name in marks.items() if mark in user_agent), "")
        for marks in (_BROWSERS, _SYSTEMS)
    )
    return " · ".join(filter(None, found)) or user_agent


def _steps() -> list[slots.Step]:
    visit = _visit.get()
    return [s for s in slots.collect(visit, "checklist") if slots.may_use(visit, "GET", s.url)]


GLOBALS: dict[str, Any] = {
    "_": _,
    "visit": _CurrentVisit(),
    "icon": icon,
    "charts": charts,
    "static": static,
    "attributes": attributes,
    "as_texts": as_texts,
    "as_options": as_options,
    "slot": _slot,
    "may": lambda name: _visit.get().may(Permission[name]),
    "may_open": lambda address: slots.may_use(_visit.get(), "GET", address),
    "may_post": lambda address: slots.may_use(_visit.get(), "POST", address),
    "sections": lambda: slots.entries(_visit.get(), slots.SECTIONS),
    "settings_sections": lambda: slots.entries(_visit.get(), slots.SETTINGS),
    "checklist_steps": _steps,
    "other_companies": _other_companies,
}
FILTERS: dict[str, Callable[..., Any]] = {
    "money": format_money,
    "symbol": lambda currency: SYMBOLS.get(currency, currency),
    "number": format_number,
    "day": format_day,
    "when": _when,
    "actor": audit.actor_name,
    "device": device_name,
    "initials": lambda name: upper("".join(word[0] for word in name.split()[:2])),
}


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
    )
    ui = SimpleNamespace()
    jinja.globals.update(GLOBALS, ui=ui, cells=Cells(ui))
    jinja.filters.update(FILTERS)
    for path in sorted(_FOLDER.glob("ui/*.html")):
        module = vars(jinja.get_template(f"ui/{path.name}").module)
        vars(ui).update({name: macro for name, macro in module.items() if isinstance(macro, Macro)})
    return jinja


def render(visit: Visit, view: View) -> Markup:
    token = _visit.set(visit)
    try:
        return Markup(environment().get_template(view.template).render(view.values))
    finally:
        _visit.reset(token)
