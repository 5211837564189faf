"""An attempt to sign in. Its password is checked between two transactions, since that is slow."""

from tahsil.companies import audit
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.db.query import Row
from tahsil.db.transaction import Door
from tahsil.people import passwords, throttling, totp
from tahsil.people import service as people


def begin(door: Door, email: str, address: str) -> Row | None:
    """Count the attempt, and give the user whom it is for."""
    throttling.count_attempt(door, email, address)
    return people.by_email(door, email)


def check_password(user: Row | None, password: str) -> Row:
    if not passwords.matches(user and user.password_hash, password):
        raise Refusal(_("The e-mail address or the password is wrong."), field="password")
    return user


def accept(door: Door, user: Row, address: str, code: str | None) -> None:
    """The second step is asked of whoever has it, unless `code` is None."""
    if user.sealed_totp and code is not None:
        totp.accept_code(door, user.id, code)
    throttling.forgive(door, user.email, address)


def note_failure(door: Door, user: Row | None, address: str) -> None:
    if user:
        for tx in people.in_each_company(door, user.id, user.email):
            audit.record(tx, N_("Sign-in failed"), address=address)
