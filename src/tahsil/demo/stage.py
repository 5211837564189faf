"""What a chapter of the demo works with.

A chapter is a module in `demo/chapters` with any of these functions, each taking the `Stage`:
`begin` (once, with the customers in place), `each_day` (on every working day) and `end` (today).
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random

from tahsil.companies import bank_accounts
from tahsil.db.transaction import Tx
from tahsil.ledger import balances


@dataclass(frozen=True)
class Buyer:
    id: int
    code: str
    name: str
    term_days: int
    usual_delay: int  # days after the due date
    pays_by: str  # transfer, round (sums on account), cash, pos, card or cheque
    size: float  # its share of the orders


@dataclass(frozen=True)
class Bill:
    buyer: Buyer
    invoice_id: int
    number: str
    due_on: date


@dataclass
class Stage:
    tx: Tx  # its clock stands on the day being played
    random: Random
    last_day: date
    buyers: list[Buyer] = field(default_factory=list)
    # How each kind of payer settles: `pay(stage, bill)`. A chapter adds its own in `begin`.
    ways_to_pay: dict[str, Callable[..., None]] = field(default_factory=dict)
    diary: dict[date, list[Callable[["Stage"], object]]] = field(
        default_factory=lambda: defaultdict(list)
    )

    @property
    def day(self) -> date:
        return self.tx.today

    @property
    def days_left(self) -> int:
        return (self.last_day - self.day).days

    @property
    def bank_account_id(self) -> int:
        return int(bank_accounts.every(self.tx)[0].id)

    def open_amount(self, invoice_id: int) -> int:
        return sum(item.amount for item in balances.of_documents(self.tx, [invoice_id]))

    def on(self, day: date, action: Callable[["Stage"], object]) -> None:
        """Do `action` on the first working day from `day`, if the story gets that far."""
        self.diary[day].append(action)

    def ago(self, days: int, action: Callable[["Stage"], object]) -> None:
        """The same, `days` before the story's end, unless the story begins later than that."""
        if days <= self.days_left:
            self.on(self.last_day - timedelta(days), action)
