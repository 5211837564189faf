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
    return '"{}"'.format(tidy(text or "").replace("\\", "\\\\").replace('"', '\\"'))


class _Accounts:
    """Opens each account on the day of its first use."""

    def __init__(self) -> None:
        self.names: dict[str, str] = {}
        self._opened: set[str] = set()

    def open(self, day: date, code: str, title: str) -> str:
        if code in self.names:
            return ""
        name = self.names[code] = account_name(code)
        if name in self._opened:
            return ""
        self._opened.add(name)
        return f"{day} open {name} {LIRA}\n  code: {_quoted(code)}\n  name: {_quoted(title)}\n\n"

    def posting(self, code: str, lira: int) -> str:
        return f"  {self.names[code]:<28} {to_major(lira):>16f} {LIRA}\n"


def ledger(tx: Tx, period: Period) -> Iterator[str]:
    yield f'option "title" {_quoted(companies.current(tx).name)}\n'
    yield f'option "operating_currency" "{LIRA}"\n\n'
    accounts, find = _Accounts(), trial_balance.account_finder(tx)
    yield from _brought_forward(tx, period, accounts)
    for own in journal.entries_in(tx, period):
        first, used = own[0], [find(line.role, line.detail) for line in own]
        text = "".join(accounts.open(first.booked_on, *account) for account in used)
        payee = next((line.customer_name for line in own if line.customer_name), "")
        text += f"{first.booked_on} * {_quoted(payee)} {_quoted(journal.description(first))}\n"
        if first.number:
            text += f"  number: {_quoted(first.number)}\n"
        for line, (code, _title) in zip(own, used, strict=True):
            text += accounts.posting(code, line.lira)
            if line.customer_code:
                text += f"    customer: {_quoted(line.customer_code)}\n"
            if line.currency != LIRA:
                text += f"    foreign: {to_major(line.amount):f} {line.currency}\n"
        yield text + "\n"


def _brought_forward(tx: Tx, period: Period, accounts: _Accounts) -> Iterator[str]:
    earlier = trial_balance.accounts(tx, Period(FIRST_DAY, period.eve))
    if balances := [account for account in earlier if account["balance"]]:
        yield from (accounts.open(period.eve, each["code"], each["name"]) for each in balances)
        yield f"{period.eve} * {_quoted(_('Brought forward'))}\n"
        yield from (accounts.posting(each["code"], each["balance"]) for each in balances)
        yield "\n"
