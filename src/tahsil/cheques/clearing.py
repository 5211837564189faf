"""Which cheques a bank line may be the clearing of."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import select

from tahsil.cheques.portfolio import in_states
from tahsil.cheques.states import HELD, State
from tahsil.cheques.tables import cheques
from tahsil.core.text import fold
from tahsil.db.functions import in_set
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

# A month to present it, and a bayram on top.
_CLEARS_WITHIN = timedelta(days=45)
_SERIAL_LENGTH_MIN = 4
_READ = ("id", "customer_id", "serial", "amount", "currency", "maturity", "state", "holder")
# Those that a bank holds may add up to an amount, whatever their own.
_HELD = Query(
    select(*cheques.c[_READ])
    .where(
        mine(cheques),
        in_states(*HELD),
        ~in_states(State.PORTFOLIO) | in_set(cheques.c.amount, "amounts"),
    )
    .order_by(cheques.c.maturity, cheques.c.id)
)


@dataclass(frozen=True, slots=True)
class Clearing:
    cheques: Sequence[Row]
    names_serial: bool  # the line's text has the number of one of them


class Clearings:
    """The held cheques that lines of these `amounts` may clear, read once for a statement."""

    def __init__(self, tx: Tx, amounts: Collection[int]) -> None:
        self._by_amount: dict[tuple[str, int], list[list[Row]]] = defaultdict(list)
        together: dict[tuple[object, ...], list[Row]] = defaultdict(list)
        for cheque in tx.all(_HELD, amounts=amounts):
            self._by_amount[cheque.currency, cheque.amount].append([cheque])
            if cheque.state != State.PORTFOLIO:
                together[cheque.currency, cheque.maturity, cheque.holder].append(cheque)
        # A bank may credit all of one day's cheques in one line.
        for group in together.values():
            if len(group) > 1:
                self._by_amount[group[0].currency, sum(c.amount for c in group)].append(group)

    def of(self, amount: int, currency: str, day: date, text: str = "") -> list[Clearing]:
        """Likeliest first: named by number, then at the bank, then the latest to mature."""
        if not (groups := self._by_amount.get((currency, amount))):
            return []
        numbers = {digits.lstrip("0") for digits in re.findall(r"\d+", fold(text))}
        found = []
        for group in groups:
            serials = {re.sub(r"\D", "", cheque.serial).lstrip("0") for cheque in group}
            is_named = any(len(serial) >= _SERIAL_LENGTH_MIN for serial in serials & numbers)
            if is_named or group[0].maturity <= day <= group[0].maturity + _CLEARS_WITHIN:
                found.append(Clearing(group, is_named))
        return sorted(found, key=_likelihood, reverse=True)


def _likelihood(clearing: Clearing) -> tuple[bool, bool, date]:
    first = clearing.cheques[0]
    return clearing.names_serial, first.state != State.PORTFOLIO, first.maturity
