"""Card providers, checkouts, refunds and pay links."""

from datetime import datetime
from ipaddress import ip_address

import msgspec

from tahsil.api.routing import Created, route
from tahsil.cards import accounts, checkouts, links, refunds, standing
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.people.roles import Permission
from tahsil.serving.calls import Call, parse_id


class ProviderCredentials(msgspec.Struct):
    credentials: dict[str, str | int] = {}


class ProviderAccount(msgspec.Struct):
    webhook_url: str


class PaySubject(msgspec.Struct, kw_only=True):
    """An invoice by its number, or a customer by its code."""

    invoice: str | None = None
    customer: str | None = None


class NewCheckout(PaySubject, kw_only=True):
    amount: int
    provider: str
    currency: str | None = None
    email: str = ""
    payer_ip: str | None = None


class StartedCheckout(msgspec.Struct):
    id: str
    url: str


class CardReturn(msgspec.Struct):
    id: str
    kind: str
    state: str
    amount: int


class Checkout(msgspec.Struct):
    id: str
    customer: str
    provider: str
    amount: int
    currency: str
    state: str
    created_at: datetime
    payment: str | None
    charged: int | None
    instalments: int | None
    fee: int | None
    returns: list[CardReturn]


class NewCardRefund(msgspec.Struct):
    amount: int
    reason: str = ""


class PayLink(msgspec.Struct):
    url: str | None


def _subject(tx: Tx, data: PaySubject) -> tuple[int, Row | None]:
    """The customer's id, and the invoice if one is named."""
    customer_id = customers.by_code(tx, data.customer).id if data.customer else None
    if data.invoice:
        invoice = invoices.by_number(tx, data.invoice, customer_id)
        owner = customers.kept(tx, invoice.customer_id)
        return customer_id or owner.id, invoice
    if customer_id is None:
        raise Refusal(_("Name an invoice or a customer."), field="invoice")
    return customer_id, None


def _checked_ip(text: str) -> str:
    try:
        return str(ip_address(text))
    except ValueError as error:
        raise Refusal(_("This is not an IP address."), field="payer_ip") from error


@route("PUT", "/providers/{name:str}", Permission.OWN)
def save_provider(tx: Tx, name: str, data: ProviderCredentials) -> ProviderAccount:
    """Store a card provider's credentials, without calling the provider."""
    accounts.save(tx, name, {key: str(value) for key, value in data.credentials.items()})
    return ProviderAccount(accounts.webhook_url(tx.company_id, name))


@route("POST", "/checkouts", Permission.NOTE, status=201)
async def start_checkout(call: Call, data: NewCheckout) -> StartedCheckout:
    """Start a card payment, and give the page to send the payer to.

    Whatever the invoice no longer needs when the money comes becomes credit. With an
    Idempotency-Key, a repeated request gives the same checkout. iyzico and PayTR judge fraud by
    `payer_ip`, which is otherwise taken to be the caller's.
    """
    customer_id, invoice = await call.read(lambda tx: _subject(tx, data))
    key = call.request.headers.get("idempotency-key")
    wish = checkouts.Wish(
        customer_id,
        data.amount,
        data.currency or (invoice.currency if invoice else LIRA),
        data.provider,
        _checked_ip(data.payer_ip) if data.payer_ip else call.client_address,
        [invoice.id] if invoice else None,
        data.email,
        request_key=f"api {key}" if key else None,
    )
    checkout = await checkouts.start(
        call.writer, call.company_id, wish, actor=call.actor, rep_id=call.rep_id
    )
    return StartedCheckout(str(checkout.id), checkout.token_url)


@route("GET", "/checkouts/{id:str}", Permission.READ)
def checkout(tx: Tx, id: str) -> Checkout:
    """How a card payment stands: open, held, failed, expired, refused or paid."""
    found = standing.of(tx, parse_id(id))
    row, receipt = found.checkout, found.receipt
    return Checkout(
        id,
        customers.get(tx, row.customer_id).code,
        row.provider,
        row.amount,
        row.currency,
        found.state,
        row.created_at,
        str(receipt.payment_id) if receipt else None,
        receipt.charged if receipt else None,
        receipt.instalments if receipt else None,
        receipt.fee if receipt else None,
        [CardReturn(str(each.id), each.kind, each.state, each.amount) for each in found.returns],
    )


@route("POST", "/checkouts/{id:str}/refunds", Permission.MANAGE, moves_money=True, status=202)
def refund(tx: Tx, id: str, data: NewCardRefund) -> Created:
    """Ask the provider to refund a card payment, in part or in full."""
    return Created(str(refunds.request(tx, parse_id(id), data.amount, reason=data.reason)))


@route("POST", "/pay-links", Permission.NOTE)
def pay_link(tx: Tx, data: PaySubject) -> PayLink:
    """The pay page of an invoice, or of a customer's whole balance."""
    customer_id, invoice = _subject(tx, data)
    return PayLink(links.url(tx, invoice.id if invoice else customer_id))


@route("POST", "/pay-links/revoke", Permission.MANAGE)
def revoke_pay_link(tx: Tx, data: PaySubject) -> PayLink:
    """End an invoice's link or all of a customer's, and give the new one."""
    customer_id, invoice = _subject(tx, data)
    links.revoke(tx, subject_id := invoice.id if invoice else customer_id)
    return PayLink(links.url(tx, subject_id))
