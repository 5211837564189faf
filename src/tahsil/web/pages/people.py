"""People and their roles, and API keys."""

import msgspec

from tahsil import config
from tahsil.companies import service as companies
from tahsil.core.i18n import N_, _
from tahsil.messaging import staff
from tahsil.people import api_keys, links
from tahsil.people import service as people
from tahsil.people.roles import Permission, Role
from tahsil.web import slots
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

OWN = Permission.OWN
PEOPLE, KEYS = "/settings/people", "/settings/api-keys"
slots.settings_section(30, PEOPLE, N_("People and roles"))
slots.settings_section(80, KEYS, N_("API keys"))


class Invitation(msgspec.Struct):
    email: str
    role: Role = Role.VIEWER


class NewRole(msgspec.Struct):
    role: Role


class NewKey(msgspec.Struct):
    name: str
    role: Role


def _roles(*, for_keys: bool = False) -> list[tuple[Role, str, str]]:
    return [(r, _(r.label), _(r.summary)) for r in Role if not (for_keys and r is Role.SALES)]


@page(PEOPLE, OWN)
def members(visit: Visit) -> View:
    return View(
        "settings/people.html",
        members=people.members(visit.tx),
        invitations=links.invitations(visit.tx),
        roles=_roles(),
        Role=Role,
    )


def _hand_over(visit: Visit, path: str, email: str, subject: str) -> View:
    url = f"{config.public_url()}{path}"
    is_mailed = staff.mail(visit.tx, email, subject, f"{subject}\n\n{url}")
    text = (
        _("The link was mailed to {email}.", email=email)
        if is_mailed
        else _("Give this link to {email}.", email=email)
    )
    back = PEOPLE, _("People and roles")
    return View(
        "settings/shown_once.html", title=_("One-time link"), text=text, secret=url, back=back
    )


@action(PEOPLE, OWN)
def invite(visit: Visit, form: Invitation) -> View:
    subject = _("Join {company}", company=companies.current(visit.tx).name)
    return _hand_over(visit, links.invite(visit.tx, form.email, form.role), form.email, subject)


@action(f"{PEOPLE}/withdraw", OWN)
def withdraw(visit: Visit, form: Invitation) -> Done:
    links.withdraw_invitation(visit.tx, form.email)
    return Done(_("The invitation no longer works."))


@action(PEOPLE + "/{id:int}/role", OWN)
def change_role(visit: Visit, id: int, form: NewRole) -> Done:
    people.change_role(visit.tx, id, form.role)
    return Done(_("Saved."), "/" if id == visit.person.user_id else None)


@action(PEOPLE + "/{id:int}/reset", OWN)
def reset(visit: Visit, id: int) -> View:
    email = people.member(visit.tx, id).email
    path = links.for_reset(visit.door, email, visit.company_id)
    return _hand_over(visit, path, email, _("Your Tahsil password"))


@action(PEOPLE + "/{id:int}/remove", OWN)
def remove(visit: Visit, id: int) -> Done:
    people.remove_member(visit.tx, id)
    return Done(_("Person removed"))


@page(KEYS, OWN)
def keys(visit: Visit) -> View:
    return View(
        "settings/api_keys.html",
        keys=api_keys.every(visit.tx),
        roles=_roles(for_keys=True),
        Role=Role,
    )


@action(KEYS, OWN)
def create_key(visit: Visit, form: NewKey) -> View:
    return View(
        "settings/shown_once.html",
        title=form.name,
        text=_("Copy the key into your program."),
        secret=api_keys.create(visit.tx, form.name, form.role),
        back=(KEYS, _("API keys")),
    )


@action(KEYS + "/{id:int}/revoke", OWN)
def revoke_key(visit: Visit, id: int) -> Done:
    api_keys.revoke(visit.tx, id)
    return Done(_("API key revoked"))
