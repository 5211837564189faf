"""The optional second step of signing in: a code from an authenticator app."""

import hmac

import pyotp

from tahsil.companies import audit, secrets
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.db.transaction import Door, Statements
from tahsil.people import service as people
from tahsil.people.tables import users


def new_sealed_secret(user_id: int) -> str:
    return secrets.seal(user_id, pyotp.random_base32())


def generator(user_id: int, sealed: str) -> pyotp.TOTP:
    return pyotp.TOTP(secrets.unseal(user_id, sealed))


def accept_code(tx: Statements, user_id: int, code: str, sealed: str | None = None) -> None:
    """A code works once. With `sealed`, it proves a new secret, which is then stored."""
    user = tx.get(users, user_id, lock=True)
    sealed = sealed or user.sealed_totp
    codes, typed = generator(user_id, sealed), "".join(code.split()).encode()
    now = codes.timecode(tx.now)
    for step in (now - 1, now, now + 1):
        if step > user.totp_step and hmac.compare_digest(codes.generate_otp(step).encode(), typed):
            tx.update(users, user_id, sealed_totp=sealed, totp_step=step)
            return
    raise Refusal(_("Enter the current code from your authenticator app."), field="code")


def switch_on(door: Door, user_id: int, code: str, sealed: str) -> None:
    accept_code(door, user_id, code, sealed or new_sealed_secret(user_id))
    for tx in people.in_each_company(door, user_id):
        audit.record(tx, N_("Two-step sign-in switched on"))


def switch_off(door: Door, user_id: int) -> None:
    email = door.get(users, user_id).email
    door.update(users, user_id, sealed_totp=None)
    for tx in people.in_each_company(door, user_id):
        audit.record(tx, N_("Two-step sign-in switched off"), email=email)
