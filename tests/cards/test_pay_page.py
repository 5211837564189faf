"""The pages and routes, over HTTP and without scripts."""

from decimal import Decimal

import pytest

from tahsil.cards import links
from tahsil.cards.tables import checkouts as checkout_table
from tahsil.companies import bank_accounts
from tahsil.invoices import events
from tahsil.jobs import outbox
from tests.support.jobs import run_jobs

IBAN = "TR330006100519786457841326"


@pytest.fixture
def at(site, open_till):
    def open_at(name, **options):
        till = open_till(name, **options)
        site.books, till.path = till.books, till.books.ask(links.path, till.invoice)
        return till

    return open_at


def post(client, url, delivery):
    return client.post(url, content=delivery.body, headers=delivery.headers)


def test_an_invoices_page_shows_that_invoice_and_no_more(site, at):
    till, payer = at("sandbox"), site.visitor()
    till.books.do(bank_accounts.add, "Garanti", IBAN, is_shown_to_payers=True)
    other = till.books.invoice(till.customer, 77_700, on="2026-12-20", number="GIZLI2026")
    payer.get(f"{till.path}?preview=1")
    assert till.books.ask(events.of, till.invoice) == []
    text = payer.text(till.path)
    assert "₺1.000,00" in text
    assert "TR33 0006 1005" in text
    assert "kartla ödemeler gerçek değildir" in text
    assert "GIZLI" not in text
    headers = payer.get(till.path).headers
    assert (headers["referrer-policy"], headers["cache-control"]) == ("no-referrer", "no-store")
    assert "noindex" in headers["x-robots-tag"]
    assert [event.kind for event in till.books.ask(events.of, till.invoice)] == [events.VIEWED]

    assert payer.get(f"{till.path}/invoices/{till.invoice}").content.startswith(b"%PDF")
    for hidden in (f"invoices/{other}", "statement"):
        assert payer.get(f"{till.path}/{hidden}").status_code == 404
    site.signed_in().act(f"/pay-links/{till.invoice}/revoke")
    assert payer.get(till.path).status_code == 404


def test_a_balance_is_paid_by_invoice_and_by_currency(site, at):
    till, payer = at("sandbox"), site.visitor()
    newer = till.books.invoice(till.customer, 77_700, on="2026-12-20")
    till.books.invoice(till.customer, 5_000, currency="USD", rate=Decimal(48))
    path = till.books.ask(links.path, till.customer)
    assert "₺1.777,00" in payer.text(path)
    assert "$50,00" in payer.text(f"{path}?currency=USD")
    assert payer.get(f"{path}/statement").content.startswith(b"%PDF")

    refused = payer.submit(path, part="amount", amount="1.777,01")
    assert (refused.status_code, "en çok ₺1.777,00" in refused.text) == (422, True)
    hosted = payer.submit(path, part="invoices", invoices=newer).url.path
    payer.submit(hosted, f"{hosted}/card")
    result = payer.submit(hosted, f"{hosted}/code", code="123456")
    assert "Ödemeniz alındı" in result.text
    assert (till.books.open(newer), till.owed()) == (0, 100_000)
    assert payer.get(f"{result.url.path}/receipt").content.startswith(b"%PDF")

    assert path in result.text
    till.books.do(links.revoke, till.customer)
    assert "/pay/" not in payer.get(result.url.path).text


def test_the_sandbox_repeats_its_webhooks_out_of_order_over_http(at, clock, database):
    till = at("sandbox")
    id = till.checkout()
    till.provider.pay(id)
    delivered = 0
    for _second in range(6):
        delivered += run_jobs(database)
        clock.advance(seconds=1)
    assert 4 <= delivered <= 6
    assert (till.stored(), till.row("receipts", id).source) == ((1, 2, 0), "webhook")
    last = max(till.rows("events"), key=lambda event: event.received_at)
    assert last.type.endswith("INIT_THREEDS")


def test_the_page_asks_for_a_missing_address_and_iyzicos_return_needs_no_cookie(site, at):
    till, payer = at("iyzico"), site.visitor()
    table = payer.post(f"{till.path}/instalments", data=payer.fields(till.path)).text
    assert ("3 taksit" in table, "6 taksit" in table) == (True, False)
    assert payer.post(f"{till.path}/instalments", data=payer.fields(till.path)).text == table
    assert len(till.provider.calls) == 1
    assert payer.submit(till.path).status_code == 422
    sent = payer.fields(till.path) | {"email": "ayse@egemoda.example"}
    first, again = (payer.post(till.path, data=sent).headers["location"] for _ in range(2))
    assert first == again
    assert payer.get(first).headers["location"].startswith(till.provider.url)

    [attempt] = till.provider.attempts.values()
    till.provider.pay(attempt.reference)
    back = attempt.request["callbackUrl"]
    assert site.visitor().post(back, data={"token": attempt.token}).status_code == 303
    assert till.owed() == 0


def test_the_instalment_table_needs_no_script_and_the_page_waits_for_no_provider(site, at):
    payer = site.visitor()
    assert "₺333,33" in payer.text(at("sandbox").path)
    till = at("iyzico")
    [prices] = payer.page(till.path).xpath("//noscript//a/@href")
    assert till.provider.calls == []
    assert "₺333,33" in payer.text(prices)


def test_a_missing_rate_is_asked_for_and_the_payment_then_gets_its_exchange_difference(site, at):
    till = at("iyzico")
    books, owner = till.books, site.signed_in()
    invoice = books.invoice(till.customer, 50_000, currency="USD", rate=Decimal(48))
    id = till.checkout(60_000, "USD", invoice_ids=[invoice])
    paid = till.provider.notification(till.provider.pay(id, fee=1_000))
    assert (till.deliver(paid), books.open(invoice)) == (200, 0)
    assert "48,0000" in owner.text("/cards/conflicts")

    page, action = f"/cards/{id}", f"/cards/{id}/rate"
    assert "USD kurunu girin" in owner.submit(page, action).text
    assert "49,5000 kuruyla" in owner.submit(page, action, rate="49,5").text
    assert (till.deliver(paid), books.open(invoice)) == (200, 0)
    assert books.accounts() == {
        "108": 2_920_500,
        "120": 100_000,
        "340": -495_000,
        "600": -2_500_000,
        "646": -75_000,
        "653": 49_500,
    }
    assert "Bekleyen uyuşmazlık yok" in owner.text("/cards/conflicts")


def test_a_providers_refusal_is_for_the_company_to_read_and_not_the_payer(site, at):
    till, payer = at("paytr"), site.visitor()
    framed = payer.submit(till.path, email="ayse@egemoda.example")
    assert f'src="{till.provider.url}/odeme/guvenli/' in framed.text
    till.provider.credentials["merchant_key"] = "changed in the panel"
    refused = payer.submit(till.path, email="ayse@egemoda.example")
    assert (refused.status_code, "paytr_token" in refused.text) == (422, False)
    assert "paytr_token" in site.signed_in().text(f"/cards/{till.rows('checkouts')[-1].id}")


@pytest.mark.parametrize("name", ["iyzico", "paytr", "stripe"])
def test_the_api_from_credentials_to_refund(site, at, other_books, database, name):
    till = at(name)
    api, provider = site.api(), site.visitor()
    saved = api.put(f"/providers/{name}", json={"credentials": till.provider.credentials})
    url = saved.json()["webhook_url"]
    assert till.provider.calls == []
    wish = {"customer": "CARI-0001", "amount": 40_000, "provider": name}
    assert site.api("viewer").post("/checkouts", json=wish).status_code == 403
    assert site.api(books=other_books).post("/checkouts", json=wish).status_code == 404
    assert api.post("/checkouts", json=wish | {"payer_ip": "ayşe"}).status_code == 422
    id = api.post("/checkouts", json=wish | {"payer_ip": "203.0.113.9"}).json()["id"]
    assert name == "stripe" or "203.0.113.9" in str(till.provider.attempts[id].request)

    delivery = till.provider.notification(till.provider.pay(id))
    for padding in (300_000, 1_000_001):
        assert provider.post(url, content=delivery.body + b" " * padding).status_code == 400
    assert provider.get(url).status_code == 405
    assert post(provider, url.replace(str(till.books.company_id), "7"), delivery).status_code == 404
    if name != "paytr":
        till.provider.down = True
        assert post(provider, url, delivery).json()["code"] == "receipt_unavailable"
        till.provider.down = False
    reply = post(provider, url, delivery)
    assert (reply.status_code, reply.content, till.owed()) == (200, b"OK", 60_000)

    for _twice in range(2):
        key = {"Idempotency-Key": "iade 1"}
        api.post(f"/checkouts/{id}/refunds", json={"amount": 10_000}, headers=key)
    run_jobs(database)
    found = api.get(f"/checkouts/{id}").json()
    assert (found["state"], [each["state"] for each in found["returns"]]) == ("paid", ["done"])
    assert till.owed() == 70_000


def test_a_card_payment_is_found_by_its_invoice_number_as_written(site, at, database):
    till = at("paytr")
    owner, id = site.signed_in(), till.paid()
    till.books.do(lambda tx: tx.update(checkout_table, id, description="FT-2026/14"))
    assert "₺1.000,00" in owner.text("/cards?q=ft-2026/14")
    assert "FT-2026/14" not in owner.text("/cards?q=FT-2026/15")


def test_the_back_office_refunds_and_closes_conflicts(site, at, database):
    till = at("paytr")
    owner, id = site.signed_in(), till.paid()
    page = f"/cards/{id}"
    assert "₺1.000,00" in owner.text("/cards?q=EGE+moda&sort=customer")
    assert "₺1.000,00" not in site.signed_in("sales").text("/cards")
    assert site.signed_in("sales").get(page).status_code == 404
    assert owner.get("/cards?export=listing.csv").text.count("PayTR") == 1
    payment = till.row("receipts", id).payment_id
    assert owner.get(f"/cards/of-payment/{payment}").headers["location"] == page

    owner.submit(page, f"{page}/refund", amount="250")
    run_jobs(database)
    owner.submit(page, f"{page}/returns", amount="100")
    assert till.owed() == 35_000

    assert till.notify(till.provider.pay(id, surcharge=1)) == 409
    assert "₺1.000,01" in owner.text("/cards/conflicts")
    close = f"/cards/conflicts/{till.rows('conflicts')[0].id}/close"
    assert "Bekleyen uyuşmazlık yok" in owner.submit("/cards/conflicts", close, resolution="x").text


def test_credentials_are_entered_tested_and_never_shown(web, stand_in):
    owner, paytr, page = web.signed_in(), stand_in("paytr"), "/settings/cards"
    half = owner.submit(page, f"{page}/paytr/credentials", merchant_key="ege-parola")
    saved = owner.submit(page, f"{page}/paytr/credentials", **paytr.credentials)
    assert (half.status_code, saved.status_code) == (422, 200)
    assert "ege-parola" not in half.text + saved.text
    assert f"/webhooks/paytr/{web.books.company_id}" in saved.text
    assert "kabul etti" in owner.submit(page, f"{page}/paytr/test").text


def test_a_dead_letter_is_seen_and_retried(web, database):
    owner, page = web.signed_in(), "/settings/deliveries"
    web.books.do(outbox.enqueue, "a kind that nobody handles")
    run_jobs(database)
    [letter] = web.books.ask(outbox.dead_letters)
    assert "Başarısız gönderim yok" in owner.submit(page, f"{page}/{letter.id}/retry").text
    assert run_jobs(database) == 1
