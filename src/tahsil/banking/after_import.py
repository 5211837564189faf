"""Matching at once the lines that an import concerns, so that it costs what it changed.

The others stay flagged: they are matched before anyone sees them, or by the worker's next round.
"""

import time
from collections.abc import Sequence

from sqlalchemy import and_, bindparam, select

from tahsil.banking import directory, evidence, refreshing
from tahsil.banking.matching.clues import read_payer
from tahsil.banking.tables import bank_lines
from tahsil.core.text import compact
from tahsil.db.functions import among
from tahsil.db.paging import batched
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.imports import history
from tahsil.imports.chunks import GAP_SECONDS, Session
from tahsil.imports.hooks import Imported
from tahsil.invoices.tables import legal_invoices
from tahsil.ledger.tables import items, lines

# An import that posted more journal lines than this is taken to concern every line.
POSTED_MAX = 6000

_POSTED = Query(
    select(lines.c.customer_id, lines.c.amount, items.c.number)
    .select_from(lines.outerjoin(items, and_(mine(items), items.c.id == lines.c.item_id)))
    .where(mine(lines), lines.c.entry_id > bindparam("after"))
    .order_by(lines.c.entry_id)
    .limit(bindparam("most"))
)
# An e-Fatura gives its number to an invoice of the same amount without any entry.
_LINKED = Query(
    select(legal_invoices.c.customer_id, legal_invoices.c.number_key)
    .where(mine(legal_invoices), legal_invoices.c.id > bindparam("after"))
    .limit(bindparam("most"))
)
_STALE = Query(
    select(*(column for column in bank_lines.c if column.name != "suggestions"))
    .where(mine(bank_lines), refreshing.IS_STALE)
    .order_by(bank_lines.c.booked_on, bank_lines.c.id)
)
_WITH_IDS = Query(select(bank_lines).where(mine(bank_lines), among(bank_lines.c.id, "ids")))
_CUSTOMERS_OF_IMPORT = Query(
    select(bank_lines.c.customer_id).where(
        mine(bank_lines), bank_lines.c.import_id == bindparam("import_id")
    )
)


def match_concerned(session: Session, imported: Imported) -> None:
    with session.read() as tx:
        if not refreshing.is_behind(tx):
            return
    with session.write() as tx:
        refreshing.notice_changes(tx)
    with session.read() as tx:
        ids = [line.id for line in _concerned(tx, imported, tx.all(_STALE))]
    for batch in batched(ids, refreshing.LINES_AT_ONCE):
        with session.write() as tx:
            refreshing.notice_changes(tx)
            some = tx.all(_WITH_IDS, ids=batch)
            refreshing.refresh(tx, [line for line in some if line.is_stale])
        time.sleep(GAP_SECONDS)


def _concerned(tx: Tx, imported: Imported, stale: Sequence[Row]) -> Sequence[Row]:
    if len(stale) <= refreshing.LINES_AT_ONCE or history.brief(tx, imported.id).opening_day:
        return stale
    posted = tx.all(_POSTED, after=imported.since, most=POSTED_MAX)
    linked = tx.all(_LINKED, after=imported.since, most=POSTED_MAX)
    if len(posted) + len(linked) >= POSTED_MAX:
        return stale
    beside = tx.all(_CUSTOMERS_OF_IMPORT, import_id=imported.id)
    ids = {row.customer_id for row in (*posted, *linked, *beside) if row.customer_id}
    ids.update(imported.customer_ids)
    amounts = {abs(row.amount) for row in posted}
    keys = {compact(row.number or "") for row in posted} | {row.number_key for row in linked}
    keys.discard("")
    changed = directory.of_only(tx, imported.customer_ids) if imported.customer_ids else None

    def is_concerned(line: Row) -> bool:
        text = compact(line.search_text)
        return (
            line.import_id == imported.id
            or not ids.isdisjoint((line.customer_id, line.rival_id))
            or line.amount in amounts
            or any(key in text for key in keys)
            or bool(changed and read_payer(evidence.as_line(line), changed).identities)
        )

    return [line for line in stale if is_concerned(line)]
