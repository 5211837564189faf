"""A company's accounts with the three channels, and whom each can reach at a customer."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

import msgspec

from tahsil.companies import audit, secrets
from tahsil.companies import service as companies
from tahsil.core.errors import Refusal, Unavailable
from tahsil.core.i18n import N_, _
from tahsil.customers.contacts import is_valid_email
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.jobs.handlers import Postpone
from tahsil.messaging import hooks
from tahsil.messaging.channels.netgsm import SmsAccount
from tahsil.messaging.channels.outcomes import AccountRefused, NotSent, Unreachable
from tahsil.messaging.channels.smtp import MailAccount
from tahsil.messaging.channels.whatsapp import WhatsAppAccount
from tahsil.messaging.tables import channel_accounts

EMAIL, SMS, WHATSAPP = "email", "sms", "whatsapp"
LABELS = {EMAIL: N_("E-mail"), SMS: N_("channel|SMS"), WHATSAPP: N_("channel|WhatsApp")}
KINDS: dict[str, Any] = {EMAIL: MailAccount, SMS: SmsAccount, WHATSAPP: WhatsAppAccount}
SECRET_FIELDS = ("password", "access_token", "app_secret")
# A server that is down would otherwise cost every waiting message its full timeout.
REST = timedelta(minutes=2)
_FIELD_LENGTH_MAX = 1000

Account = MailAccount | SmsAccount | WhatsAppAccount


def stored(tx: Tx) -> dict[str, Row]:
    return {row.channel: row for row in tx.find_all(channel_accounts)}


def load(tx: Tx, channel: str) -> Any:
    """The channel's account, or None if it is not set up."""
    row = tx.find(channel_accounts, channel=channel)
    return row and msgspec.convert(
        secrets.unseal(tx.company_id, row.sealed_account), KINDS[channel]
    )


def load_to_edit(tx: Tx, channel: str) -> Any:
    """None also for an account sealed under a lost secret key, so that it can be entered again."""
    try:
        return load(tx, channel)
    except Unavailable:
        return None


def set_up(tx: Tx) -> set[str]:
    """A sandbox company has every channel, and they all lead to its inbox."""
    return set(KINDS if companies.current(tx).is_sandbox else stored(tx))


def faults(tx: Tx) -> dict[str, str]:
    if companies.current(tx).is_sandbox:
        return {}
    return {channel: row.fault for channel, row in stored(tx).items() if row.fault}


def save(tx: Tx, channel: str, account: Account) -> None:
    """An empty secret keeps the stored one, unless that would hand it to another mail server."""
    companies.refuse_in_demo(tx)
    values, before = msgspec.structs.asdict(account), load_to_edit(tx, channel)
    is_same_server = getattr(before, "host", None) == values.get("host")
    for field in msgspec.structs.fields(account):
        name, value = field.name, values[field.name]
        if name in SECRET_FIELDS and not value and before and is_same_server:
            value = values[name] = getattr(before, name)
        if field.required and not value:
            raise Refusal(_("Fill this in."), field=name)
        if isinstance(value, str) and (len(value) > _FIELD_LENGTH_MAX or not value.isprintable()):
            raise Refusal(_("This does not look right. Copy it again."), field=name)
    _check(type(account)(**values))
    sealed = secrets.seal(tx.company_id, values)
    tx.put(channel_accounts, channel=channel, sealed_account=sealed, fault="", resting_until=None)
    audit.record(tx, N_("Channel set up"), channel=channel)
    hooks.after_change(tx)


def _check(account: Account) -> None:
    if isinstance(account, WhatsAppAccount) and not account.access_token.isascii():
        raise Refusal(_("This does not look right. Copy it again."), field="access_token")
    if not isinstance(account, MailAccount):
        return
    if not 0 < account.port < 2**16:
        raise Refusal(_("A port is a number from 1 to 65535, usually 587 or 465."), field="port")
    if account.username and not account.password:
        raise Refusal(_("Fill this in."), field="password")
    for field, address in (("sender", account.sender), ("reply_to", account.reply_to)):
        if address and not is_valid_email(address):
            raise Refusal(_("{address} is not an e-mail address.", address=address), field=field)


def remove(tx: Tx, channel: str) -> None:
    if tx.delete(channel_accounts, channel=channel):
        audit.record(tx, N_("Channel removed"), channel=channel)


def require_rested(tx: Tx, channel: str) -> None:
    """Put the calling job off if the service was unreachable a moment ago."""
    row = tx.find(channel_accounts, channel=channel)
    if row and row.resting_until and row.resting_until > tx.now:
        raise Postpone(row.resting_until)


def note_outcome(tx: Tx, channel: str, failure: NotSent | None) -> None:
    if failure is None:
        tx.update(channel_accounts, {"channel": channel}, fault="", resting_until=None)
        hooks.after_change(tx)
    elif isinstance(failure, AccountRefused):
        tx.update(channel_accounts, {"channel": channel}, fault=str(failure))
    elif isinstance(failure, Unreachable):
        tx.update(channel_accounts, {"channel": channel}, resting_until=tx.now + REST)


def is_mobile(phone: str | None) -> bool:
    """Turkish mobile numbers begin with 5. Abroad there is no telling."""
    if not (phone and phone.startswith("+") and phone[1:].isdecimal()):
        return False
    return phone.startswith("+905") or not phone.startswith("+90")


def recipients(contacts: Iterable[Row], channel: str) -> list[str]:
    """One e-mail goes to everyone who takes it; an SMS or WhatsApp message to the first."""
    willing = [contact for contact in contacts if getattr(contact, f"gets_{channel}")]
    if channel == EMAIL:
        return list(dict.fromkeys(c.email for c in willing if c.email and is_valid_email(c.email)))
    return [contact.phone for contact in willing if is_mobile(contact.phone)][:1]
