"""A person's own account: name, password, two-step sign-in and sessions."""

import msgspec
from markupsafe import Markup

from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.people import links, passwords, sessions, totp
from tahsil.people import service as people
from tahsil.people.roles import Permission
from tahsil.people.tables import users
from tahsil.web import slots
from tahsil.web.forms import Secret
from tahsil.web.pages.signing_in import prove, slowly
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

slots.settings_section(95, "/settings/account", N_("My account"))


class Name(msgspec.Struct):
    name: str


class PasswordChange(msgspec.Struct):
    password: Secret
    new_password: Secret


class SecondStep(msgspec.Struct):
    password: Secret
    code: str
    version: str = ""  # the new secret, sealed


def _user_id(visit: Visit) -> int:
    return visit.person.user_id or 0


@page("/settings/account", Permission.READ)
def account(visit: Visit) -> View:
    import segno

    user = visit.tx.get(users, _user_id(visit))
    own_sessions = sessions.of_user(visit.door, user.id)
    if user.sealed_totp:
        return View("people/account.html", user=user, sessions=own_sessions)
    # After a mistyped code, the secret that was just scanned must still be the one shown.
    sealed = visit.typed.get("version", [""])[0] or totp.new_sealed_secret(user.id)
    codes = totp.generator(user.id, sealed)
    picture = segno.make(codes.provisioning_uri(user.email, issuer_name="Tahsil"))
    qr = Markup(picture.svg_inline(scale=4, light="#fff", title=_("QR code")))
    return View(
        "people/account.html",
        user=user,
        sessions=own_sessions,
        sealed=sealed,
        secret=codes.secret,
        qr=qr,
    )


@action("/settings/account", Permission.READ)
def rename(visit: Visit, form: Name) -> Done:
    people.rename(visit.tx, _user_id(visit), form.name)
    return Done(_("Saved."))


@action("/settings/account/password", Permission.READ)
async def change_password(visit: Visit, form: PasswordChange) -> Done:
    user = await prove(visit, visit.actor, form.password, None)
    try:
        new_hash = await slowly(visit, lambda: passwords.hash_new(form.new_password))
    except Refusal as refusal:
        raise Refusal(refusal.message, field="new_password") from refusal
    kept = visit.person.session_id or 0
    await visit.write_across(lambda door: links.set_password(door, user.id, new_hash, kept))
    return Done(_("Your password is changed, and your other sessions are closed."))


@action("/settings/account/two-step", Permission.READ)
async def switch_two_step(visit: Visit, form: SecondStep) -> Done:
    user = await prove(visit, visit.actor, form.password, form.code)
    if user.sealed_totp:
        await visit.write_across(lambda door: totp.switch_off(door, user.id))
        return Done(_("Two-step sign-in switched off"))
    await visit.write_across(lambda door: totp.switch_on(door, user.id, form.code, form.version))
    return Done(_("Two-step sign-in switched on"))


@action("/settings/account/sessions/end", Permission.READ)
def end_other_sessions(visit: Visit) -> Done:
    sessions.end_others(visit.door, _user_id(visit), visit.person.session_id or 0)
    return Done(_("Your other sessions are closed."))
