"""Users, and their membership of companies."""

from sqlalchemy import bindparam, select

from tahsil.companies import audit
from tahsil.companies import service as companies
from tahsil.companies.tables import companies as company_table
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.text import tidy
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Door, Statements, Tx
from tahsil.people.roles import Role
from tahsil.people.tables import memberships, sessions, users

_MEMBERS = Query(
    select(users.c.id, users.c.name, users.c.email, memberships.c.role)
    .add_columns(users.c.sealed_totp.is_not(None).label("has_totp"))
    .where(mine(memberships), users.c.id == memberships.c.user_id)
    .order_by(users.c.id)
)
_COMPANIES_OF = Query.across_companies(
    select(company_table.c.id, company_table.c.name, memberships.c.role)
    .where(memberships.c.company_id == company_table.c.id, memberships.c.user_id == bindparam("id"))
    .order_by(company_table.c.id)
)


def email_key(email: str) -> str:
    return email.strip().replace("İ", "i").lower()


def checked_email(email: str) -> str:
    name, _at, host = (address := email_key(email)).partition("@")
    if not (name and host and address.isprintable()) or " " in address or len(address) > 254:
        raise Refusal(_("This is not an e-mail address."), field="email")
    return address


def by_email(tx: Statements, email: str) -> Row | None:
    return tx.find(users, email=email_key(email))


def create_user(tx: Statements, email: str, name: str, password_hash: str | None) -> int:
    email = checked_email(email)
    name = _shown_name(name, email)
    return tx.insert(users, email=email, name=name, password_hash=password_hash, created_at=tx.now)


def rename(tx: Statements, user_id: int, name: str) -> None:
    tx.update(users, user_id, name=_shown_name(name, tx.get(users, user_id).email))


def _shown_name(name: str, email: str) -> str:
    return tidy(name)[:100] or email.partition("@")[0]


def found_company(door: Door, owner_id: int, name: str, tax_id: str, *, sandbox: bool) -> int:
    company_id = companies.create(door, name, tax_id, sandbox=sandbox)
    add_member(door.enter(company_id), owner_id, Role.OWNER)
    return company_id


def members(tx: Tx) -> list[Row]:
    """`id`, `name`, `email`, `role` and `has_totp`."""
    return tx.all(_MEMBERS)


def member(tx: Tx, user_id: int) -> Row:
    if found := [each for each in members(tx) if each.id == user_id]:
        return found[0]
    raise NotFound(_("The record was not found."))


def member_by_email(tx: Tx, email: str, *, field: str) -> Row:
    if found := [each for each in members(tx) if each.email == email_key(email)]:
        return found[0]
    raise NotFound(_("Nobody has this e-mail address."), field=field)


def companies_of(door: Door, user_id: int) -> list[Row]:
    return door.all(_COMPANIES_OF, id=user_id)


def in_each_company(door: Door, user_id: int, actor: str | None = None) -> list[Tx]:
    """What happens to a person's account is logged in every company that they belong to."""
    return [door.enter(each.id, actor=actor) for each in companies_of(door, user_id)]


def add_member(tx: Tx, user_id: int, role: Role) -> None:
    if tx.insert_if_new(memberships, user_id=user_id, role=role.value):
        audit.record(tx, N_("Person added"), email=tx.get(users, user_id).email, role=role)


def change_role(tx: Tx, user_id: int, role: Role) -> None:
    person = _leaving_an_owner(tx, user_id, role)
    tx.update(memberships, {"user_id": user_id}, role=role.value)
    audit.record(tx, N_("Role changed"), email=person.email, role=role)


def remove_member(tx: Tx, user_id: int) -> None:
    person = _leaving_an_owner(tx, user_id, None)
    tx.delete(sessions, user_id=user_id)
    tx.delete(memberships, user_id=user_id)
    audit.record(tx, N_("Person removed"), email=person.email)


def _leaving_an_owner(tx: Tx, user_id: int, role: Role | None) -> Row:
    companies.lock(tx)
    person = member(tx, user_id)
    if role != Role.OWNER and all(m.role != Role.OWNER or m.id == user_id for m in members(tx)):
        raise Refusal(_("A company needs at least one owner."), field="role")
    return person
