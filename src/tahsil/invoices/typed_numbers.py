"""Invoice numbers as a person types them in a list."""

import re

from tahsil.core.errors import NotFound
from tahsil.core.text import fold
from tahsil.db.transaction import Tx
from tahsil.invoices.service import by_number
from tahsil.ledger import balances

# The end of the series, which in an e-Fatura may hold digits; perhaps a year; and zeros.
_BEFORE_THE_SERIAL = r"(?:^|\D|^\w{3}(?=20\d{11}$))(?:20\d\d0)?0*"


def named_in(tx: Tx, customer_id: int, text: str) -> list[int] | None:
    """The ids of the invoices named between commas, or None where there are none."""
    numbers = [number for number in re.split("[,;]", text) if number.strip()]
    return [_by_number_or_ending(tx, customer_id, number) for number in numbers] or None


def _by_number_or_ending(tx: Tx, customer_id: int, number: str) -> int:
    """458 stands for ABC2026000000458 if no other open invoice ends so, but never for …10458."""
    try:
        return int(by_number(tx, number, customer_id).id)
    except NotFound:
        ending = re.compile(f"{_BEFORE_THE_SERIAL}{re.escape(fold(number))}$")
        debts = (item for item in balances.open_items(tx, customer_id) if not item.is_credit)
        fitting = {item.document_id for item in debts if ending.search(fold(item.number))}
        if len(fitting) != 1 or not fold(number):
            raise
        return fitting.pop()
