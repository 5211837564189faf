"""The model's rules for cheques and adjustments. Nothing here is Tahsil's."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date, timedelta

from tests.model.model import Model
from tests.model.values import EXCHANGE, Document, Refused, nearest, oldest_first, portion, spread

PLACES = {"portfolio": "101.01", "at_bank": "101.02", "collateral": "101.03", "endorsed": "320"}
NEXT = {
    "portfolio": {
        "deposit": "at_bank",
        "pledge": "collateral",
        "endorse": "endorsed",
        "collect": "collected",
        "bounce": "bounced",
        "return": "returned",
    },
    "at_bank": {"collect": "collected", "bounce": "bounced", "take_back": "portfolio"},
    "collateral": {
        "deposit": "at_bank",
        "collect": "collected",
        "bounce": "bounced",
        "take_back": "portfolio",
    },
    "endorsed": {"confirm_paid": "collected", "bounce": "bounced", "take_back": "portfolio"},
}


@dataclass(eq=False)
class Cheque:
    payment: Document
    serial: str
    amount: int
    lira: int
    maturity: date
    states: list = field(default_factory=list)  # (day, state), undoing included
    steps: list = field(default_factory=list)  # (state before, entries) of those that stand

    @property
    def state(self):
        return self.states[-1][1]

    @property
    def since(self):
        return self.states[-1][0]


@dataclass
class Case:
    moved_on: date
    is_provided_for: bool
    secured: int
    provision: int = 0
    provided_on: date = date.min


class DrawerModel(Model):
    def __init__(self, today):
        super().__init__(today)
        self.cheques, self.cases = [], {}
        self.revalued = Counter()  # lira by day
        self.gains_invoiced = Counter()  # lira by sale

    def typed_day(self, day):
        if day > self.today:
            raise Refused
        return self.open_day(day, typed=True)

    def take_cheque(self, cheque, named):
        self.credit(cheque.payment, cheque.amount, cheque.lira, "101.01", named, typed=True)
        cheque.states.append((cheque.payment.entry.day, "portfolio"))
        cheque.steps.append(("cancelled", [cheque.payment.entry]))
        self.cheques.append(cheque)
        return cheque

    def step(self, cheque, step, day, paid, rate):
        """Gives the new debt, if the step made one."""
        after = NEXT.get(cheque.state, {}).get(step)
        if after is None or self.typed_day(day) < cheque.since or paid >= cheque.amount:
            raise Refused
        place, entries, debt = PLACES[cheque.state], [], None
        if step in ("bounce", "return"):
            lira = portion(cheque.lira, cheque.amount - paid, cheque.amount)
            if paid and cheque.state != "endorsed":
                entries.append(
                    self.move(day, place, cheque.lira - lira, "102", nearest(paid * rate))
                )
            debt = self.charge_back(cheque, day, cheque.amount - paid, lira, entries)
        elif step == "collect":
            entries.append(self.move(day, place, cheque.lira, "102", nearest(cheque.amount * rate)))
        elif step != "confirm_paid":
            entries.append(self.move(day, place, cheque.lira, PLACES[after], cheque.lira))
        cheque.steps.append((cheque.state, entries))
        cheque.states.append((max([day, *(entry.day for entry in entries)]), after))
        return debt

    def move(self, day, out_of, cost, into, lira, typed=True):
        entry = self.begin("move", day, typed)
        entry.accounts.update({out_of: -cost, into: lira})
        return self.book(entry)

    def charge_back(self, cheque, day, unpaid, lira, entries):
        payment, place = cheque.payment, PLACES[cheque.state]
        if amount := min(unpaid, payment.whole):
            entry, part = self.begin("refund", day, document=payment), portion(lira, amount, unpaid)
            self.take_back(entry, payment, amount)
            entry.accounts[place] -= part
            entries.append(self.book(entry))
            unpaid, lira = unpaid - amount, lira - part
        if not unpaid:
            return None
        debt = Document(
            "debit_note", payment.customer, payment.currency, day, f"Çek {cheque.serial}"
        )
        entry = self.start_document(debt, typed=True)
        entry.change(self.new_balance(debt, "120", min(cheque.maturity, day)), unpaid, lira)
        entry.accounts[place] -= lira
        entries.append(self.book(entry))
        return debt

    def undo_step(self, cheque):
        if not cheque.steps:
            raise Refused
        day, (before, entries) = self.open_day(cheque.since, typed=False), cheque.steps[-1]
        days = [self.reverse(entry, day).day for entry in reversed(entries)]
        cheque.steps.pop()
        cheque.states.append((max([day, *days]), before))

    def uncleared(self, as_of):
        totals = Counter()
        for cheque in self.cheques:
            states = [state for day, state in cheque.states if day <= as_of]
            if states and states[-1] in PLACES:
                totals[cheque.payment.customer] += cheque.lira
        return totals

    def whole(self, customer, currency, amount, named):
        parts = spread(amount, self.debts(customer, currency, named))
        if sum(part for _debt, part in parts) < amount:
            raise Refused
        return parts

    def virman(self, customer, to, currency, amount, named, day):
        parts = self.whole(customer, currency, amount, named)
        entry = self.begin("virman", self.typed_day(day))
        if to == customer:
            raise Refused
        for debt, part in parts:
            entry.change(self.successor(debt, customer=to), part, entry.lower(debt, part))
        return self.book(entry)

    def virman_of_credit(self, customer, to, currency, amount, day):
        """It pays the other's oldest debts, where they were there on its day."""
        credits = [b for b in self.open_of(customer, "340") if b.document.currency == currency]
        entry = self.begin("virman", self.typed_day(day))
        if to == customer or amount > sum(credit.amount for credit in credits):
            raise Refused
        moved = []
        for credit, part in spread(amount, credits):
            moved.append(self.successor(credit, customer=to))
            entry.change(moved[-1], part, entry.lower(credit, part))
        for debt, owed in spread(amount, self.debts(to, currency, None)):
            for credit, part in spread(owed, moved) if debt.last_increase <= day else ():
                entry.pay(credit, debt, part)
        return self.book(entry)

    def merge(self, duplicate, kept):
        if duplicate == kept or {duplicate, kept} & set(self.merged_into):
            raise Refused
        for customer in [duplicate, *self.merged_into]:
            if self.kept(customer) == duplicate:
                self.merged_into[customer] = kept
        for document in self.documents:
            document.customer = self.kept(document.customer)
        self.carry_over(duplicate, self.today)

    def carry_over(self, duplicate, day):
        entry = self.begin("merge", day, typed=False)
        for balance in oldest_first(b for b in self.balances[duplicate] if b.amount):
            successor = self.successor(balance, customer=self.kept(duplicate))
            entry.change(successor, balance.amount, entry.lower(balance, balance.amount))
        if entry.changes:
            self.book(entry)

    def revalue(self, day, rate):
        """Each customer's net dollars at the closing rate, for that day alone."""
        if day >= self.today:
            raise Refused
        self.open_day(day, typed=True)
        dollars, cost = Counter(), 0
        for balance, amount, lira in self.changes_through(day):
            if balance.document.currency == "USD":
                sign = -1 if balance.account == "340" else 1
                dollars[balance.customer] += sign * amount
                cost += sign * lira
        more = sum(nearest(each * rate) for each in dollars.values()) - cost - self.revalued[day]
        self.revalued[day] += more
        self.move(day, EXCHANGE, more, "120", more)
        self.move(day + timedelta(1), "120", more, EXCHANGE, more)

    def uninvoiced_gains(self, customer, sign):
        """By sale: what payments gained on it by the exchange rate, or with -1 what they lost."""
        gains = {
            sale: sum(
                s.credit_lira - s.lira for s in sale.shares.values() if s.credit.document.is_money
            )
            - self.gains_invoiced[sale]
            for sale in self.documents
            if sale.customer == customer and sale.kind in ("invoice", "opening")
        }
        return {sale: gain for sale, gain in gains.items() if gain * sign > 0}

    def invoice_gains(self, customer, sign, vat, day):
        """The difference was booked with the payments, so its invoice adds only the KDV."""
        if not (gains := self.uninvoiced_gains(customer, sign)):
            raise Refused
        account = "391.10" if sign > 0 else "191"
        self.move(self.typed_day(day), account, sign * vat, EXCHANGE, sign * vat)
        self.gains_invoiced.update(gains)

    def net(self, customer, currency, amount, named, day):
        parts = self.whole(customer, currency, amount, named)
        entry = self.begin("netting", self.typed_day(day))
        for debt, part in parts:
            entry.accounts["320"] += entry.lower(debt, part)
            debt.document.later.append(entry)
        return self.book(entry)

    def carry(self, invoice, out_of, into, day):
        debts = self.open_balances(invoice, (out_of,))
        entry = self.begin("doubtful", self.typed_day(day))
        for debt in debts:
            amount = debt.amount
            entry.change(self.successor(debt, into), amount, entry.lower(debt, amount))
        return entry

    def sue(self, invoice, is_provided_for, secured, day):
        entry = self.carry(invoice, "120", "128", day)
        case = self.cases.setdefault(invoice, Case(day, is_provided_for, secured))
        case.moved_on, case.is_provided_for, case.secured = day, is_provided_for, secured
        self.book(entry)

    def restore(self, invoice, day):
        self.book(self.carry(invoice, "128", "120", day))

    def lose(self, invoice, amount, day):
        debts = self.open_balances(invoice, ("128",))
        if amount > sum(debt.amount for debt in debts):
            raise Refused
        entry, case = (
            self.begin("write_off", self.typed_day(day), document=invoice),
            self.cases[invoice],
        )
        lira = sum(entry.lower(*part) for part in spread(amount, debts))
        used = min(lira, case.provision)
        entry.accounts.update({"129": used, "659": lira - used})
        entry.day, entry.amount = max(entry.day, case.provided_on), amount
        invoice.later.append(entry)
        return self.book(entry)

    def book(self, entry):
        """After every entry, provisions are put right and nothing is open on a merged record."""
        super().book(entry)
        self.provide(entry)
        for customer in sorted({b.customer for b in entry.changes if b.amount}):
            if customer in self.merged_into:
                self.carry_over(customer, entry.day)
        return entry

    def provide(self, entry):
        """A provision is what is owed in 128 less the secured part."""
        for invoice in {b.document for b in entry.changes if b.account == "128"}:
            case = self.cases[invoice]
            if entry.accounts["129"]:
                case.provision -= entry.accounts["129"]
                case.provided_on = max(case.provided_on, entry.day)
            owed = sum(balance.lira for balance in invoice.balances if balance.account == "128")
            if more := max(owed - case.secured, 0) * case.is_provided_for - case.provision:
                day = max(entry.day, case.moved_on, case.provided_on)
                provision = self.begin("provision", day, typed=False)
                provision.accounts.update({"654" if more > 0 else "644": more, "129": -more})
                case.provision, case.provided_on = case.provision + more, provision.day
                super().book(provision)
