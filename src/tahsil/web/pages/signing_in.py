"""Signing in and out, and switching between companies."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.db.query import Row
from tahsil.db.transaction import Door
from tahsil.people import attempts, demo_cast, links, sessions
from tahsil.people.roles import Permission, Role
from tahsil.people.tables import users
from tahsil.serving.calls import in_thread
from tahsil.web.forms import Secret
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit, is_local

T = TypeVar("T")
PUBLIC = Permission.PUBLIC


class Credentials(msgspec.Struct):
    email: str
    password: Secret
    code: str = ""
    next: str = "/"


class ChosenRole(msgspec.Struct):
    role: Role


class ChosenCompany(msgspec.Struct):
    company_id: int


async def slowly(visit: Visit, work: Callable[[], T]) -> T:
    return await in_thread(visit.services.password_threads, work)


async def prove(visit: Visit, email: str, password: str, code: str | None) -> Row:
    """The user with this password and, unless `code` is None, this second step."""
    address = visit.client_address
    user = await visit.write_across(lambda door: attempts.begin(door, email, address))
    try:
        await slowly(visit, lambda: attempts.check_password(user, password))
        await visit.write_across(lambda door: attempts.accept(door, user, address, code))
    except Refusal:
        await visit.write_across(lambda door: attempts.note_failure(door, user, address))
        raise
    return user


async def enter(visit: Visit, find: Callable[[Door], tuple[int, int]]) -> None:
    """Start a session for the company and the user that `find` gives, in its transaction."""

    def start(door: Door) -> str:
        company_id, user_id = find(door)
        tx = door.enter(company_id, actor=door.get(users, user_id).email)
        device = visit.request.headers.get("user-agent", "")
        return sessions.start(tx, user_id, device, visit.client_address)

    visit.sign_in(await visit.write_across(start))


@page("/sign-in", PUBLIC)
async def sign_in_page(visit: Visit) -> View:
    return View(
        "people/sign_in.html",
        next=visit.query.get("next", "/"),
        roles=list(Role) if visit.services.is_demo else [],
        awaits_setup=await visit.read_across(links.awaits_setup),
    )


@action("/sign-in", PUBLIC)
async def sign_in(visit: Visit, form: Credentials) -> Done:
    user = await prove(visit, form.email, form.password, form.code)
    await enter(visit, lambda door: (sessions.first_company(door, user.id), user.id))
    return Done(url=form.next if is_local(form.next) else "/")


@action("/sign-in/demo", PUBLIC)
async def sign_in_to_the_demo(visit: Visit, form: ChosenRole) -> Done:
    if not visit.services.is_demo:
        raise NotFound(_("There is nothing at this address."))
    await enter(visit, lambda door: demo_cast.playing(door, form.role))
    return Done(url="/")


@action("/sign-out", Permission.READ)
def sign_out(visit: Visit) -> Done:
    sessions.end(visit.tx, visit.person.session_id or 0)
    visit.sign_in("")
    return Done(url="/sign-in")


@action("/switch-company", Permission.READ)
async def switch_company(visit: Visit, form: ChosenCompany) -> Done:
    def switch(door: Door) -> tuple[int, int]:
        sessions.leave_for(door, visit.person, form.company_id)
        return form.company_id, visit.person.user_id or 0

    await enter(visit, switch)
    return Done(url="/")
