"""What the books should hold, written from the rules alone. It imports nothing from Tahsil.

Each operation either raises `Refused`, having changed nothing, or records what it did to every
debt and credit, and on which day.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from datetime import timedelta

from tests.model import legal_model
from tests.model.values import (
    EXCHANGE,
    MONEY_ACCOUNTS,
    Balance,
    Entry,
    Refused,
    divide,
    nearest,
    oldest_first,
    spread,
    standing,
)

TOLERANCE = 100
BAND_ENDS = (0, 30, 60, 90)  # days late


class Model:
    def __init__(self, today):
        self.today = today
        self.locked_through = None
        self.documents = []
        self.balances = defaultdict(list)  # by customer
        self.merged_into = {}
        self.entries = []
        self.rates = {}  # by currency and day

    def kept(self, customer):
        return self.merged_into.get(customer, customer)

    def open_day(self, day, typed):
        if self.locked_through is None or day > self.locked_through:
            return day
        if typed:
            raise Refused
        return self.locked_through + timedelta(1)

    def begin(self, kind, day, typed=True, document=None):
        return Entry(kind, day, self.open_day(day, typed), document)

    def book(self, entry):
        for balance, (amount, lira) in entry.changes.items():
            if amount < 0 or lira < 0:
                entry.day = max(entry.day, balance.last_increase)
        for balance, (amount, lira) in entry.changes.items():
            balance.history.append((entry.day, amount, lira))
            entry.accounts[balance.account] += -lira if balance.account == "340" else lira
            if amount > 0 or lira > 0:
                balance.last_increase = max(balance.last_increase, entry.day)
        for share, _amount in entry.shares:
            share.last_day = max(share.last_day, entry.day)
        entry.accounts[EXCHANGE] -= sum(entry.accounts.values())
        self.entries.append(entry)
        return entry

    def start_document(self, document, typed, day=None):
        document.entry = self.begin(document.kind, day or document.day, typed, document)
        self.documents.append(document)
        return document.entry

    def new_balance(self, document, account, due, customer=None):
        made = Balance(document, customer or document.customer, account, due)
        document.balances.append(made)
        self.balances[made.customer].append(made)
        return made

    def successor(self, balance, account=None, due=None, customer=None):
        account, due = account or balance.account, due or balance.due
        return self.new_balance(balance.document, account, due, customer or balance.customer)

    def open_of(self, customer, account):
        return oldest_first(b for b in self.balances[customer] if b.amount and b.account == account)

    def debts(self, customer, currency, named):
        if named is None:
            return [b for b in self.open_of(customer, "120") if b.document.currency == currency]
        for invoice in named:
            is_theirs = any(balance.customer == customer for balance in invoice.balances)
            if invoice.currency != currency or (invoice.open and not is_theirs):
                raise Refused
        found = (balance for invoice in named for balance in oldest_first(invoice.balances))
        return [balance for balance in found if balance.customer == customer]

    def invoice(self, document, instalments, rate, vat, typed, account="600", booked_on=None):
        """Or a debit note or an opening balance, which is booked on its sheet's day."""
        entry = self.start_document(document, typed, booked_on)
        payable = sum(amount for _due, amount in instalments)
        lira, vat = nearest(payable * rate), nearest(vat * rate)
        entry.accounts.update({account: vat - lira, "391.10": -vat})
        document.totals, document.rate, document.is_imported = (payable, lira, vat), rate, not typed
        instalments = sorted(instalments)
        costs = divide(lira, [amount for _due, amount in instalments])
        for (due, amount), cost in zip(instalments, costs, strict=True):
            entry.change(self.new_balance(document, "120", due), amount, cost)
        self.book(entry)

    def credit(self, document, amount, lira, account, named, typed, most=None):
        """A payment or a credit note. `named` is None for the oldest due first."""
        if typed and document.is_money and document.day > self.today:
            raise Refused
        parts = spread(amount, self.debts(document.customer, document.currency, named), most)
        entry = self.start_document(document, typed)
        credit = self.new_balance(document, "340", document.day)
        entry.change(credit, amount, lira)
        entry.accounts[account] += lira
        later = [part for part in parts if part[0].last_increase > entry.day]
        for debt, part in parts:
            if debt.last_increase <= entry.day:
                entry.pay(credit, debt, part)
        self.book(entry)
        self.apply(credit, later, entry.day)

    def apply(self, credit, parts, day, typed=True):
        entries = []
        for own_day in sorted({max(day, debt.last_increase) for debt, _part in parts}):
            entry = self.begin("application", day, typed)
            for debt, part in parts:
                if max(day, debt.last_increase) == own_day:
                    entry.pay(credit, debt, part)
            entries.append(self.book(entry))
        return entries

    def apply_credit(self, customer, day, by_itself=False):
        entries = []
        for credit in self.open_of(customer, "340"):
            if not (by_itself and credit.document.kind == "advance"):
                debts = self.debts(customer, credit.document.currency, None)
                entries += self.apply(credit, spread(credit.amount, debts), day, not by_itself)
        return entries

    def take_back(self, entry, source, amount):
        """Unused credit first, then what it paid, newest first. Gives the lira released."""
        if amount > source.whole:
            raise Refused
        for share in reversed(source.shares.values()):
            if part := min(max(amount - source.open, 0), share.amount):
                entry.unpay(share, part)
        source.later.append(entry)
        return sum(entry.lower(*part) for part in spread(amount, source.balances))

    def refund(self, source, amount, day, method, rate):
        if day > self.today or (not source.is_money and amount > source.open):
            raise Refused
        entry = self.begin("refund", day, document=source)
        cost = self.take_back(entry, source, amount)
        entry.accounts[MONEY_ACCOUNTS[method]] -= cost if rate is None else nearest(amount * rate)
        return self.book(entry)

    def holder(self, source):
        """The payer, unless a virman gave all of the money away."""
        in_use = {share.credit for share in source.shares.values() if share.amount}
        held = (credit for credit in source.balances if credit.amount or credit in in_use)
        return self.kept(next(held, source.balances[0]).customer)

    def reallocate(self, source, named, day):
        holder, paid = self.holder(source), Counter()
        credits = [credit for credit in source.balances if self.kept(credit.customer) == holder]
        shares = [s for s in reversed(source.shares.values()) if s.amount and s.credit in credits]
        for share in shares:
            paid[share.debt] += share.amount
        debts = oldest_first({*self.debts(holder, source.currency, named), *paid})
        if named is not None:
            debts = [debt for invoice in named for debt in debts if debt.document is invoice]
        money, more = sum(credit.amount for credit in credits) + paid.total(), Counter()
        for debt in debts:
            more[debt] = min(money, debt.amount + paid[debt])
            money -= more[debt]
        more.subtract(paid)
        if not any(more.values()):
            return None
        entry = self.begin("reallocation", day)
        for share in shares:
            if (less := min(share.amount, -more[share.debt])) > 0:
                entry.unpay(share, less)
                more[share.debt] += less
        if any(credit.amount and credit.customer != holder for credit in credits):
            self.book(entry)  # what is freed on a merged record moves to the kept one first
            if not +more:
                return entry
            entry = self.begin("reallocation", day)
        credits = [credit for credit in source.balances if credit.customer == holder]
        for debt, amount in (+more).items():
            for credit, part in spread(amount, credits):
                entry.pay(credit, debt, part)
        return self.book(entry)

    def open_balances(self, document, accounts=("120",)):
        found = [b for b in document.balances if b.amount and b.account in accounts]
        if not found:
            raise Refused
        return oldest_first(found)

    def write_off(self, invoice, amount, day):
        debts = self.open_balances(invoice)
        if amount > sum(debt.amount for debt in debts):
            raise Refused
        entry = self.begin("write_off", day, document=invoice)
        entry.accounts["659"] += sum(entry.lower(*part) for part in spread(amount, debts))
        entry.amount = amount
        invoice.later.append(entry)
        return self.book(entry)

    def recover(self, write_off, amount, lira, day):
        left = write_off.amount - sum(each.amount for each in standing(write_off.later))
        if write_off.is_reversed or amount > left or day > self.today:
            raise Refused
        entry = self.begin("recovery", day)
        entry.day, entry.amount = max(entry.day, write_off.day), amount
        entry.accounts.update(
            {"102": lira, "671" if day.year > write_off.day.year else "649": -lira}
        )
        write_off.later.append(entry)
        return self.book(entry)

    def round_off(self, document, day):
        balances = self.open_balances(document, ("120", "340"))
        if sum(balance.lira for balance in balances) > TOLERANCE:
            raise Refused
        entry = self.begin("rounding", day, document=document)
        lira = sum(entry.lower(balance, balance.amount) for balance in balances)
        entry.accounts.update({"649": -lira} if balances[0].account == "340" else {"659": lira})
        document.later.append(entry)
        return self.book(entry)

    def change_due_date(self, invoice, due, day):
        debts = [debt for debt in self.open_balances(invoice) if debt.due != due]
        if not debts or due < invoice.day:
            raise Refused
        entry = self.begin("due_date", day)
        for customer in dict.fromkeys(debt.customer for debt in debts):
            own = [debt for debt in debts if debt.customer == customer]
            amount = sum(debt.amount for debt in own)
            lira = sum(entry.lower(debt, debt.amount) for debt in own)
            entry.change(self.successor(own[0], due=due), amount, lira)
        return self.book(entry)

    def reverse(self, original, day):
        """Without a day, as near the original as is allowed."""
        document = original.document
        is_document = document is not None and document.entry is original
        followers = standing(document.later) if is_document else []
        blocked = [
            e for e in followers if e.kind not in ("write_off", "rounding") or standing(e.later)
        ]
        if is_document and self.is_in_court(document, followers):
            raise Refused
        if original.is_reversed or standing(original.later) or blocked:
            raise Refused
        if not is_document and not self.can_mirror(original):
            raise Refused
        entry = self.begin("reversal", day or original.wanted_day, typed=day is not None)
        if is_document:
            legal_model.unlink(self, document, day)
        entry.day = max(entry.day, original.day, *(self.reverse(e, day).day for e in followers))
        original.is_reversed = True
        for account, lira in original.accounts.items():
            if account not in ("120", "128", "340", EXCHANGE):
                entry.accounts[account] -= lira
        if is_document:
            self.close(entry, document)
        else:
            self.mirror(entry, original)
        return self.book(entry)

    def can_mirror(self, original):
        """Not once later entries have used what it opened or paid, nor if nothing would change."""
        room = Counter({balance: balance.amount for balance in original.changes})
        for share, amount in original.shares:
            if amount > share.amount:
                return False
            room.update({share.credit: max(amount, 0), share.debt: max(amount, 0)})
        if any(amount > room[balance] for balance, amount, _lira in original.own_changes):
            return False
        if original.kind == "reallocation":
            return any(
                amount > 0 or (share.credit.amount and share.debt.amount)
                for share, amount in original.shares
            )
        return True

    def mirror(self, entry, original):
        """What it had reopened is paid again, unless other money has paid it meanwhile."""
        for share, amount in original.shares:
            if amount > 0:
                entry.unpay(share, amount)
        for balance, amount, lira in original.own_changes:
            if amount > 0:
                entry.lower(balance, amount)
            else:
                entry.change(balance, -amount, -lira)
        for share, amount in original.shares:
            if (again := min(-amount, share.debt.amount, share.credit.amount)) > 0:
                entry.pay(share.credit, share.debt, again)

    def cancel(self, document, day):
        if standing(note.entry for note in document.notes):
            raise Refused
        return self.reverse(document.entry, day)

    def is_in_court(self, document, followers):
        """Whether some of it would stand in 128 with its payments and write-offs taken back."""
        doubtful = [balance for balance in document.balances if balance.account == "128"]
        return (
            any(balance.amount for balance in doubtful)
            or any(share.amount and share.debt in doubtful for share in document.shares.values())
            or any(balance in entry.changes for entry in followers for balance in doubtful)
        )

    def close(self, entry, document):
        for share in document.shares.values():
            if share.amount:
                entry.unpay(share, share.amount)
        for balance in document.balances:
            entry.day = max(entry.day, balance.last_increase)
            entry.change(balance, -balance.amount, -balance.lira)

    def lock(self, through):
        if through >= self.today or (self.locked_through and through <= self.locked_through):
            raise Refused
        self.locked_through = through

    def unlock(self, back_to):
        if self.locked_through is None or back_to >= self.locked_through:
            raise Refused
        self.locked_through = back_to

    def accounts(self, as_of):
        totals = defaultdict(int)
        for entry in self.entries:
            if entry.day <= as_of:
                for account, lira in entry.accounts.items():
                    totals[account] += lira
        return {account: lira for account, lira in totals.items() if lira}

    def changes_through(self, day):
        """(balance, change, change in lira) for everything booked by the end of `day`."""
        for balances in self.balances.values():
            for balance in balances:
                for booked_on, amount, lira in balance.history:
                    if booked_on <= day:
                        yield balance, amount, lira

    def aging(self, as_of):
        """Lira by (customer, band), where a band is 0 to 4, "340" or "128"."""
        totals = defaultdict(int)
        for balance, _amount, lira in self.changes_through(as_of):
            band = bisect_left(BAND_ENDS, (as_of - balance.due).days)
            totals[balance.customer, band if balance.account == "120" else balance.account] += lira
        return {key: lira for key, lira in totals.items() if lira}
