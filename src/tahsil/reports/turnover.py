"""What was debited and credited in a period, by account and by the kind of event."""

from functools import cache
from typing import Any

from sqlalchemy import and_, case

from tahsil.cheques.accounts import account_of
from tahsil.cheques.states import UNCLEARED, Kind
from tahsil.db.functions import total
from tahsil.db.query import Query, Row
from tahsil.db.transaction import Tx
from tahsil.ledger import kinds
from tahsil.ledger.accounts import ITEM_ROLES
from tahsil.ledger.posting import REALISED
from tahsil.ledger.tables import lines
from tahsil.reports import memo
from tahsil.reports.journal_sql import LIRA_SUM, by_cause, lines_in
from tahsil.reports.periods import Period

SALE_KINDS = (kinds.INVOICE, kinds.DEBIT_NOTE, kinds.CREDIT_NOTE)
# An unpaid cheque may come back as a debit note against the account that held it.
_NO_SALE = {*ITEM_ROLES, *(account_of(kind, state) for kind in Kind for state in UNCLEARED)}


def _is_sale(cause: Any) -> Any:
    return and_(
        cause.in_(SALE_KINDS),
        lines.c.role.not_in(sorted(map(str, _NO_SALE))),
        lines.c.detail.is_distinct_from(REALISED),
    )


@cache
def _turnover_query(by_customer: bool) -> Query:
    def sums(cause: Any) -> Any:
        return lines_in(
            by_customer,
            cause.label("cause"),
            *lines.c["role", "detail"],
            total(case((lines.c.lira > 0, lines.c.lira))).label("debit"),
            total(case((lines.c.lira < 0, -lines.c.lira))).label("credit"),
            _is_sale(cause).label("is_sale"),
        ).group_by(lines.c.role, cause, lines.c.detail)

    return by_cause(sums)


@cache
def _sales_query(by_customer: bool) -> Query:
    return by_cause(lambda cause: lines_in(by_customer, LIRA_SUM).where(_is_sale(cause)))


def turnover(tx: Tx, period: Period) -> list[Row]:
    """Rows of cause, role, detail, debit, credit and is_sale. The first three may repeat."""
    return memo.sums_of_period(tx, _turnover_query, period, None)


def sales(tx: Tx, period: Period, customer_id: int | None = None) -> int:
    """As payable, KDV included, net of credit notes and cancellations, without opening items."""
    return -sum(row.lira for row in memo.sums_of_period(tx, _sales_query, period, customer_id))
