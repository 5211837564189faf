"""The demo's people. They have no password, and are signed in only to a demo company."""

from tahsil.companies import service as companies
from tahsil.core.errors import NotFound
from tahsil.core.i18n import _
from tahsil.core.text import compact
from tahsil.db.query import Row
from tahsil.db.transaction import Door, Tx
from tahsil.people import service as people
from tahsil.people.roles import Role
from tahsil.people.tables import sign_in_links, users

NAMES = {
    Role.OWNER: "Kemal Kordon",
    Role.MANAGER: "Nermin Aksu",
    Role.ACCOUNTANT: "Serdar Tunç",
    Role.SALES: "Burcu Erel",
    Role.VIEWER: "Deniz Yalçın",
}


def email_of(role: Role) -> str:
    return f"{compact(NAMES[role].split()[0])}@kordon.invalid"


def join(tx: Tx, role: Role) -> Row:
    """The person who plays `role`, put back into it if a visitor has changed that."""
    if not companies.current(tx).is_demo:
        raise NotFound(_("The record was not found."))
    if (user := people.by_email(tx, email_of(role))) is None:
        people.create_user(tx, email_of(role), NAMES[role], None)
        return join(tx, role)
    people.add_member(tx, user.id, role)
    if people.member(tx, user.id).role != role:
        people.change_role(tx, user.id, role)
    return user


def playing(door: Door, role: Role) -> tuple[int, int]:
    """The ids of the oldest demo company with people, and of the person who plays `role` in it."""
    # A newer company is still being built, and an empty one is being purged.
    for company in companies.every(door):
        if company.is_demo and people.members(tx := door.enter(company.id)):
            return company.id, join(tx, role).id
    raise NotFound(_("The record was not found."))


def forget(door: Door, company_id: int, user_ids: list[int]) -> None:
    """Undo what visitors of a purged demo did to its people: invitations, names and passwords."""
    door.delete(sign_in_links, for_company_id=company_id)
    names = {email_of(role): name for role, name in NAMES.items()}
    for id in user_ids:
        if name := names.get(door.get(users, id).email):
            door.update(users, id, name=name, password_hash=None, sealed_totp=None)
        elif not people.companies_of(door, id):
            door.delete(users, id=id)
