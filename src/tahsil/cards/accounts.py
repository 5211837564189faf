"""A company's accounts at the providers. Credentials go in and never come back out."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec

from sqlalchemy import bindparam, select

from tahsil import config
from tahsil.cards.providers.base import PaymentProvider
from tahsil.cards.providers.iyzico import Iyzico
from tahsil.cards.providers.paytr import PayTR
from tahsil.cards.providers.stripe import Stripe
from tahsil.cards.sandbox.provider import Sandbox
from tahsil.cards.settings import CardSettings
from tahsil.cards.tables import provider_accounts
from tahsil.companies import audit, settings
from tahsil.companies import service as companies
from tahsil.companies.secrets import seal, unseal
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import require_positive
from tahsil.db.ids import new_id
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.db.writer import Writer

PROVIDERS: dict[str, type[PaymentProvider]] = {
    kind.name: kind for kind in (Iyzico, PayTR, Stripe, Sandbox)
}
_CREDENTIAL_LENGTH_MAX = 500
_LOCK = Query(
    select(provider_accounts.c.id)
    .where(mine(provider_accounts), provider_accounts.c.provider == bindparam("name"))
    .with_for_update(key_share=True)
)


@dataclass(frozen=True, slots=True)
class Account:
    company_id: int
    provider: str
    live: bool
    revision: int
    credentials: Mapping[str, str] = field(repr=False)

    def connect(self, writer: Writer) -> PaymentProvider:
        if self.provider == Sandbox.name:
            return Sandbox(self.credentials, writer, self.company_id)
        base_url = config.service_url(self.provider, "")
        return PROVIDERS[self.provider](self.credentials, live=self.live, base_url=base_url)


def kind_of(name: str) -> type[PaymentProvider]:
    if name not in PROVIDERS:
        raise NotFound(_("There is no card provider called {name}.", name=name), field="provider")
    return PROVIDERS[name]


def webhook_url(company_id: int, name: str) -> str:
    return f"{config.public_url() or ''}/webhooks/{name}/{company_id}"


def load(tx: Tx, name: str) -> Account:
    title = kind_of(name).title
    if (row := tx.find(provider_accounts, provider=name)) is None:
        raise NotFound(_("{provider} is not set up.", provider=title), field="provider")
    credentials = unseal(tx.company_id, row.sealed_credentials)
    live = not companies.current(tx).is_sandbox
    return Account(tx.company_id, name, live, row.revision, credentials)


def lock(tx: Tx, name: str) -> None:
    """Take it before any checkout, so that a payment and its refund cannot miss each other."""
    tx.all(_LOCK, name=name)


def save(tx: Tx, name: str, credentials: Mapping[str, str]) -> None:
    """Store them, without calling the provider."""
    kind, live = kind_of(name), not companies.current(tx).is_sandbox
    if kind is Sandbox:
        open_sandbox(tx)
        return
    companies.refuse_in_demo(tx)
    if kind is Stripe and find_spec("stripe") is None:
        raise Refusal(_("Stripe needs an extra package: pip install 'tahsil[stripe]'"))
    checked = _checked(kind, credentials)
    if kind(checked, live=live, base_url=None).credentials_are_live() == (not live):
        message = (
            _("These are test credentials, and this company is live.")
            if live
            else _("These are live credentials, and this is a test company.")
        )
        raise Refusal(message, field=kind.credential_names[0])
    values = {
        "sealed_credentials": seal(tx.company_id, checked),
        "revision": new_id(),
        "is_offered": True,
        "saved_at": tx.now,
    }
    first = {"id": new_id(), "provider": name, "amount_max": kind.amount_max}
    if not tx.insert_if_new(provider_accounts, **first, **values):
        tx.update(provider_accounts, {"provider": name}, **values)
    audit.record(tx, N_("Card provider's credentials saved"), provider=kind.title)


def _checked(kind: type[PaymentProvider], credentials: Mapping[str, str]) -> dict[str, str]:
    if extra := set(credentials) - set(kind.credential_names):
        names = ", ".join(kind.credential_names)
        message = _(
            "{provider} takes these credentials: {names}.", provider=kind.title, names=names
        )
        raise Refusal(message, field=min(extra))
    checked = {name: credentials.get(name, "").strip() for name in kind.credential_names}
    for name, value in checked.items():
        is_plain = value.isascii() and value.isprintable() and " " not in value
        if not (is_plain and 0 < len(value) <= _CREDENTIAL_LENGTH_MAX):
            message = _("Paste {name} exactly as the provider's panel shows it.", name=name)
            raise Refusal(message, field=name)
    return checked


def open_sandbox(tx: Tx) -> None:
    """A company in sandbox mode needs no setting up to use it."""
    if not companies.current(tx).is_sandbox:
        raise Refusal(_("A live company cannot use the sandbox provider."), field="provider")
    if not tx.find(provider_accounts, provider=Sandbox.name):
        tx.insert_if_new(
            provider_accounts,
            id=new_id(),
            provider=Sandbox.name,
            sealed_credentials=seal(tx.company_id, {"secret_key": secrets.token_urlsafe(32)}),
            revision=new_id(),
            saved_at=tx.now,
        )


def configure(tx: Tx, name: str, *, is_offered: bool, amount_max: int | None) -> None:
    title = kind_of(name).title
    if amount_max is not None:
        require_positive(amount_max, "amount_max")
    changes = {"is_offered": is_offered, "amount_max": amount_max}
    if not tx.update(provider_accounts, {"provider": name}, **changes):
        raise NotFound(_("{provider} is not set up.", provider=title), field="provider")
    audit.record(tx, N_("Card provider changed"), provider=title, **changes)


def amount_max(tx: Tx, name: str) -> int | None:
    row = tx.find(provider_accounts, provider=name)
    return row.amount_max if row else None


def offered_names(tx: Tx) -> list[str]:
    """The providers that take new payments, the company's first choice first."""
    rows = tx.find_all(provider_accounts, is_offered=True)
    names = [row.provider for row in rows if row.provider != Sandbox.name]
    if companies.current(tx).is_sandbox:
        names.append(Sandbox.name)
    preferred = settings.load(tx, CardSettings).provider
    return sorted(names, key=lambda name: name != preferred)


def offered(tx: Tx, currency: str) -> str | None:
    """The provider that the pay page uses for this currency."""
    return next(
        (name for name in offered_names(tx) if currency in PROVIDERS[name].currencies), None
    )
