"""The trial balance (mizan), under the company's own account codes."""

from collections.abc import Callable
from functools import cache
from typing import Any

from tahsil.companies import settings
from tahsil.companies.tables import bank_accounts
from tahsil.core.days import FIRST_DAY
from tahsil.core.i18n import _
from tahsil.db.transaction import Tx
from tahsil.files.table import Column, Kind, Table
from tahsil.ledger.accounts import AccountCodes, Role
from tahsil.reports.chart import Bar, Chart, Link, Series, to_report
from tahsil.reports.periods import Period
from tahsil.reports.report import Answer, Figure, Overview, Question
from tahsil.reports.turnover import turnover

_ACCOUNTS_CHARTED = 8


def account_finder(tx: Tx) -> Callable[[str, str | None], tuple[str, str]]:
    """Gives the code and name of the account that a line's role and detail belong to."""
    codes = settings.load(tx, AccountCodes)
    banks = {str(bank.id): bank for bank in tx.find_all(bank_accounts) if bank.account_code}

    @cache
    def find(role: str, detail: str | None) -> tuple[str, str]:
        if role == Role.BANK and detail in banks:
            return banks[detail].account_code, banks[detail].name
        code = codes.code(role, detail)
        shares_120 = role == Role.REVALUATION and code == codes.code(Role.RECEIVABLE)
        return code, _(Role.RECEIVABLE.label if shares_120 else Role(role).label)

    return find


def accounts(tx: Tx, period: Period) -> list[dict[str, Any]]:
    """`debit` and `credit` are the period's. `opening` and `balance` are positive for a debit."""
    find, found = account_finder(tx), dict[str, dict[str, Any]]()

    def account(row: Any) -> dict[str, Any]:
        code, name = find(row.role, row.detail)
        empty = {"code": code, "name": name, "opening": 0, "debit": 0, "credit": 0}
        return found.setdefault(code, empty)

    for row in turnover(tx, Period(FIRST_DAY, period.eve)):
        account(row)["opening"] += row.debit - row.credit
    for row in turnover(tx, period):
        account(row)["debit"] += row.debit
        account(row)["credit"] += row.credit
    return [
        each | {"balance": each["opening"] + each["debit"] - each["credit"]}
        for _code, each in sorted(found.items())
        if each["opening"] or each["debit"] or each["credit"]
    ]


def answer(tx: Tx, question: Question) -> Answer:
    period = question.period
    found = accounts(tx, period)
    titles = {"opening": _("Brought forward")} if period.first > FIRST_DAY else {}
    titles |= {"debit": _("Debit"), "credit": _("Credit")}
    columns = [
        Column(_("Account code"), key="code"),
        Column(_("report|Account"), key="name"),
        *(Column(title, Kind.MONEY, total=True, key=key) for key, title in titles.items()),
        Column(_("report|Debit balance"), Kind.MONEY, total=True, key="debit_balance"),
        Column(_("Credit balance"), Kind.MONEY, total=True, key="credit_balance"),
    ]
    rows = [
        (
            *(each[key] for key in ("code", "name", *titles)),
            max(each["balance"], 0),
            max(-each["balance"], 0),
        )
        for each in found
    ]

    def to_journal(code: object) -> Link:
        return to_report("journal", account=code, start=period.first, end=period.last)

    def overview() -> Overview:
        largest = sorted(found, key=lambda each: -abs(each["balance"]))[:_ACCOUNTS_CHARTED]
        bars = [
            Bar(
                f"{each['code']} {each['name']}",
                [abs(each["balance"])],
                "",
                to_journal(each["code"]),
            )
            for each in largest
        ]
        figures = [
            Figure("debit", _("Debit"), sum(each["debit"] for each in found)),
            Figure("credit", _("Credit"), sum(each["credit"] for each in found)),
        ]
        series = [Series(_("Balance"))]
        return Overview(figures, Chart(_("The largest balances"), series, bars, ranked=True))

    return Answer(
        Table("", columns, rows),
        overview,
        lambda row: {"name": to_journal(row[0])},
        lambda: {"accounts": found},
    )
