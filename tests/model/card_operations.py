"""The simulation's operations on cards: what a provider's authentic messages lead to."""

from contextlib import suppress
from functools import partial

from tahsil.cards import accounts, checkouts, payouts, receipts, returns, valuing
from tahsil.cards.providers.base import (
    Evidence,
    Notification,
    Return,
    ReturnKind,
    ReturnState,
    Session,
    Status,
)
from tahsil.cards.tables import receipts as receipt_table
from tahsil.core.errors import Refusal
from tahsil.rates import service as rates
from tests.model import card_model
from tests.model.registry import operation

CREDENTIALS = {
    "paytr": {"merchant_id": "431207", "merchant_key": "key", "merchant_salt": "salt"},
    "stripe": {"secret_key": "sk_test_simulation", "webhook_secret": "whsec_simulation"},
}


def open_accounts(tx):
    for provider, credentials in CREDENTIALS.items():
        accounts.save(tx, provider, credentials)


@operation(1.5)
def enter_rate(run):
    """For today, or late, or in place of a wrong one. Other days go without."""
    sale = run.pick("sale", among=5)
    day = sale.opened_on if sale and run.random.random() < 0.5 else run.model.today
    rate, exact = run.rate("USD")
    run.both(
        lambda: run.model.rates.update({("USD", day): exact}),
        lambda: rates.set_rate(run.tx, "USD", day, rate),
    )


@operation(1.5)
def give_rate(run):
    """To a payment that was booked without one: typed in, or the one that its day has by now."""
    if sale := run.pick("foreign_sale", among=3):
        rate, exact = run.rate(sale.currency) if run.random.random() < 0.7 else (None, None)

        def give():
            valuing.give_rate(run.tx, run.ids[sale], rate)
            return run.tx.get(receipt_table, run.ids[sale]).payment_id

        run.keep(run.both(lambda: sale.give_rate(run.model, exact), give), "source")


@operation(5)
def check_out(run):
    random, currency = run.random, run.currency()
    customer, provider = random.choice(run.customers), random.choice([*CREDENTIALS])
    named, ids = run.naming(customer, currency)
    amount = run.amount(sum(invoice.open for invoice in named or ()))
    surcharge = random.choice((0, 0, amount // 20))
    sale = card_model.Sale(
        provider, customer, currency, named, amount, surcharge, amount // 50, run.model.today
    )

    def start():
        id = checkouts.create(run.tx, checkouts.Wish(customer, amount, currency, provider, "", ids))
        return checkouts.opened(run.tx, id, Session(f"token{id}", "https://pay.example", 1800)).id

    run.keep(run.both(lambda: sale.check_out(run.model), start), "sale")


def _news_of(run, sale):
    """The first or a repeat, a stale failure or a wrong amount; and the same for the model."""
    random, id, key = run.random, run.ids[sale], _key(run, sale)
    is_paid, knows_fee = random.random() < 0.9, random.random() < 0.5
    amount = sale.amount + (random.random() < 0.05)
    evidence = Evidence(
        Status.PAID if is_paid else Status.FAILED,
        str(id),
        key,
        key,
        amount,
        sale.amount + sale.surcharge,
        sale.currency,
        fee=sale.fee if knows_fee else None,
    )
    told = Notification(f"{key} {evidence.status} {random.randrange(2)}", "payment", evidence)
    how = (receipts.POLL, None) if is_paid and knows_fee else (receipts.WEBHOOK, told)
    expect = partial(sale.hear, run.model, key, is_paid, amount, knows_fee)
    return receipts.News(id, evidence, *how), expect


def _key(run, sale):
    return f"pay{run.made['sale'].index(sale):04}"


def _hear(run, sales, copies=1):
    arrived, expectations = zip(*[_news_of(run, sale) for sale in sales] * copies, strict=True)
    provider = sales[0].provider

    def receive():
        with suppress(Refusal), run.tx.savepoint():
            return receipts.receive_many(run.tx, provider, arrived)
        return [receipts.receive_many(run.tx, provider, [news])[0] for news in arrived]

    outcomes = run.agree(lambda: [expect() for expect in expectations], receive)
    for sale, outcome in zip(sales, outcomes, strict=False):
        if outcome == "recorded":
            payment_id = run.tx.get(receipt_table, run.ids[sale]).payment_id
            run.keep((sale.payment, payment_id), "source")
            run.made["foreign_sale"] += [sale] * (sale.currency != "TRY")


@operation(5)
def card_news(run):
    if sale := run.pick("sale", among=10):
        _hear(run, [sale])


@operation(1.5)
def card_news_together(run):
    """As under load. It must come out as if one had followed another."""
    provider = run.random.choice([*CREDENTIALS])
    # A return that waits for its payment is booked after the whole set.
    sales = [
        sale
        for sale in run.made["sale"][-12:]
        if sale.provider == provider and (sale.payment or not sale.returns)
    ]
    if sales:
        _hear(run, run.random.sample(sales, len(sales)), copies=run.random.choice((1, 2)))


@operation(5)
def card_return(run):
    sale, random = run.pick("sale"), run.random
    # Only Stripe tells of a return that Tahsil did not ask for, so only there can it come first.
    if not sale or not (sale.payment or sale.provider == "stripe"):
        return
    if sale.returns and random.random() < 0.6:
        known = random.choice(sale.returns)
    else:
        kind, amount = random.choice([*ReturnKind]), run.amount(sale.amount + sale.surcharge)
        known = card_model.Return(f"re{run.serial}", kind, amount, random.choice((0, 0, 1500)))
    state = random.choice(("pending", "done", "done", "done", "failed"))
    key = _key(run, sale)
    news = Return(known.kind, ReturnState(state), key, known.amount, known.key, fee=known.fee)
    run.agree(
        lambda: sale.hear_of_return(run.model, known, state),
        lambda: returns.report(run.tx, sale.provider, news),
    )


@operation(0.5)
def pay_out(run):
    provider, day = run.random.choice([*CREDENTIALS]), run.day()
    lira, fee = run.amount(), run.random.choice((0, 250))

    def expect():
        entry = run.model.move(day, "108", lira, "102", lira, typed=False)
        entry.accounts.update({"653": fee, "108": -fee})
        return entry

    def record():
        return payouts.record(run.tx, provider, lira, day, identity=f"out{run.serial}", fee=fee)

    run.keep(run.both(expect, record), "entry")
