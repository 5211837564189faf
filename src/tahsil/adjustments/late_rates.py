"""The dated yearly rates of vade farkı: the company's, and those agreed with single customers."""

from collections import defaultdict
from datetime import date
from decimal import Decimal

from tahsil.adjustments.interest import DatedRate
from tahsil.adjustments.tables import late_rates
from tahsil.companies import audit
from tahsil.core.days import require_plausible
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.rates.service import require_currency

PERCENT_MAX = 500


def every(tx: Tx) -> list[Row]:
    return sorted(tx.find_all(late_rates), key=lambda row: (row.since, row.id))


def set_rate(
    tx: Tx, since: date, percent: Decimal, currency: str = LIRA, customer_id: int | None = None
) -> int:
    require_plausible(since)
    require_currency(currency)
    if not (percent.is_finite() and 0 <= percent <= PERCENT_MAX):
        message = _("A yearly rate is between 0 and {limit}.", limit=PERCENT_MAX)
        raise Refusal(message, field="percent")
    if customer_id is not None:
        customers.get_active(tx, customer_id)
    for row in tx.find_all(late_rates, since=since, currency=currency):
        if row.agreed_with_id == customer_id:
            tx.delete(late_rates, id=row.id)
    facts = {"since": since, "percent": percent, "currency": currency}
    audit.record(tx, N_("Late charge rate entered"), customer_id, **facts)
    return tx.insert(late_rates, agreed_with_id=customer_id, **facts)


def remove(tx: Tx, id: int) -> None:
    row = tx.get(late_rates, id)
    tx.delete(late_rates, id=id)
    audit.record(
        tx, N_("Late charge rate removed"), row.agreed_with_id, since=row.since, percent=row.percent
    )


class Schedule:
    """All the rates, read once."""

    def __init__(self, tx: Tx) -> None:
        self._rates: dict[tuple[int | None, str], list[DatedRate]] = defaultdict(list)
        latest = {(row.agreed_with_id, row.currency, row.since): row for row in every(tx)}
        for row in latest.values():
            self._rates[row.agreed_with_id, row.currency].append(DatedRate(row.since, row.percent))

    def __bool__(self) -> bool:
        return bool(self._rates)

    def of(self, customer_id: int, currency: str) -> list[DatedRate]:
        """The company's rates, until the customer's own begin."""
        common = self._rates.get((None, currency), [])
        if own := self._rates.get((customer_id, currency)):
            return [*(rate for rate in common if rate.since < own[0].since), *own]
        return common
