"""Paying by link at the sandbox provider, and what follows a card payment."""

from urllib.parse import urlsplit

from tahsil.cards import conflicts
from tahsil.cards.sandbox import bank, tariff
from tests.support.card_providers import PayTRStandIn
from tests.support.storm import paid_checkouts

_GOOD_CARD = "5528790000000008"


def _path(url):
    return urlsplit(url).path


def _pay_at(desk, payer, hosted):
    desk.get(hosted, payer)
    desk.form(f"{hosted}/card", payer, card=_GOOD_CARD, instalments=[1] * len(tariff.CARDS))
    back = desk.form(f"{hosted}/code", payer, code=bank.CODE).location
    desk.form(back, payer)
    return back


def _checkout(desk, invoice):
    started = desk.api("/checkouts", invoice=invoice["number"], amount=10_00, provider="sandbox")
    return started["id"], _path(started["url"])


def paying(desk):
    invoice, payer = desk.invoice(), desk.client()
    link = _path(desk.api("/pay-links", customer=desk.largest.code)["url"])
    for ending in ("", "/prices", f"/invoices/{invoice['id']}"):
        desk.get(link + ending, payer)
    choice = {"part": "amount", "amount": 100 + desk.serial() % 400, "email": "odeme@example.com"}
    desk.form(f"{link}/instalments", payer, **choice)
    desk.form(link, payer, **choice)
    checkout = desk.newest("checkouts")
    back = _pay_at(desk, payer, _path(checkout.token_url))
    for ending in ("", "/card", "/receipt"):
        desk.get(back + ending, payer)
    desk.form(f"{_checkout(desk, invoice)[1]}/abandon", payer)
    desk.api("/pay-links/revoke", invoice=invoice["number"])
    desk.form(f"/pay-links/{invoice['id']}/revoke")


def payers_statement(desk):
    link = _path(desk.api("/pay-links", customer="120.01.00050")["url"])
    desk.get(f"{link}/statement", desk.client(), about="of the fiftieth largest customer")


def returns(desk):
    id, hosted = _checkout(desk, desk.invoice())
    _pay_at(desk, desk.client(), hosted)
    desk.get(f"/cards/of-payment/{desk.newest('card_receipts').payment_id}")
    desk.form(f"/cards/{id}/ask")
    desk.drop_jobs()
    desk.form(f"/cards/{id}/refund", amount=1)
    desk.api(f"/checkouts/{id}/refunds", amount=2_00)
    desk.work("two card refunds")
    desk.form(f"/cards/{id}/returns", amount=1, kind="chargeback")
    desk.form(f"/cards/returns/{desk.newest('card_returns').id}/decide")
    desk.books.do(conflicts.record, int(id), conflicts.Contradiction("payment", "1", "2"))
    desk.get("/cards/conflicts")
    desk.form(f"/cards/conflicts/{desk.newest('card_conflicts').id}/close", resolution="Bakıldı")
    asked = conflicts.Contradiction(conflicts.RATE, 1, desk.today)
    invoice = desk.invoice(desk.customer(), currency="USD", rate=40)
    desk.api("/rates", "PUT", date=desk.today, currency="USD", rate=40)
    id, hosted = _checkout(desk, invoice)
    _pay_at(desk, desk.client(), hosted)
    desk.books.do(conflicts.record, int(id), asked)
    desk.form(f"/cards/{id}/rate", rate=41)


def providers(desk):
    with PayTRStandIn() as paytr:
        desk.form("/settings/cards/paytr/credentials", **paytr.credentials)
        desk.api("/providers/paytr", "PUT", credentials=paytr.credentials)
    invoice = desk.newest("invoices", id=int(desk.invoice()["id"]))
    [(_id, body)] = paid_checkouts(desk.books, [invoice])
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    desk.timed(desk.client(), "POST", f"/webhooks/paytr/{desk.books.company_id}", body, headers)
    desk.form("/settings/cards/paytr/options")
    desk.form("/settings/cards/sandbox/test")
    desk.form("/settings/cards", instalments_max=6, provider="sandbox")
