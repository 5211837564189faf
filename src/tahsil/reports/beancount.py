"""The journal as a beancount ledger, in lira. Its balances are the trial balance's."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache

from tahsil.companies import service as companies
from tahsil.core.days import FIRST_DAY
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, to_major
from tahsil.core.text import fold, tidy
from tahsil.db.transaction import Tx
from tahsil.reports import journal, trial_balance
from tahsil.reports.periods import Period

# Tek Düzen's classes, by the first digits of a code.
_ROOTS = {"[12]": "Assets", "[34]": "Liabilities", "6[0147]": "Income", "[67]": "Expenses"}


def account_name(code: str) -> str:
    root = next((root for digits, root in _ROOTS.items() if re.match(digits, code)), "Equity")
    return f"{root}:{'-'.join(re.findall('[a-z0-9]+', fold(code))).upper() or 'X'}"


@lru_cache(maxsize=4096)
def _quoted(text: str | None) -> str:
    escaped = tidy(text or "").replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"'


class _Accounts:
    """Opens each account on the day of its first use."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self._opened: set[str] = set()

    def open(self, day: date, code: str, title: str) -> str:
        name = self.names[code] = account_name(code)
        if name in self._opened:
            return ""
        self._opened.add(name)
        return f"{day} open {name} {LIRA}\n  code: {_quoted(code)}\n  name: {_quoted(title)}\n\n"

    def posting(self, code: str, lira: int) -> str:
        return f"  {self.names[code].ljust(28)} {str(to_major(lira)).rjust(16)} {LIRA}\n"


def ledger(tx: Tx, period: Period) -> Iterator[str]:
    yield f'option "title" {_quoted(companies.current(tx).name)}\n'
    yield f'option "operating_currency" "{LIRA}"\n\n'
    accounts, find = _Accounts(), trial_balance.account_finder(tx)
    yield from _brought_forward(tx, period, accounts)
    for own in journal.entries_in(tx, period):
        first, opened, postings, payee = own[0], "", "", ""
        for line in own:
            code, title = find(line.role, line.detail)
            if code not in accounts.names:
                opened += accounts.open(first.booked_on, code, title)
            postings += accounts.posting(code, line.lira)
            payee = payee or line.customer_name
            if line.customer_code:
                postings += f"    customer: {_quoted(line.customer_code)}\n"
            if line.currency != LIRA:
                postings += f"    foreign: {to_major(line.amount):f} {line.currency}\n"
        head = f"{first.booked_on} * {_quoted(payee)} {_quoted(journal.description(first))}\n"
        number = f"  number: {_quoted(first.number)}\n" if first.number else ""
        yield f"{opened}{head}{number}{postings}\n"


def _brought_forward(tx: Tx, period: Period, accounts: _Accounts) -> Iterator[str]:
    earlier = trial_balance.accounts(tx, Period(FIRST_DAY, period.eve))
    if balances := [account for account in earlier if account["balance"]]:
        yield from (accounts.open(period.eve, each["code"], each["name"]) for each in balances)
        yield f"{period.eve} * {_quoted(_('Brought forward'))}\n"
        yield from (accounts.posting(each["code"], each["balance"]) for each in balances)
        yield "\n"
