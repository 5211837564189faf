"""A company's choices about reminders, and its one wake-up time."""

from datetime import date
from typing import Any

from msgspec.structs import replace

from tahsil.companies import settings
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.lengths import at_most
from tahsil.core.money import AMOUNT_MAX
from tahsil.db.transaction import Tx
from tahsil.jobs import outbox
from tahsil.messaging import hours

WAKE_JOB, SEND_JOB = "reminders.wake", "reminders.send"
NOTE_LENGTH_MAX = 1000
PAYER = "visitor"  # the author of what a customer enters on the pay page


class Policy(settings.Settings, frozen=True):
    stored_as = "reminders"
    is_on: bool = False
    minimum: int = 100_00
    released_on: date | None = None  # the day on which stale statements hold nothing back
    warned_about: date | None = None  # the stale statement that the managers were told of


def current(tx: Tx) -> Policy:
    return settings.load(tx, Policy)


def change(tx: Tx, **changes: Any) -> None:
    settings.save(tx, replace(current(tx), **changes))


def wake(tx: Tx) -> None:
    """Have the planner look again, at the first hour at which it may send."""
    outbox.schedule(tx, WAKE_JOB, hours.calendar(tx).next_sending(tx.now))


def set_minimum(tx: Tx, minimum: int) -> None:
    if not 0 <= minimum <= AMOUNT_MAX:
        raise Refusal(_("The minimum is zero or more."), field="minimum")
    change(tx, minimum=minimum)


def switch_on(tx: Tx) -> None:
    change(tx, is_on=True)
    wake(tx)


def switch_off(tx: Tx) -> None:
    change(tx, is_on=False)


def release(tx: Tx) -> None:
    """Let today's reminders go although the bank statements are not up to date."""
    change(tx, released_on=tx.today)
    wake(tx)


def checked_note(text: str, field: str = "note") -> str:
    return at_most(NOTE_LENGTH_MAX, text, field).replace("\0", "").strip()
