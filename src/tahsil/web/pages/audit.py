"""The audit log, in words."""

from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from tahsil.companies import audit
from tahsil.core.days import format_day, format_instant
from tahsil.core.i18n import N_, _
from tahsil.core.money import format_money, format_number
from tahsil.db.query import Row
from tahsil.files.table import Kind
from tahsil.lookup import audit_list
from tahsil.messaging import accounts as channels
from tahsil.people.roles import Permission, Role
from tahsil.web import slots
from tahsil.web.listing import Column, Listing
from tahsil.web.routing import page
from tahsil.web.visit import View, Visit

slots.settings_section(85, "/settings/audit", N_("Audit log"))
_AMOUNTS = ("amount", "credit_limit", "rounding_tolerance", "amount_max")
_DECIMALS = ("rate", "percent")
_LANGUAGES = {"tr": "Türkçe", "en": "English"}
_SETTINGS = {
    "account codes": N_("Account codes"),
    "aging bands": N_("setting|Aging bands"),
    "calendar": N_("Calendar"),
    "cards": N_("Card payments"),
    "cash": N_("setting|Cash limit"),
    "exchange rates": N_("Exchange rates"),
    "invoice numbering": N_("setting|Invoice numbering"),
    "mailing": N_("Month-end mailing"),
    "reminders": N_("Reminders"),
}
_NAMES = {"settings": _SETTINGS, "channel": channels.LABELS, "language": _LANGUAGES}
_LABELS = {
    "term_days": N_("Payment term (days)"),
    "credit_limit": N_("Credit limit"),
    "rounding_tolerance": N_("Rounding tolerance"),
    "applies_credit": N_("Apply customers' credit to new invoices automatically"),
    "is_shown_to_payers": N_("Show it to payers"),
    "imported": N_("audit|Rows"),
    "customers": N_("audit|Customers"),
    "rep_id": N_("Sales rep"),
    "language": N_("Language of messages"),
    "rate": N_("Exchange rate"),
    "percent": N_("Yearly rate"),
    "is_offered": N_("Take new payments through it"),
    "amount_max": N_("The most in one payment"),
    "went_through": N_("card|Refunded"),
}


def _value(key: str, value: Any) -> str:
    if isinstance(value, bool):
        return _("audit|yes") if value else _("audit|no")
    if names := _NAMES.get(key):
        return _(names.get(value, value))
    if key in _DECIMALS:
        return format_number(Decimal(value))
    if key == "role":
        return _(Role(value).label)
    if isinstance(value, dict):  # amounts by currency
        return ", ".join(format_money(amount, currency) for currency, amount in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    if key.endswith("_id") and isinstance(value, int):
        return _("audit|changed")
    if key in _AMOUNTS and isinstance(value, int):
        return format_money(value)
    if isinstance(value, str) and value[4:5] == "-":
        with suppress(ValueError):
            if len(value) == len("2026-12-31"):
                return format_day(date.fromisoformat(value))
            return format_instant(datetime.fromisoformat(value))
    return str(value)


def _details(row: Row) -> str:
    return " · ".join(
        f"{_(_LABELS[key])}: {_value(key, value)}" if key in _LABELS else _value(key, value)
        for key, value in row.details.items()
        if value not in (None, "") and key != "fields"
    )


_COLUMNS = [
    Column("at", N_("When"), Kind.INSTANT, css="nowrap"),
    Column(
        "actor", N_("audit|Who"), value=lambda row: audit.actor_name(row.actor), css="wide-only"
    ),
    Column("action", N_("audit|What"), value=lambda row: _(row.action), note=_details),
    Column("details", N_("audit|Details"), value=_details, on_screen=False),
]


@page("/settings/audit", Permission.READ_AUDIT)
def log(visit: Visit) -> View:
    actor = visit.query.get("q", "").strip()
    listing = Listing(
        _("Audit log"),
        _COLUMNS,
        lambda _key, _descending, offset, limit: audit_list.listed(visit.tx, actor, offset, limit),
    )
    return View("settings/audit.html", listing=listing)
