"""The pages behind the one-time links: the first set-up, an invitation and a password reset."""

import msgspec

from tahsil.companies import service as companies
from tahsil.core.i18n import _, speaking
from tahsil.db.transaction import Door
from tahsil.messaging import staff
from tahsil.people import links, passwords
from tahsil.people import service as people
from tahsil.people.roles import Permission
from tahsil.web.forms import Secret
from tahsil.web.pages.signing_in import enter, prove, slowly
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

PUBLIC = Permission.PUBLIC


class NewPassword(msgspec.Struct):
    password: Secret
    name: str = ""
    code: str = ""


class Setup(msgspec.Struct):
    company: str
    tax_id: str
    name: str
    email: str
    password: Secret
    sandbox: bool


class Address(msgspec.Struct):
    email: str


@page("/setup/{token:str}", PUBLIC)
async def setup_page(visit: Visit, token: str) -> View:
    await visit.read_across(lambda door: links.look_up(door, links.SETUP, token))
    return View("people/setup.html")


@action("/setup/{token:str}", PUBLIC)
async def set_up(visit: Visit, token: str, form: Setup) -> Done:
    await visit.read_across(lambda door: links.look_up(door, links.SETUP, token))
    password_hash = await slowly(visit, lambda: passwords.hash_new(form.password))

    def found(door: Door) -> tuple[int, int]:
        links.use(door, links.SETUP, token)
        door.actor = people.email_key(form.email)
        owner = people.create_user(door, form.email, form.name, password_hash)
        company = people.found_company(door, owner, form.company, form.tax_id, sandbox=form.sandbox)
        return company, owner

    await enter(visit, found)
    if doubt := companies.doubt_about(form.tax_id):
        return Done(doubt, "/", tone="warn")
    return Done(_("Welcome. The list below shows the first steps."), "/")


@page("/invitation/{token:str}", PUBLIC)
async def invitation_page(visit: Visit, token: str) -> View:
    invited = await visit.read_across(lambda door: links.invitation(door, token))
    return View("people/invitation.html", **invited._asdict())


@action("/invitation/{token:str}", PUBLIC)
async def accept_invitation(visit: Visit, token: str, form: NewPassword) -> Done:
    invited = await visit.read_across(lambda door: links.invitation(door, token))
    # Whoever made the link has seen it, so it never opens an account that exists already.
    if user := invited.user:
        await prove(visit, invited.email, form.password, form.code)
    new_hash = None if user else await slowly(visit, lambda: passwords.hash_new(form.password))
    await enter(visit, lambda door: links.accept(door, token, user, form.name, new_hash))
    return Done(url="/")


@page("/forgotten-password", PUBLIC)
def forgotten_page(visit: Visit) -> View:
    return View("people/forgotten.html")


@action("/forgotten-password", PUBLIC)
async def mail_reset_link(visit: Visit, form: Address) -> Done:
    def send(door: Door) -> None:
        with speaking(visit.language):
            staff.mail_reset_link(door, form.email, visit.client_address)

    await visit.write_across(send)
    return Done(_("If we can reach that address, a link is on its way."), "/sign-in", tone="info")


@page("/reset/{token:str}", PUBLIC)
async def reset_page(visit: Visit, token: str) -> View:
    link = await visit.read_across(lambda door: links.look_up(door, links.RESET, token))
    return View("people/reset.html", link=link)


@action("/reset/{token:str}", PUBLIC)
async def reset_password(visit: Visit, token: str, form: NewPassword) -> Done:
    await visit.read_across(lambda door: links.look_up(door, links.RESET, token))
    password_hash = await slowly(visit, lambda: passwords.hash_new(form.password))
    await visit.write_across(lambda door: links.reset_password(door, token, password_hash))
    return Done(_("Your password is changed. Sign in with it."), "/sign-in")
