"""Random operations on one company, done to the real services and to the model side by side.

A seed replays a run exactly. Operations are back-dated, replayed, reversed and often impossible:
both sides must refuse the same ones.
"""

from collections import Counter, defaultdict
from datetime import timedelta
from decimal import Decimal
from fractions import Fraction
from random import Random

from tahsil.cheques.portfolio import uncleared_by_customer
from tahsil.companies import service as companies
from tahsil.core.errors import Refusal
from tahsil.customers import service as customers
from tahsil.db.errors import Violation
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, verify
from tahsil.payments.tables import payments
from tests.model import (  # noqa: F401
    bank_operations,
    card_operations,
    drawer_operations,
    ledger_operations,
    legal_operations,
)
from tests.model.drawer_model import DrawerModel
from tests.model.reading import read_accounts, read_aging
from tests.model.registry import OPERATIONS
from tests.model.values import Refused
from tests.support.books import Books, add_company

STEPS_A_DAY = 20
# PostgreSQL slows down with many savepoints in one transaction.
DAYS_PER_COMMIT = {"sqlite": 10, "postgresql": 1}


class Simulation:
    def __init__(self, database, seed):
        self.seed, self.random, self.clock = seed, Random(seed), database.clock
        self.clock.set("2026-10-05 10:00")
        self.books = Books(database, add_company(database, sandbox=True))
        with self.books.write() as tx:
            self.model = DrawerModel(tx.today)
            self.customers = [customers.create(tx, f"Cari {n}") for n in range(6)]
            self.applies_credit = self.random.random() < 0.25
            companies.update(tx, applies_credit=self.applies_credit)
            card_operations.open_accounts(tx)
            bank_operations.open_account(tx)
        self.ids = {}  # the real id of each of the model's documents and entries
        self.made = defaultdict(list)
        self.outcomes = Counter()
        self.tx, self.serial = None, 0

    def run(self, operations):
        """A step that finds nothing to act on does not count."""
        database = self.books.database
        while self.outcomes.total() < operations:
            with database.transaction(writable=True) as connection:
                for _day in range(DAYS_PER_COMMIT[database.engine]):
                    self.tx = Tx(connection, self.clock(), self.books.company_id)
                    if (missing := operations - self.outcomes.total()) > 0:
                        self.live_a_day(min(missing, STEPS_A_DAY))
        self.compare()

    def live_a_day(self, count):
        self.model.today = self.tx.today
        for step in self.random.choices([*OPERATIONS], [*OPERATIONS.values()], k=count):
            self.step, self.serial = step, self.serial + 1
            step(self)
        self.clock.advance(days=self.random.randint(0, 6))

    def both(self, expected, real, name=None):
        """Give the two results, or None if both sides refuse."""
        name = name or self.step.__name__
        try:
            with self.tx.savepoint():
                result = real()
        except Refusal as refusal:
            assert not isinstance(refusal, Violation), f"{self.where()} was stopped only by a guard"
            try:
                expected()
            except Refused:
                self.outcomes[name, "refused"] += 1
                return None
            raise AssertionError(f"{self.where()} was refused") from refusal
        try:
            self.outcomes[name, "done"] += 1
            return expected(), result
        except Refused:
            raise AssertionError(f"{self.where()} should have been refused") from None

    def agree(self, expected, real):
        """For news from outside, which is never refused: both sides must give the same answer."""
        results = self.both(expected, real)
        assert results and results[0] == results[1], f"{self.where()} gave {results}"
        return results[0]

    def where(self):
        return f"seed {self.seed}, operation {self.serial}: {self.step.__name__}"

    def keep(self, results, *kinds):
        if results and results[0]:
            self.ids[results[0]] = results[1]
            for kind in kinds:
                self.made[kind].append(results[0])

    def compare(self):
        where = f"seed {self.seed}"
        documents = self.model.documents
        with self.books.read() as tx:
            real = Counter()
            for item in balances.of_documents(tx, [self.ids[each] for each in documents]):
                real[item.document_id] += item.amount
            assert [real[self.ids[d]] for d in documents] == [d.open for d in documents], where
            payers = {row.customer_id for row in tx.find_all(payments)}
            assert payers.isdisjoint(self.model.merged_into), where
            days = sorted({entry.day for entry in self.model.entries})
            for day in [*self.random.sample(days, min(12, len(days))), *days[-1:]]:
                assert read_accounts(tx, day) == self.model.accounts(day), f"{where}, {day}"
                assert read_aging(tx, day) == self.model.aging(day), f"{where}, {day}"
                assert uncleared_by_customer(tx, day) == self.model.uncleared(day), where
            assert verify.check_company(tx) == [], where

    def pick(self, kind, among=25):
        """Mostly a recent one."""
        made = self.made[kind]
        return (
            self.random.choice(made[-among:] if self.random.random() < 0.8 else made)
            if made
            else None
        )

    def day(self):
        return self.model.today - timedelta(self.random.choice((0, 0, 0, 0, 1, 3, 9, 25, 60, -2)))

    def amount(self, near=0):
        if near and self.random.random() < 0.7:
            return max(1, near + self.random.choice((0, 0, 0, -37, 37, 1, -near // 2, -near // 3)))
        return self.random.randint(1, self.random.choice((300, 90_000, 9_000_000)))

    def currency(self):
        return self.random.choice(("TRY", "TRY", "TRY", "USD"))

    def rate(self, currency):
        """The rate for Tahsil, and the same for the model."""
        if currency == "TRY":
            return None, Fraction(1)
        steps = self.random.randint(440_000, 520_000)
        return Decimal(steps).scaleb(-4), Fraction(steps, 10_000)

    def naming(self, customer, currency):
        """None for the oldest due, or some invoices: now and then the wrong ones."""
        if self.random.random() < 0.4:
            return None, None
        recent = self.made["invoice"][-40:]
        if self.random.random() < 0.95:
            recent = [i for i in recent if (i.customer, i.currency) == (customer, currency)]
        named = self.random.sample(recent, min(len(recent), self.random.choice((0, 1, 1, 1, 2, 3))))
        return named, [self.ids[invoice] for invoice in named]
