"""Setting up the card providers."""

import msgspec

from tahsil.cards import accounts
from tahsil.cards import settings as card_settings
from tahsil.cards.sandbox.provider import Sandbox
from tahsil.cards.settings import CardSettings
from tahsil.cards.tables import provider_accounts
from tahsil.companies import settings
from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA
from tahsil.messaging.paying import has_public_address
from tahsil.people.roles import Permission
from tahsil.web import slots
from tahsil.web.forms import Amount
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

PATH = "/settings/cards"
_ADVICE = {
    "iyzico": N_("Ask iyzico to switch on signed notifications (X-IYZ-SIGNATURE-V3) for you."),
    "paytr": N_("Who bears the cost of instalments is set in PayTR's panel, not here."),
    "stripe": N_("Subscribe to checkout.session, refund and charge.dispute events."),
}

slots.settings_section(40, PATH, N_("Card payments"))


@page(PATH, Permission.READ_COMPANY)
def providers(visit: Visit) -> View:
    tx = visit.tx
    stored = {row.provider: row for row in tx.find_all(provider_accounts)}
    real = [kind for kind in accounts.PROVIDERS.values() if kind is not Sandbox]
    return View(
        "cards/settings.html",
        providers=[
            (
                kind,
                stored.get(kind.name),
                accounts.webhook_url(tx.company_id, kind.name),
                _(_ADVICE[kind.name]),
            )
            for kind in real
        ],
        offered={name: accounts.PROVIDERS[name].title for name in accounts.offered_names(tx)},
        is_public=has_public_address(tx),
        in_use=accounts.offered(tx, LIRA),
        choices=settings.load(tx, CardSettings),
        counts=range(2, card_settings.INSTALMENTS_MAX + 1),
    )


class Choices(msgspec.Struct):
    instalments_max: int
    passes_on_cost: bool
    provider: str = ""


@action(PATH, Permission.OWN)
def save_choices(visit: Visit, form: Choices) -> Done:
    card_settings.save(visit.tx, CardSettings(**msgspec.structs.asdict(form)))
    return Done(_("Saved."))


@action(PATH + "/{name:str}/credentials", Permission.OWN)
def save_credentials(visit: Visit, name: str) -> Done:
    names = accounts.kind_of(name).credential_names
    accounts.save(visit.tx, name, {each: str(visit.typed.get(each, [""])[-1]) for each in names})
    return Done(_("Saved."))


class Options(msgspec.Struct):
    is_offered: bool
    amount_max: Amount | None = None


@action(PATH + "/{name:str}/options", Permission.OWN)
def save_options(visit: Visit, name: str, form: Options) -> Done:
    accounts.configure(visit.tx, name, is_offered=form.is_offered, amount_max=form.amount_max)
    return Done(_("Saved."))


@action(PATH + "/{name:str}/test", Permission.OWN)
async def test_connection(visit: Visit, name: str) -> Done:
    provider = (await visit.read(lambda tx: accounts.load(tx, name))).connect(visit.writer)
    await provider.check()
    return Done(_("{provider} accepted the credentials.", provider=provider.title))


@slots.fills("checklist", Permission.OWN, order=60)
def first_step(visit: Visit) -> slots.Step:
    text = _("Connect iyzico, PayTR or Stripe, so that a link can be paid by card.")
    return slots.Step(_("Take card payments"), text, PATH, bool(accounts.offered(visit.tx, LIRA)))
