"""The pay page, and where the payer comes back to. All of it is public."""

from contextlib import suppress
from typing import Any

import msgspec
from litestar import Response

from tahsil import config
from tahsil.cards import accounts, checkouts, dues, links, paying, polling, receipts, standing
from tahsil.cards.providers.base import ProviderRefused, ProviderUnreachable
from tahsil.companies import bank_accounts
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.db.transaction import Tx
from tahsil.invoices import events
from tahsil.invoices import service as invoices
from tahsil.people.roles import Permission
from tahsil.serving.downloads import download
from tahsil.web.forms import Amount
from tahsil.web.routing import action, page, preview
from tahsil.web.visit import Done, View, Visit

PUBLIC = Permission.PUBLIC
_DEBTS_SHOWN = 100


def link_company(token: str, **_others: object) -> int:
    return links.company_of(token)


def checkout_company(token: str) -> int:
    return checkouts.named_by(token)[0]


class Choice(msgspec.Struct):
    currency: str = LIRA
    part: paying.Part = "all"
    invoices: list[int] = []
    amount: Amount | None = None
    email: str = ""


@page("/pay/{token:str}", PUBLIC, company=link_company)
def pay_page(visit: Visit, token: str) -> View:
    tx = visit.tx
    link = links.resolve(tx, token)
    every = sorted(dues.of_link(tx, link), key=lambda each: not each.payable)
    wanted = [each for each in every if each.currency == visit.query.get("currency")]
    shown = next(iter(wanted or every), None)
    currency = shown.currency if shown else LIRA
    debts = shown.debts[:_DEBTS_SHOWN] if shown else []
    seen = [link.invoice.id] if link.invoice else [debt.invoice_id for debt in debts]
    if "preview" not in visit.query:  # the company's own look is no visit by the customer
        visit.afterwards(lambda tx: events.record(tx, seen, events.VIEWED))
    if terms := paying.terms(tx, currency):
        # The form's answer is a redirect to the provider, whose pages are on hosts of their own.
        visit.allow("form-action", f"https: {config.service_url(terms.provider, '')}".strip())
    amount = paying.first_amount(terms, shown.payable) if terms and shown else 0
    offers = paying.known_offers(tx.company_id, tx.now, terms, amount) if terms and amount else []
    banks = bank_accounts.shown_to_payers(tx, currency)
    return View(
        "cards/pay.html",
        link=link,
        dues=shown,
        currencies=[(each.currency, each.currency) for each in every],
        shown_max=_DEBTS_SHOWN,
        terms=terms,
        provider=accounts.PROVIDERS[terms.provider] if terms else None,
        amount=amount,
        currency=currency,
        offers=offers,
        needs_email=terms and paying.needs_email(tx, link, terms),
        held=paying.under_review(tx, link.customer.id, currency),
        banks=[(bank.name, bank.number, bank_accounts.format_iban(bank.number)) for bank in banks],
        paid=[
            (payment, checkouts.return_path(tx.company_id, payment.id))
            for payment in paying.paid_through(tx, link)
        ],
    )


def _chosen(tx: Tx, token: str, form: Choice) -> paying.Chosen:
    link = links.resolve(tx, token)
    return paying.choose(tx, link, form.currency, form.part, set(form.invoices), form.amount)


@preview("/pay/{token:str}/instalments", PUBLIC, company=link_company)
async def instalments(visit: Visit, token: str, form: Choice) -> View:
    if form.part == "amount" and form.amount is None:
        return View("cards/instalments.html", amount=None)
    chosen = await visit.read(lambda tx: _chosen(tx, token, form))
    offers = await paying.instalment_table(
        visit.writer, visit.company_id, chosen.terms, chosen.amount, form.currency
    )
    return View(
        "cards/instalments.html", amount=chosen.amount, currency=form.currency, offers=offers
    )


@page("/pay/{token:str}/prices", PUBLIC, company=link_company)
async def prices(visit: Visit, token: str) -> Done:
    """The pay page never waits for a provider, so a browser without scripts asks here."""
    chosen = await visit.read(lambda tx: _chosen(tx, token, Choice()))
    amount = paying.first_amount(chosen.terms, chosen.amount)
    await paying.instalment_table(visit.writer, visit.company_id, chosen.terms, amount, LIRA)
    return Done(url=chosen.link.path)


@action("/pay/{token:str}", PUBLIC, company=link_company)
async def pay(visit: Visit, token: str, form: Choice) -> Done:
    def wished(tx: Tx) -> checkouts.Wish:
        once = str(visit.typed.get("_once", [""])[0])
        return paying.wish(tx, _chosen(tx, token, form), form.email, visit.client_address, once)

    wish = await visit.read(wished)
    try:
        checkout = await checkouts.start(visit.writer, visit.company_id, wish, actor=visit.actor)
    except (ProviderRefused, ProviderUnreachable) as error:
        # The provider's reason is for the company, which finds it on the checkout.
        raise Refusal(_("The card page could not be opened. Try again later.")) from error
    return Done(url=checkouts.return_path(visit.company_id, checkout.id) + "/card")


@page("/pay/{token:str}/invoices/{id:int}", PUBLIC, company=link_company)
def invoice_pdf(visit: Visit, token: str, id: int) -> Response[Any]:
    from tahsil.printouts import invoice

    if not paying.may_see(visit.tx, links.resolve(visit.tx, token), id):
        raise NotFound(_("The record was not found."))
    return _pdf(invoices.get(visit.tx, id).number, invoice.pdf(visit.tx, id))


@page("/pay/{token:str}/statement", PUBLIC, company=link_company)
def statement_pdf(visit: Visit, token: str) -> Response[Any]:
    from tahsil.printouts import statement

    link = links.resolve(visit.tx, token)
    if link.invoice:  # It is often passed on to people who have no business with the rest.
        raise NotFound(_("The record was not found."))
    start = visit.tx.today - paying.STATEMENT_PERIOD
    return _pdf(_("Statement of account"), statement.pdf(visit.tx, link.customer.id, start))


def _pdf(name: str, content: bytes) -> Response[Any]:
    return download(f"{name}.pdf", "application/pdf", content)


@page("/paid/{token:str}/card", PUBLIC, company=checkout_company)
def card_page(visit: Visit, token: str) -> View | Done:
    found = standing.of(visit.tx, checkouts.named_by(token)[1])
    checkout = found.checkout
    if found.state != "open" or not checkout.token_url or visit.tx.now > checkout.expires_at:
        return Done(url=f"/paid/{token}")
    if not accounts.PROVIDERS[checkout.provider].framed:
        return Done(url=checkout.token_url)
    # 3-D Secure takes the frame on to the payer's bank.
    visit.allow("frame-src", f"https: {config.service_url(checkout.provider, '')}".strip())
    return View("cards/frame.html", checkout=checkout)


@action("/paid/{token:str}", PUBLIC, company=checkout_company, csrf=False)
async def come_back(visit: Visit, token: str) -> Done:
    """iyzico sends the browser back with a cross-site POST, which proves nothing."""
    await _ask_provider(visit, checkouts.named_by(token)[1])
    return Done(url=f"/paid/{token}")


async def _ask_provider(visit: Visit, checkout_id: int) -> None:
    found = await visit.read(lambda tx: standing.of(tx, checkout_id))
    if found.receipt is None and found.checkout.poll_at:
        with suppress(Refusal):  # The poll will ask again.
            await polling.reconcile(visit.writer, visit.company_id, checkout_id, receipts.RETURN)


@page("/paid/{token:str}", PUBLIC, company=checkout_company)
async def result(visit: Visit, token: str) -> View:
    id = checkouts.named_by(token)[1]
    await _ask_provider(visit, id)

    def view(tx: Tx) -> View:
        found = standing.of(tx, id)
        pay_path = paying.way_back(tx, found.checkout)
        return View("cards/result.html", standing=found, path=f"/paid/{token}", pay_path=pay_path)

    visit.allow("frame-ancestors", "'self'")  # PayTR may come back inside its frame
    return await visit.read(view)


@page("/paid/{token:str}/receipt", PUBLIC, company=checkout_company)
def receipt_pdf(visit: Visit, token: str) -> Response[Any]:
    from tahsil.printouts import receipt

    found = standing.of(visit.tx, checkouts.named_by(token)[1])
    if found.receipt is None:
        raise NotFound(_("The record was not found."))
    return _pdf(_("Receipt"), receipt.pdf(visit.tx, found.receipt.payment_id))
