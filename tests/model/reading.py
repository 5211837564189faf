"""Tahsil's figures, in the shapes that the model gives."""

from collections import Counter

from sqlalchemy import bindparam, select

from tahsil.db.functions import total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.ledger.accounts import AccountCodes
from tahsil.ledger.tables import lines
from tahsil.reports.aging import aging
from tests.model.values import EXCHANGE

_CODES = AccountCodes()
_ACCOUNTS = Query(
    select(lines.c.role, lines.c.detail, total(lines.c.lira))
    .where(mine(lines), lines.c.booked_on <= bindparam("day"))
    .group_by(lines.c.role, lines.c.detail)
)


def read_accounts(tx, day):
    totals = Counter()
    for role, detail, lira in tx.all(_ACCOUNTS, day=day):
        code = _CODES.code(role, detail)
        totals[EXCHANGE if code in ("646", "656") else code] += lira
    return {code: lira for code, lira in totals.items() if lira}


def read_aging(tx, day):
    return {
        (customer, band): lira
        for customer, own in aging(tx, day).customers.items()
        for band, lira in [*enumerate(own.buckets), ("340", own.credit), ("128", own.doubtful)]
        if lira
    }
