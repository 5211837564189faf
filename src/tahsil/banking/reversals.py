"""When an entry that a bank line stands for is reversed elsewhere, the line waits again."""

from collections.abc import Sequence

from sqlalchemy import select

from tahsil.banking.tables import bank_links
from tahsil.core.hooks import resolve
from tahsil.db.functions import among
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.posting import Posting

_LINKS = Query(select(bank_links).where(mine(bank_links), among(bank_links.c.id, "ids")))


def notice(tx: Tx, postings: Sequence[Posting]) -> None:
    """Runs after every posting, so the rest of the package is loaded only when it is needed."""
    if ids := [posting.reverses_id for posting in postings if posting.reverses_id]:
        for link in tx.all(_LINKS, ids=ids):
            resolve("tahsil.banking.decisions:entry_reversed")(tx, link)
