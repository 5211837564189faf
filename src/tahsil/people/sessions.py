"""Who is calling. Sessions are rows, so any node knows them and any of them can be revoked."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import bindparam, delete, select

from tahsil.companies import audit
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import N_, _
from tahsil.db.database import Database
from tahsil.db.query import Query, Row
from tahsil.db.transaction import Door, Tx
from tahsil.people import service as people
from tahsil.people.roles import Role
from tahsil.people.tables import memberships, sessions, sign_in_links, throttles, users
from tahsil.people.tokens import hashed, new_token

LIFETIME = timedelta(days=14)


@dataclass(frozen=True)
class Caller:
    company_id: int
    role: Role
    name: str
    actor: str  # what the journal and the audit log record
    user_id: int | None = None
    session_id: int | None = None

    @property
    def rep_id(self) -> int | None:
        """An API key has no customers of its own, so with the sales role it sees none."""
        return (self.user_id or 0) if self.role == Role.SALES else None


_CALLER = Query.across_companies(
    select(sessions.c.company_id, memberships.c.role, users.c.name, users.c.email)
    .add_columns(sessions.c.user_id, sessions.c.id)
    .where(
        sessions.c.token_hash == bindparam("token_hash"),
        sessions.c.expires_at > bindparam("now"),
        users.c.id == sessions.c.user_id,
        memberships.c.company_id == sessions.c.company_id,
        memberships.c.user_id == sessions.c.user_id,
    )
)
_is_theirs = sessions.c.user_id == bindparam("user_id")
_OF_USER = Query.across_companies(
    select(sessions)
    .where(_is_theirs, sessions.c.expires_at > bindparam("now"))
    .order_by(sessions.c.id.desc())
)
_END_OTHERS = Query.across_companies(
    delete(sessions).where(_is_theirs, sessions.c.id != bindparam("kept"))
)


def start(tx: Tx, user_id: int, device: str = "", address: str = "") -> str:
    token = new_token()
    tx.insert(
        sessions,
        token_hash=hashed(token),
        user_id=user_id,
        device=device[:200],
        created_at=tx.now,
        expires_at=tx.now + LIFETIME,
    )
    audit.record(tx, N_("Signed in"), address=address)
    return token


def first_company(door: Door, user_id: int) -> int:
    """Where a person lands on signing in."""
    if not (own := people.companies_of(door, user_id)):
        raise Refusal(_("You are no longer in any company here."))
    return int(own[0].id)


def leave_for(door: Door, person: Caller, company_id: int) -> None:
    """End the person's session, if they may start one in that company."""
    if company_id not in {each.id for each in people.companies_of(door, person.user_id or 0)}:
        raise NotFound(_("The record was not found."))
    end(door.enter(person.company_id), person.session_id or 0)


def caller_of(door: Door, token: str) -> Caller | None:
    row = door.first(_CALLER, token_hash=hashed(token), now=door.now)
    return row and Caller(row.company_id, Role(row.role), *row[2:])


def of_user(door: Door, user_id: int) -> list[Row]:
    return door.all(_OF_USER, user_id=user_id, now=door.now)


def end(tx: Tx, session_id: int) -> None:
    tx.delete(sessions, id=session_id)
    audit.record(tx, N_("Signed out"))


def end_others(door: Door, user_id: int, kept: int = 0) -> None:
    door.run(_END_OTHERS, user_id=user_id, kept=kept)


def end_all(door: Door) -> None:
    """Everyone's, and every one-time link."""
    for table in (sessions, sign_in_links):
        door.run(Query.across_companies(delete(table)))


def prune(database: Database) -> None:
    with database.across_companies(write=True) as door:
        for table in (sessions, sign_in_links, throttles):
            door.run(Query.across_companies(delete(table).where(table.c.expires_at < door.now)))
