"""What the model's books are made of. It imports nothing from Tahsil."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction
from itertools import count

MONEY_ACCOUNTS = {"cash": "100", "transfer": "102", "pos": "108", "card": "108"}
EXCHANGE = "646 and 656"
_serial = count()


class Refused(Exception):
    pass


def portion(whole, part, of):
    """Halves round away from zero."""
    size = (2 * abs(whole * part) + of) // (2 * of)
    return size if whole * part >= 0 else -size


def divide(whole, weights):
    """In proportion, each part rounded in its turn, so that they add up."""
    parts, left = [], sum(weights)
    for weight in weights:
        parts.append(portion(whole - sum(parts), weight, left) if weight else 0)
        left -= weight
    return parts


def nearest(value):
    return portion(value.numerator, 1, value.denominator)


@dataclass(eq=False, slots=True)
class Balance:
    """A debt (120, 128) or a credit (340)."""

    document: "Document"
    customer: int
    account: str
    due: date
    amount: int = 0
    lira: int = 0
    last_increase: date = date.min
    history: list = field(default_factory=list)  # (day, change, change in lira)
    serial: int = field(default_factory=lambda: next(_serial))

    def cost(self, amount):
        return portion(self.lira, amount, self.amount)

    def age_order(self):
        return self.due, self.document.day, self.document.number, self.serial


@dataclass(eq=False, slots=True)
class Document:
    kind: str
    customer: int
    currency: str
    day: date
    number: str = ""
    balances: list = field(default_factory=list)
    shares: dict = field(default_factory=dict)  # by (credit, debt), the last one paid last
    entry: "Entry" = None
    notes: list = field(default_factory=list)  # the credit notes that name it
    later: list = field(default_factory=list)  # its refunds, write-offs and roundings
    # Of an invoice as it was issued: the payable amount, its lira, and the lira of its KDV.
    totals: tuple = ()
    rate: Fraction = None
    is_imported: bool = False
    link: object = None  # to its e-Fatura

    @property
    def is_money(self):
        return self.kind in ("payment", "advance")

    @property
    def open(self):
        return sum(balance.amount for balance in self.balances)

    @property
    def whole(self):
        """Of money: what has not gone back. Of a debt: what is open or paid."""
        return self.open + sum(share.amount for share in self.shares.values())


@dataclass(eq=False, slots=True)
class Share:
    """What a credit has paid of a debt."""

    credit: Balance
    debt: Balance
    amount: int = 0
    lira: int = 0
    credit_lira: int = 0
    last_day: date = date.min


@dataclass(eq=False, slots=True)
class Entry:
    kind: str
    wanted_day: date
    day: date
    document: Document = None
    accounts: Counter = field(default_factory=Counter)
    changes: dict = field(default_factory=dict)  # net (amount, lira) by balance
    own_changes: list = field(default_factory=list)  # (balance, amount, lira), apart from shares
    shares: list = field(default_factory=list)  # (share, more or less of it)
    amount: int = 0  # written off or recovered
    later: list = field(default_factory=list)  # a write-off's recoveries
    is_reversed: bool = False

    def _move(self, balance, amount, lira):
        balance.amount += amount
        balance.lira += lira
        before = self.changes.get(balance, (0, 0))
        self.changes[balance] = before[0] + amount, before[1] + lira

    def change(self, balance, amount, lira):
        self._move(balance, amount, lira)
        self.own_changes.append((balance, amount, lira))

    def lower(self, balance, amount):
        lira = balance.cost(amount)
        self.change(balance, -amount, -lira)
        return lira

    def pay(self, credit, debt, amount):
        share = credit.document.shares.pop((credit, debt), None) or Share(credit, debt)
        debt.document.shares.pop((credit, debt), None)
        credit.document.shares[credit, debt] = debt.document.shares[credit, debt] = share
        self._share(share, amount, debt.cost(amount), credit.cost(amount))

    def unpay(self, share, amount):
        lira = portion(share.lira, amount, share.amount)
        self._share(share, -amount, -lira, -portion(share.credit_lira, amount, share.amount))
        self.day = max(self.day, share.last_day)

    def _share(self, share, amount, lira, credit_lira):
        share.amount += amount
        share.lira += lira
        share.credit_lira += credit_lira
        self._move(share.debt, -amount, -lira)
        self._move(share.credit, -amount, -credit_lira)
        self.shares.append((share, amount))


def standing(entries):
    return [entry for entry in entries if not entry.is_reversed]


def oldest_first(balances):
    return sorted(balances, key=Balance.age_order)


def spread(amount, balances, most=None):
    """[(balance, part)]: each in turn, as far as the money reaches, and `most` by document."""
    parts, room = [], Counter(most)
    for balance in balances:
        if part := min(amount, balance.amount, room[balance.document] if most else amount):
            parts.append((balance, part))
            room[balance.document] -= part
            amount -= part
    return parts
