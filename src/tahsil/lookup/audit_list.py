"""The audit log, newest first, of everyone or of those whose address holds a text."""

from collections.abc import Iterator
from heapq import merge
from itertools import islice
from operator import attrgetter

from sqlalchemy import bindparam, select

from tahsil.companies.tables import audit_log
from tahsil.db.ids import ID_MAX
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.lookup import number_search

_newest = select(audit_log).where(mine(audit_log)).order_by(audit_log.c.id.desc())
_OF_EVERYONE = Query(_newest.limit(bindparam("most")).offset(bindparam("skip")))
_OF_ACTOR = Query(_newest.where(audit_log.c.actor == bindparam("actor")).limit(bindparam("most")))


def listed(tx: Tx, text: str, offset: int = 0, limit: int | None = None) -> Iterator[Row]:
    read = tx.stream if limit is None else tx.all
    if not text:
        return iter(read(_OF_EVERYONE, skip=offset, most=limit or ID_MAX))
    end = limit and offset + limit
    everyone = number_search.samples(tx, audit_log.c.actor, str)
    actors = [each for each in everyone if text.lower() in each.lower()]
    logs = (read(_OF_ACTOR, actor=actor, most=end or ID_MAX) for actor in actors)
    return islice(merge(*logs, key=attrgetter("id"), reverse=True), offset, end)
