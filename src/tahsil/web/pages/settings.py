"""The company's details, its bank accounts and its account codes."""

import msgspec

from tahsil.companies import bank_accounts, settings
from tahsil.companies import service as companies
from tahsil.core.i18n import N_, _
from tahsil.core.spelling import CURRENCIES, parse_currency
from tahsil.ledger.accounts import AccountCodes, Role
from tahsil.people.roles import Permission
from tahsil.web import slots
from tahsil.web.forms import Amount
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

slots.section(90, "/settings", N_("Settings"), "settings")
slots.settings_section(10, "/settings/company", N_("settings|Company"))
slots.settings_section(20, "/settings/bank-accounts", N_("Bank accounts"))
slots.settings_section(70, "/settings/account-codes", N_("Account codes"))
_VAT_RATES = ("1", "10", "20")


class Details(msgspec.Struct):
    name: str
    tax_id: str
    term_days: int
    applies_credit: bool
    rounding_tolerance: Amount = 0
    tax_office: str = ""
    address: str = ""
    district: str = ""
    city: str = ""
    email: str = ""
    phone: str = ""


class BankAccount(msgspec.Struct):
    name: str
    is_shown_to_payers: bool
    account_code: str = ""


class NewBankAccount(BankAccount, kw_only=True):
    number: str
    currency: str


@page("/settings", Permission.READ)
def first_section(visit: Visit) -> Done:
    return Done(url=slots.entries(visit, slots.SETTINGS)[0].path)


@page("/settings/company", Permission.READ_COMPANY)
def company(visit: Visit) -> View:
    doubt = companies.doubt_about(companies.current(visit.tx).tax_id)
    return View("settings/company.html", doubt=doubt)


@action("/settings/company", Permission.OWN)
def save_company(visit: Visit, form: Details) -> Done:
    companies.update(visit.tx, **msgspec.structs.asdict(form))
    return Done(_("Saved."))


@page("/settings/bank-accounts", Permission.READ_COMPANY)
def accounts(visit: Visit) -> View:
    return View(
        "settings/bank_accounts.html",
        accounts=bank_accounts.every(visit.tx),
        currencies=sorted(CURRENCIES),
        format_iban=bank_accounts.format_iban,
    )


# Only the owner: whoever changes the IBAN that payers see decides where the money goes.
@action("/settings/bank-accounts", Permission.OWN)
def add_account(visit: Visit, form: NewBankAccount) -> Done:
    form.currency = parse_currency(form.currency)
    bank_accounts.add(visit.tx, **msgspec.structs.asdict(form))
    return Done(_("Saved."))


@action("/settings/bank-accounts/{id:int}", Permission.OWN)
def change_account(visit: Visit, id: int, form: BankAccount) -> Done:
    bank_accounts.update(visit.tx, id, **msgspec.structs.asdict(form))
    return Done(_("Saved."))


def _code_labels() -> dict[str, str]:
    labels = {}
    for role in Role:
        labels[role.value] = _(role.label)
        for rate in _VAT_RATES if role is Role.VAT else ():
            labels[f"{role.value}.{rate}"] = f"{_(role.label)} {_('{number}%', number=rate)}"
    return labels


@page("/settings/account-codes", Permission.READ_COMPANY)
def account_codes(visit: Visit) -> View:
    codes = settings.load(visit.tx, AccountCodes)
    rows = [
        (key, label, codes.codes.get(key, ""), codes.code(*key.split(".")))
        for key, label in _code_labels().items()
    ]
    return View("settings/account_codes.html", rows=rows)


@action("/settings/account-codes", Permission.LOCK)
def save_account_codes(visit: Visit) -> Done:
    typed = {key: str(visit.typed.get(key, [""])[-1]).strip().upper() for key in _code_labels()}
    settings.save(visit.tx, AccountCodes(codes=typed).checked())
    return Done(_("Saved."))


@slots.fills("checklist", Permission.OWN, order=10)
def first_steps(visit: Visit) -> list[slots.Step]:
    own = companies.current(visit.tx)
    return [
        slots.Step(
            _("Complete the company's details"),
            _("The address and tax office are printed on invoices and statements."),
            "/settings/company",
            bool(own.address and own.tax_office),
        ),
        slots.Step(
            _("Add your IBAN"),
            _("Customers see it in reminders and on the pay page."),
            "/settings/bank-accounts",
            any(account.is_shown_to_payers for account in bank_accounts.every(visit.tx)),
        ),
    ]
