"""Telling the kur farkı invoices among imported ones.

Neither a mention nor an amount proves it alone. Ordinary invoices carry footnotes such as "kur
farkı ayrıca fatura edilir", and a round sale can equal a round difference.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto

from tahsil.adjustments import exchange
from tahsil.adjustments.exchange import Bill
from tahsil.adjustments.tables import exchange_invoices
from tahsil.core.text import compact, fold
from tahsil.db.transaction import Tx

_SAYS_SO = re.compile(r"\bkur ?fark|\bexchange (?:rate )?difference")
_SOME_DIFFERENCE = re.compile(r"fark|\bkur\b|difference")
# With KDV on top and an agreed rate, it may be somewhat more than the books' difference.
_TIMES_THE_DIFFERENCE_MAX = 2


class Verdict(Enum):
    ORDINARY = auto()
    KUR_FARKI = auto()
    UNCLEAR = auto()
    NOTHING_WAITS = auto()  # it is one, but the books hold no difference for it to cover


class Recogniser:
    """For one import. `answer` lists the numbers that a person says are kur farkı invoices."""

    def __init__(self, tx: Tx, answer: str = "") -> None:
        standing = tx.find_all(exchange_invoices, is_cancelled=False)
        self._known = {exchange.key_of(row, row.number) for row in standing}
        self._left = {(each.customer_id, each.is_gain): each for each in exchange.pending(tx)}
        self._named = {compact(number) for number in re.split(r"[,;\s]+", answer) if number}

    def may_concern(self, customer_id: int, *, has_lines: bool) -> bool:
        """False where an invoice can only be an ordinary one, as nearly all in a list are."""
        waits = (customer_id, True) in self._left or (customer_id, False) in self._left
        return waits or has_lines or bool(self._known or self._named)

    def is_recorded(self, bill: Bill) -> bool:
        return bool(self._known) and exchange.key_of(bill, bill.number) in self._known

    def claim(self, bill: Bill, note: str, lines: Sequence[str]) -> Verdict:
        """What a kur farkı invoice covers no longer waits for the file's later invoices."""
        is_plain = bool(lines) and all(_SAYS_SO.search(fold(line)) for line in lines)
        is_plain |= bool(self._named) and compact(bill.number) in self._named
        left = self._left.get((bill.customer_id, bill.is_gain))
        if left is None or not left.sales:
            return Verdict.NOTHING_WAITS if is_plain else Verdict.ORDINARY
        verdict = Verdict.KUR_FARKI if is_plain else self._weigh(bill, left, note, lines)
        if verdict is Verdict.KUR_FARKI:
            taken = {sale.id: amount for sale, amount in exchange.covered_by(left, bill.payable)}
            rest = ((sale, amount - taken.get(sale.id, 0)) for sale, amount in left.sales)
            left.sales = [(sale, amount) for sale, amount in rest if amount]
        return verdict

    def _weigh(
        self, bill: Bill, left: exchange.Pending, note: str, lines: Sequence[str]
    ) -> Verdict:
        if bill.issued_on < left.sales[0][0].paid_on:
            return Verdict.ORDINARY
        net = bill.payable - sum(amount for _rate, amount in bill.vat or ())
        differences = {left.amount, *(amount for _sale, amount in left.sales)}
        is_equal = not differences.isdisjoint((bill.payable, net))
        is_mentioned = bool(_SAYS_SO.search(fold(note)))
        if lines:
            is_unclear = is_equal and any(_SOME_DIFFERENCE.search(fold(line)) for line in lines)
        elif is_equal and is_mentioned:
            return Verdict.KUR_FARKI
        else:
            is_near = bill.payable <= left.amount * _TIMES_THE_DIFFERENCE_MAX
            is_unclear = is_equal or (is_mentioned and is_near)
        return Verdict.UNCLEAR if is_unclear and not self._named else Verdict.ORDINARY
