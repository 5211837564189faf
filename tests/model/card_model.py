"""The model's rules for one card sale and the money that goes back. Nothing here is Tahsil's."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from fractions import Fraction

from tests.model.values import Document, Entry, Refused, nearest, standing

STATES = ("pending", "done", "failed")  # news of an earlier one is stale


@dataclass(eq=False)
class Return:
    """A refund or a chargeback. It fails if the refund bounces or the dispute is won."""

    key: str
    kind: str
    amount: int
    fee: int
    state: str = "pending"
    is_fee_booked: bool = False
    surcharge: int = 0
    entries: list = field(default_factory=list)


@dataclass(eq=False)
class Sale:
    provider: str
    customer: int
    currency: str
    named: list | None
    amount: int
    surcharge: int
    fee: int
    opened_on: date
    rate: Fraction = Fraction(1)
    lacks_rate: bool = False  # it was paid at a provisional rate, and the company is asked
    payment: Document = None
    fee_entry: Entry = None
    returns: list = field(default_factory=list)

    def check_out(self, model):
        debts = model.debts(self.customer, self.currency, self.named or [])
        own = (b for debt in self.named or () for b in debt.balances if b.customer == self.customer)
        if self.named and not any(balance.amount for balance in own):
            raise Refused
        if self.currency != "TRY":
            self.rate = self.rate_of_its_day(model) or self.provisional_rate(model, debts)
        return self

    def rate_of_its_day(self, model):
        return model.rates.get((self.currency, self.opened_on))

    def provisional_rate(self, model, debts):
        """The one that the debts stand at, to six places."""
        debts = debts or model.debts(self.customer, self.currency, None)
        if not (amount := sum(debt.amount for debt in debts)):
            raise Refused
        return round(Fraction(sum(debt.lira for debt in debts), amount), 6)

    def give_rate(self, model, rate):
        """The payment and its fee are booked again. Gives the new payment, if there is one."""
        rate, old = rate or self.rate_of_its_day(model), self.payment
        if not (self.lacks_rate and rate):
            raise Refused
        if rate != self.rate:
            held = [*old.balances, *old.shares.values()]
            holders = {model.kept(getattr(h, "credit", h).customer) for h in held if h.amount}
            if old.whole != self.amount or holders != {old.customer}:
                raise Refused
            paid = Counter()
            for share in old.shares.values():
                if share.amount:
                    paid[share.debt.document] += share.amount
            model.reverse(old.entry, None)
            self.rate = rate
            self.record(model, old.number, [*paid], paid)
            if self.fee_entry:
                model.reverse(self.fee_entry, None)
                self.fee_entry = self.leave_transit(model, "653", self.fee)
        self.lacks_rate = False
        return None if self.payment is old else self.payment

    def hear(self, model, key, is_paid, amount, knows_fee):
        """News of the payment, first or repeated. Gives what Tahsil must call it."""
        if not is_paid:
            return "known" if self.payment else "unpaid"
        if amount != self.amount:
            return "conflict"
        is_new = self.payment is None
        if is_new:
            self.lacks_rate = self.currency != "TRY" and not self.rate_of_its_day(model)
            self.rate = self.rate_of_its_day(model) or self.rate
            self.record(model, key, self.named)
        if knows_fee and not self.fee_entry:
            self.fee_entry = self.leave_transit(model, "653", self.fee)
        for each in self.returns if is_new else ():
            self.follow(model, each)
        return "recorded" if is_new else "known"

    def record(self, model, key, named, most=None):
        """On the day of the checkout. A charged card is never refused, whatever it names."""
        customer, lira = model.kept(self.customer), nearest(self.amount * self.rate)
        self.payment = Document("payment", customer, self.currency, self.opened_on, key)
        try:
            model.credit(self.payment, self.amount, lira, "108", named, typed=False, most=most)
        except Refused:
            model.credit(self.payment, self.amount, lira, "108", [], typed=False)
        surcharge = nearest(self.surcharge * self.rate)
        self.payment.entry.accounts.update({"108": surcharge, "349": -surcharge})

    def leave_transit(self, model, account, amount):
        lira = nearest(amount * self.rate)
        return model.move(model.today, "108", lira, account, lira)

    def hear_of_return(self, model, news, state):
        """It may come twice, late, or ahead of the payment. False where a person must look."""
        if news not in self.returns:
            self.returns.append(news)
        news.state = max(news.state, state, key=STATES.index)
        return self.payment is None or self.follow(model, news)

    def follow(self, model, news):
        if news.state == "done" and not news.entries:
            surcharge = self.surcharge - sum(r.surcharge for r in self.returns if r.state == "done")
            if news.amount > self.payment.whole + surcharge:
                return False
            if principal := min(news.amount, self.payment.whole):
                news.entries.append(
                    model.refund(self.payment, principal, model.today, "card", self.rate)
                )
            if news.amount > principal:
                news.surcharge = news.amount - principal
                news.entries.append(self.leave_transit(model, "349", news.surcharge))
        for entry in standing(news.entries) if news.state == "failed" else ():
            model.reverse(entry, model.today)
        if not news.is_fee_booked:
            news.is_fee_booked = True
            self.leave_transit(model, "653", news.fee)
        return True
