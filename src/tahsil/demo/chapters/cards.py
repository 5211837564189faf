"""Buyers who pay by link, through the sandbox provider."""

from datetime import timedelta
from random import Random

from tahsil.cards import accounts, checkouts, payouts, receipts
from tahsil.cards.providers import iyzico_messages
from tahsil.cards.sandbox import bank
from tahsil.cards.sandbox import provider as sandbox
from tahsil.cards.tables import checkouts as checkout_table
from tahsil.db.ids import new_id
from tahsil.demo.stage import Bill, Stage
from tahsil.invoices import events

_GOOD_CARDS = ("5528790000000008", "4603450000000000", "5526080000000006")
_EMPTY_CARD = "4111111111111129"
_PAYOUT_DELAY = timedelta(2)


def begin(stage: Stage) -> None:
    accounts.open_sandbox(stage.tx)
    stage.ways_to_pay["card"] = _pay


def _pay(stage: Stage, bill: Bill) -> None:
    if not (amount := stage.open_amount(bill.invoice_id)):
        return
    random = Random(bill.number)
    events.record(stage.tx, [bill.invoice_id], events.VIEWED)
    if random.random() < 0.2:
        _attempt(stage, bill, amount, _EMPTY_CARD, 1)
    _attempt(stage, bill, amount, random.choice(_GOOD_CARDS), random.choice((1, 3, 3, 6)))
    stage.on(stage.day + _PAYOUT_DELAY, _pay_out)


def _attempt(stage: Stage, bill: Bill, amount: int, card: str, instalments: int) -> None:
    """The steps of a real payment, without the HTTP between them."""
    tx, name = stage.tx, sandbox.Sandbox.name
    wish = checkouts.Wish(bill.buyer.id, amount, "TRY", name, "127.0.0.1", [bill.invoice_id])
    checkout = tx.get(checkout_table, checkouts.create(tx, wish))
    session = sandbox.open_page(tx, checkouts.order_of(tx, checkout, wish))
    tx.update(checkout_table, checkout.id, token=session.token, expires_at=tx.now)
    bank.present_card(tx, checkout.id, card, instalments)
    status = bank.charge(tx, checkout.id)
    secret = accounts.load(tx, name).credentials["secret_key"]
    webhook = iyzico_messages.read_webhook(secret, *bank.signed_webhook(tx, checkout.id, status))
    evidence = sandbox.evidence(tx, checkout.id)
    receipts.receive(tx, name, checkout.id, evidence, receipts.WEBHOOK, webhook)


def _pay_out(stage: Stage) -> None:
    tx, name = stage.tx, sandbox.Sandbox.name
    if lira := payouts.waiting(tx).get(name):
        identity = f"demo payout:{new_id()}"
        payouts.record(
            tx, name, lira, stage.day, identity=identity, bank_account_id=stage.bank_account_id
        )
