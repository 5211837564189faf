"""The words of a reminder. A template is text with `{named}` fields, and nothing in it is run."""

import re
from collections.abc import Mapping
from difflib import get_close_matches

import msgspec

from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _, speaking
from tahsil.core.lengths import at_most
from tahsil.core.text import compact

# Each field has a Turkish name too, and either works in any template.
FIELDS = {
    "customer": ("müşteri", N_("The customer's name")),
    "company": ("firma", N_("Your company's name")),
    "amount": ("tutar", N_("The amount asked for, net of credit")),
    "invoices": ("faturalar", N_("One line for each invoice, with its due date and amount")),
    "numbers": ("fatura_no", N_("The invoice numbers, on one line")),
    "due_date": ("vade", N_("The earliest due date")),
    "days_late": ("gecikme", N_("How many days the oldest invoice is late")),
    "pay_link": ("ödeme_linki", N_("The link to the pay page")),
    "bank_details": ("banka_bilgileri", N_("Your bank accounts, and the reference to quote")),
    "iban": ("iban", N_("The IBAN of your first bank account")),
    "reference": ("referans", N_("The reference to quote on a transfer")),
    "stop_link": ("durdurma_linki", N_("The link at which a contact opts out")),
    "phone": ("telefon", N_("Your company's phone number")),
}
_BY_NAME = {compact(name): key for key, (other, _help) in FIELDS.items() for name in (key, other)}
_FIELD = re.compile(r"\{([^{}]*)\}")
_BLANK_LINES = re.compile(r"\n{3,}")
_LENGTHS_MAX = {"subject": 200, "body": 5000, "sms": 600}


class Template(msgspec.Struct, frozen=True):
    subject: str
    body: str
    sms: str


def check(template: Template) -> None:
    for part, length_max in _LENGTHS_MAX.items():
        text: str = getattr(template, part)
        if not text.strip():
            raise Refusal(_("A message cannot be empty."), field=part)
        at_most(length_max, text, part)
        for name in _FIELD.findall(text):
            if compact(name) not in _BY_NAME:
                raise Refusal(_unknown_field(name), field=part)
        if {"{", "}"} & set(_FIELD.sub("", text)):
            message = _("A curly bracket has no partner. Write a field as {x}.", x="{tutar}")
            raise Refusal(message, field=part)


def _unknown_field(name: str) -> str:
    message = _("There is no field named {name}.", name="{" + name + "}")
    known = [spelling for key, (other, _help) in FIELDS.items() for spelling in (key, other)]
    for close in get_close_matches(name, known, 1):
        message += " " + _("Did you mean {name}?", name="{" + close + "}")
    return message


def fill(text: str, values: Mapping[str, str]) -> str:
    """A line that needs a field with no value is left out, so no message ends in "Pay here:"."""

    def value(name: str) -> str:
        return values[_BY_NAME[compact(name)]]

    lines = [
        _FIELD.sub(lambda field: value(field[1]), line).rstrip()
        for line in text.splitlines()
        if all(map(value, _FIELD.findall(line)))
    ]
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()


def fill_subject(text: str, values: Mapping[str, str]) -> str:
    return _FIELD.sub(lambda field: values[_BY_NAME[compact(field[1])]], text).strip()


_SUBJECTS = (
    N_("{company}: upcoming payment"),
    N_("{company}: your payment is due"),
    N_("{company}: overdue payment"),
    N_("{company}: please contact us about your overdue balance"),
)
_OPENINGS = (
    N_("This is a friendly reminder of the payment dates on your account:"),
    N_("The following has now fallen due on your account:"),
    N_("Our records show that a payment on your account is past its due date:"),
    N_(
        "Your account is still overdue. Please pay as soon as you can, or let us know the date on "
        "which you will. The open invoices are:"
    ),
)
_SMS_OPENINGS = (
    N_("Dear customer, a reminder of your payment of {amount}. Due date: {due_date}."),
    N_("Dear customer, your payment has fallen due. Amount to pay: {amount}."),
    N_("Dear customer, your account is overdue. Amount to pay: {amount}."),
    N_("Dear customer, {amount} is still unpaid. Please pay or call us."),
)
_ESCALATED_FROM = 14


def standard(offset: int, language: str) -> Template:
    """Tahsil's own wording for a step. It promotes nothing, so it needs no İYS consent."""
    tone = 0 if offset < 0 else 1 if offset == 0 else 2 if offset < _ESCALATED_FROM else 3
    with speaking(language):
        body = (
            _("Dear {customer},"),
            _(_OPENINGS[tone]),
            "{invoices}",
            _("Amount to pay: {amount}"),
            _("To see the details and pay online: {pay_link}"),
            _("For a bank transfer: {bank_details}"),
            _("If you have already paid, thank you, and please disregard this message."),
            _("Kind regards,\n{company}\n{phone}"),
            _("If this reached you by mistake, or you want no more of these: {stop_link}"),
        )
        transfer = _("IBAN: {iban}, quoting {reference}")
        sms = (_(_SMS_OPENINGS[tone]), _("Pay: {pay_link}"), transfer, "{company}")
        parts = _(_SUBJECTS[tone]), "\n\n".join(body), "\n".join(sms)
    if language == "tr":
        return Template(*(_FIELD.sub(_turkish_name, part) for part in parts))
    return Template(*parts)


def is_standard(template: Template, language: str) -> bool:
    return any(template == standard(offset, language) for offset in (-1, 0, 1, _ESCALATED_FROM))


def _turkish_name(field: re.Match[str]) -> str:
    return f"{{{FIELDS[field[1]][0]}}}"
