"""Offering the cheques and notes in hand that a bank line may be the money of."""

from collections.abc import Collection

from tahsil.banking.lines import SURE_PERCENT, Action, Proposal, Target
from tahsil.banking.matching.values import Reason
from tahsil.cheques.clearing import Clearing, Clearings
from tahsil.core.days import format_day
from tahsil.db.query import Row
from tahsil.db.transaction import Tx

_OFFERED_MAX = 3


class HeldCheques:
    def __init__(self, tx: Tx, amounts: Collection[int]) -> None:
        self._clearings = Clearings(tx, amounts)
        self._claimed: set[int] = set()

    def like(
        self, line: Row, customer_ids: Collection[int], *, says_cheque: bool
    ) -> list[Proposal]:
        equal = [
            each
            for each in self._clearings.of(
                line.amount, line.currency, line.booked_on, line.description
            )
            if not any(cheque.id in self._claimed for cheque in each.cheques)
        ]
        found = [each for each in equal if each.names_serial] or [
            each
            for each in equal
            if says_cheque or not customer_ids or each.cheques[0].customer_id in customer_ids
        ]
        if not found:
            return []
        confidence = (99 if found[0].names_serial else 85 if says_cheque else 50) // len(found)
        if confidence >= SURE_PERCENT:
            self._claimed.update(cheque.id for cheque in found[0].cheques)
        return [_proposal(each, confidence) for each in found[:_OFFERED_MAX]]


def _proposal(clearing: Clearing, confidence: int) -> Proposal:
    cheques = clearing.cheques
    reasons = [Reason("cheque_amount", {"day": format_day(cheques[0].maturity)})]
    if clearing.names_serial:
        reasons.insert(0, Reason("cheque_serial"))
    owners = {cheque.customer_id for cheque in cheques}
    return Proposal(
        Action.COLLECT,
        owners.pop() if len(owners) == 1 else None,
        confidence,
        tuple(reasons),
        targets=tuple(Target(cheque.id, cheque.serial, cheque.amount) for cheque in cheques),
    )
