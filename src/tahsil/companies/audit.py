"""Who changed what. Money has its own trail: every journal entry names its author."""

from typing import Any

from tahsil.companies.tables import audit_log
from tahsil.core.i18n import N_, _
from tahsil.db.transaction import Tx

_ACTORS = {
    "system": N_("actor|Automatic"),
    "cli": N_("actor|Command line"),
    "visitor": N_("actor|Customer"),
}


def record(tx: Tx, action: str, subject_id: int | None = None, /, **details: Any) -> None:
    """`action` is a catalogue message, marked with `N_`. Never pass a secret in `details`."""
    tx.insert(
        audit_log, at=tx.now, actor=tx.actor, action=action, subject_id=subject_id, details=details
    )


def actor_name(actor: str) -> str:
    return _(_ACTORS[actor]) if actor in _ACTORS else actor
