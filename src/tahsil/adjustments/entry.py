"""The entry of an adjustment that a person asks for."""

from datetime import date

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.lengths import at_most
from tahsil.core.text import tidy
from tahsil.db.ids import new_id
from tahsil.db.transaction import Tx
from tahsil.ledger.posting import Posting

NOTE_LENGTH_MAX = 400


def new_posting(
    tx: Tx, kind: str, day: date | None, memo: str = "", document_id: int | None = None
) -> Posting:
    if day and day > tx.today:
        raise Refusal(_("A step cannot be dated on a day that has not come yet."), field="date")
    posting = Posting(kind, f"{kind}:{new_id()}", day or tx.today, memo=memo)
    posting.document_id = document_id or posting.id
    return posting


def checked_note(text: str, field: str = "note") -> str:
    return at_most(NOTE_LENGTH_MAX, tidy(text), field)
