"""One-time links: the first set-up, invitations and password resets."""

from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import select

from tahsil.companies import audit
from tahsil.companies import service as companies
from tahsil.companies.tables import companies as company_table
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import N_, _
from tahsil.db.query import Query, Row
from tahsil.db.transaction import Door, Statements, Tx
from tahsil.people import service as people
from tahsil.people import sessions
from tahsil.people.roles import Role
from tahsil.people.tables import sign_in_links, users
from tahsil.people.tokens import hashed, new_token

SETUP, INVITATION, RESET = "setup", "invitation", "reset"
LIFETIMES = {SETUP: timedelta(days=1), INVITATION: timedelta(days=7), RESET: timedelta(hours=2)}
_ANY_COMPANY = Query.across_companies(select(company_table.c.id).limit(1))


class Invitation(NamedTuple):
    email: str
    role: Role
    company: Row
    user: Row | None  # if the address has an account already


def _issue(
    tx: Statements,
    purpose: str,
    email: str = "",
    company_id: int | None = None,
    role: str | None = None,
) -> str:
    """Gives the link's path."""
    token = new_token()
    tx.insert(
        sign_in_links,
        token_hash=hashed(token),
        purpose=purpose,
        email=email,
        for_company_id=company_id,
        role=role,
        expires_at=tx.now + LIFETIMES[purpose],
    )
    return f"/{purpose}/{token}"


def awaits_setup(door: Door) -> bool:
    return door.first(_ANY_COMPANY) is None


def for_setup(door: Door) -> str | None:
    return _issue(door, SETUP) if awaits_setup(door) else None


def invite(tx: Tx, email: str, role: Role) -> str:
    email = people.checked_email(email)
    if any(member.email == email for member in people.members(tx)):
        raise Refusal(_("This person is already here."), field="email")
    withdraw_invitation(tx, email)
    audit.record(tx, N_("Person invited"), email=email, role=role)
    return _issue(tx, INVITATION, email, tx.company_id, role.value)


def invitations(tx: Tx) -> list[Row]:
    found = tx.find_all(sign_in_links, for_company_id=tx.company_id, purpose=INVITATION)
    return [link for link in found if link.expires_at > tx.now]


def withdraw_invitation(tx: Tx, email: str) -> None:
    tx.delete(sign_in_links, for_company_id=tx.company_id, purpose=INVITATION, email=email)


def invitation(door: Door, token: str) -> Invitation:
    link = look_up(door, INVITATION, token)
    company = companies.current(door.enter(link.for_company_id))
    return Invitation(link.email, Role(link.role), company, people.by_email(door, link.email))


def accept(
    door: Door, token: str, user: Row | None, name: str, password_hash: str | None
) -> tuple[int, int]:
    """Join as `user`, who has proved their password, or as someone new. Gives both ids."""
    link = use(door, INVITATION, token)
    user_id = user.id if user else people.create_user(door, link.email, name, password_hash)
    people.add_member(door.enter(link.for_company_id, actor=link.email), user_id, Role(link.role))
    return link.for_company_id, user_id


def for_reset(door: Door, email: str, company_id: int | None = None) -> str:
    """The operator may reset anyone. A company may reset only someone who belongs to no other."""
    if (user := people.by_email(door, email)) is None:
        raise NotFound(_("Nobody has this e-mail address."), field="email")
    if company_id:
        _require_only_in(door, user.id, company_id)
        audit.record(door.enter(company_id), N_("Password reset link made"), email=user.email)
    door.delete(sign_in_links, purpose=RESET, email=user.email)
    return _issue(door, RESET, user.email, company_id)


def _require_only_in(door: Door, user_id: int, company_id: int) -> None:
    if [company.id for company in people.companies_of(door, user_id)] != [company_id]:
        raise Refusal(_("This person is in another company too. Use `tahsil user reset`."))


def look_up(door: Door, purpose: str, token: str) -> Row:
    link = door.find(sign_in_links, token_hash=hashed(token), purpose=purpose)
    if not link or link.expires_at <= door.now or (purpose == SETUP and not awaits_setup(door)):
        raise _spent()
    return link


def use(door: Door, purpose: str, token: str) -> Row:
    link = look_up(door, purpose, token)
    if not door.delete(sign_in_links, token_hash=link.token_hash):
        raise _spent()
    return link


def reset_password(door: Door, token: str, password_hash: str) -> None:
    link = use(door, RESET, token)
    if (user := people.by_email(door, link.email)) is None:
        raise _spent()
    if link.for_company_id:
        _require_only_in(door, user.id, link.for_company_id)
    set_password(door, user.id, password_hash)


def set_password(door: Door, user_id: int, password_hash: str, kept_session: int = 0) -> None:
    door.update(users, user_id, password_hash=password_hash)
    sessions.end_others(door, user_id, kept_session)
    email = door.get(users, user_id).email
    door.delete(sign_in_links, purpose=RESET, email=email)
    for tx in people.in_each_company(door, user_id, email):
        audit.record(tx, N_("Password changed"))


def _spent() -> NotFound:
    return NotFound(_("This link has been used or has expired. Ask for a new one."))
