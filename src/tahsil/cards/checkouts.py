"""Starting a card payment. The checkout is committed first, and then the provider is called."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from sqlalchemy import bindparam, func, select

from tahsil import config
from tahsil.cards import accounts, polling, tokens
from tahsil.cards.accounts import Account
from tahsil.cards.links import Link
from tahsil.cards.providers.base import Order, Payer, Session
from tahsil.cards.sandbox.provider import Sandbox
from tahsil.cards.settings import CardSettings
from tahsil.cards.tables import checkouts, provider_accounts
from tahsil.companies import service as companies
from tahsil.companies import settings
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _, language
from tahsil.core.money import LIRA, format_money, require_positive
from tahsil.customers import contacts
from tahsil.customers import service as customers
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import SYSTEM, Tx
from tahsil.db.writer import Writer
from tahsil.ledger import balances, settling
from tahsil.ledger.posting import Item
from tahsil.rates import service as rates

# Enough for a payer who tries every card in the firm, and too few for testing stolen ones.
ATTEMPTS_MAX = 20
ATTEMPTS_WINDOW = timedelta(minutes=15)
_NUMBERS_NAMED = 2
# iyzico and PayTR require an address, and only the pay page can ask the payer for one.
_NO_EMAIL = "noreply@example.com"

_RECENT_ATTEMPTS = Query(
    select(func.count()).where(
        mine(checkouts),
        checkouts.c.customer_id == bindparam("customer_id"),
        checkouts.c.link_subject_id.is_not(None),
        checkouts.c.created_at > bindparam("since"),
    )
)


class TooManyAttempts(Refusal):
    status = 429
    code = "too_many_attempts"


@dataclass(frozen=True, slots=True)
class Wish:
    """A payment that somebody wants to make."""

    customer_id: int
    amount: int
    currency: str
    provider: str
    ip: str
    invoice_ids: list[int] | None = None  # None: the oldest due
    email: str = ""  # in place of the one on record
    link: Link | None = None
    request_key: str | None = None


def return_path(company_id: int, checkout_id: int) -> str:
    """Where the payer comes back to. It needs no cookie, and it opens no pay link."""
    return "/paid/" + tokens.make("checkout", company_id, checkout_id)


def named_by(token: str) -> tuple[int, int]:
    """The company and checkout of a return path."""
    return tokens.verify("checkout", token)


def email_on_record(tx: Tx, customer_id: int) -> str:
    addresses = (contact.email or "" for contact in contacts.of(tx, customer_id))
    return next(filter(contacts.is_valid_email, addresses), "")


async def start(
    writer: Writer,
    company_id: int,
    wish: Wish,
    *,
    actor: str = SYSTEM,
    rep_id: int | None = None,
) -> Row:
    """The checkout, with its `token_url`. A repeated request gives the same one."""

    def begin(tx: Tx) -> tuple[Row, Account, Order]:
        checkout = _earlier(tx, wish) or tx.get(checkouts, create(tx, wish))
        return checkout, accounts.load(tx, wish.provider), order_of(tx, checkout, wish)

    checkout, account, order = await writer.run(company_id, begin, actor=actor, rep_id=rep_id)
    if checkout.token_url:
        return checkout
    try:
        session = await account.connect(writer).start(order)
    except Refusal as refusal:
        # Kept for the administrator: the reason is often a setting of the provider's account.
        refused = {"state": "refused", "reason": refusal.message, "request_key": None}
        await writer.run(company_id, lambda tx: tx.update(checkouts, checkout.id, **refused))
        raise
    return await writer.run(company_id, lambda tx: opened(tx, checkout.id, session))


def _earlier(tx: Tx, wish: Wish) -> Row | None:
    if wish.request_key is None:
        return None
    if wish.provider == Sandbox.name:
        accounts.open_sandbox(tx)
    accounts.lock(tx, wish.provider)
    if (earlier := tx.find(checkouts, request_key=wish.request_key)) is None:
        return None
    facts = ("customer_id", "amount", "currency", "provider", "invoice_ids")
    if any(getattr(earlier, name) != getattr(wish, name) for name in facts):
        raise Conflict(_("This is already recorded, with other details."))
    if earlier.token_url is None:
        raise Conflict(_("This payment is being started. Try again in a moment."))
    return earlier


def create(tx: Tx, wish: Wish) -> int:
    customer = customers.get(tx, wish.customer_id)
    _check_provider(tx, wish)
    if wish.email and not contacts.is_valid_email(wish.email):
        raise Refusal(_("Check the e-mail address."), field="email")
    since = tx.now - ATTEMPTS_WINDOW
    if (
        wish.link
        and tx.scalar(_RECENT_ATTEMPTS, customer_id=customer.id, since=since) >= ATTEMPTS_MAX
    ):
        raise TooManyAttempts(_("Too many attempts. Try again in 15 minutes."))
    debts = settling.chosen_debts(tx, customer.id, wish.currency, wish.invoice_ids or [])
    if wish.invoice_ids and not any(debt.amount for debt in debts):
        raise Refusal(_("Nothing is left to pay."), field="invoice")
    return tx.insert(
        checkouts,
        customer_id=customer.id,
        invoice_ids=wish.invoice_ids,
        description=_describe(debts) or customer.reference,
        provider=wish.provider,
        amount=wish.amount,
        currency=wish.currency,
        rate=None if wish.currency == LIRA else _rate(tx, wish, debts),
        link_subject_id=wish.link.subject_id if wish.link else None,
        link_generation=wish.link.generation if wish.link else None,
        request_key=wish.request_key,
        created_at=tx.now,
    )


def _describe(debts: list[Item]) -> str:
    numbers = list(dict.fromkeys(debt.number for debt in debts))
    more = len(numbers) - _NUMBERS_NAMED
    return ", ".join(numbers[:_NUMBERS_NAMED]) + (f" +{more}" if more > 0 else "")


def opened(tx: Tx, checkout_id: int, session: Session) -> Row:
    expires_at = tx.now + timedelta(seconds=session.lifetime_seconds)
    tx.update(
        checkouts, checkout_id, token=session.token, token_url=session.url, expires_at=expires_at
    )
    polling.watch(tx, checkout_id)
    return tx.get(checkouts, checkout_id)


def _check_provider(tx: Tx, wish: Wish) -> None:
    require_positive(wish.amount)
    kind = accounts.kind_of(wish.provider)
    if kind is Sandbox:
        accounts.open_sandbox(tx)
    account = tx.find(provider_accounts, provider=wish.provider)
    if account is None or not account.is_offered:
        raise Refusal(_("{provider} is not set up.", provider=kind.title), field="provider")
    if wish.currency not in kind.currencies:
        message = _(
            "{provider} does not take {currency}.", provider=kind.title, currency=wish.currency
        )
        raise Refusal(message, field="currency")
    if account.amount_max and wish.amount > account.amount_max:
        limit = format_money(account.amount_max, wish.currency)
        message = _("One card payment may be at most {limit}. Pay it in parts.", limit=limit)
        raise Refusal(message, field="amount")


def _rate(tx: Tx, wish: Wish, debts: list[Item]) -> Decimal:
    """A provisional rate, so that recording the payment can never fail for want of one."""
    if rate := rates.rate_on(tx, wish.currency, tx.today):
        return rate
    debts = debts or list(balances.open_in(tx, wish.customer_id, wish.currency))
    if not (amount := sum(debt.amount for debt in debts)):
        message = _("An exchange rate for {currency} is needed.", currency=wish.currency)
        raise Refusal(message, field="currency")
    return round(Decimal(sum(debt.lira for debt in debts)) / amount, 6)


def instalments_max(tx: Tx, provider: str, currency: str) -> int:
    """Instalments are for Turkish cards, which pay in lira only."""
    is_possible = accounts.PROVIDERS[provider].offers_instalments and currency == LIRA
    return settings.load(tx, CardSettings).instalments_max if is_possible else 1


def order_of(tx: Tx, checkout: Row, wish: Wish) -> Order:
    customer, company = customers.get(tx, wish.customer_id), companies.current(tx)
    phones = (contact.phone or "" for contact in contacts.of(tx, customer.id))
    payer = Payer(
        code=customer.code,
        name=customer.name,
        tax_id=customer.tax_id or "",
        email=wish.email or email_on_record(tx, customer.id) or company.email or _NO_EMAIL,
        phone=next((phone for phone in phones if phone.startswith("+")), ""),
        address=customer.address or customer.city or "Türkiye",
        city=customer.city or company.city or "Türkiye",
        ip=wish.ip,
    )
    return Order(
        reference=str(checkout.id),
        amount=checkout.amount,
        currency=checkout.currency,
        description=checkout.description,
        payer=payer,
        return_url=(config.public_url() or "") + return_path(tx.company_id, checkout.id),
        instalments_max=instalments_max(tx, wish.provider, wish.currency),
        pass_on_cost=settings.load(tx, CardSettings).passes_on_cost,
        language=language.get(),
    )
