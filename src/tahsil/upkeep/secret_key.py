"""Noticing that the data has met another secret key than its own. The key is never stored."""

import hmac

from tahsil import config
from tahsil.core.i18n import _
from tahsil.db.database import Database
from tahsil.db.transaction import Door
from tahsil.upkeep.tables import key_marks

_LAST_USED = "last used"


def _mark() -> str:
    return hmac.digest(config.secret_key().encode(), b"key mark", "sha256")[:8].hex()


def note_if_unknown(door: Door) -> None:
    door.insert_if_new(key_marks, name=_LAST_USED, mark=_mark())


def warning(door: Door) -> str | None:
    known = door.find(key_marks, name=_LAST_USED)
    if known is None or known.mark == _mark():
        return None
    return _(
        "This data was used with another secret key. Put that one in {path} or in "
        "TAHSIL_SECRET_KEY. Without it, the payment links already sent do not open, and "
        "credentials and two-step sign-in must be set up again.",
        path=config.data_dir() / "secret.key",
    )


def take_over(database: Database) -> str | None:
    """At a start. It warns and goes on, since a lost key must not lock a firm out."""
    with database.across_companies(write=True) as door:
        found = warning(door)
        door.put(key_marks, name=_LAST_USED, mark=_mark())
    return found
