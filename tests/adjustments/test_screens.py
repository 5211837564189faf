from decimal import Decimal
from itertools import count

import pytest

from tahsil.adjustments import transfers
from tahsil.core.errors import NotFound
from tahsil.customers import service as customers
from tahsil.invoices import typed_numbers
from tests.support.books import day
from tests.support.tcmb import central_bank


@pytest.fixture
def manager(web):
    return web.signed_in("manager")


@pytest.fixture
def post(web):
    api, keys = web.api("manager"), count()

    def send(path, **body):
        response = api.post(path, json=body, headers={"Idempotency-Key": str(next(keys))})
        assert response.is_success, response.text
        return response.json()

    send.api = api
    return send


def test_vade_farki_from_the_rate_to_the_invoice(books, manager):
    ege = books.customer(code="E1")
    books.invoice(ege, 10_000_000, on="2026-09-01", due="2026-10-01")
    manager.submit("/late-charges", "/late-charges/rates", percent="43", since="01.01.2026")
    assert "₺5.301,37" in manager.text("/late-charges?through=15.11.2026")
    page = "/late-charges/proposal?customer=E1&through=2026-11-15"
    assert "KDV oranı bilinmiyor" in manager.submit(page, "/late-charges/invoice").text
    manager.submit(page, "/late-charges/invoice", vat_rate="10")
    assert (books.accounts()["642"], books.accounts()["391.10"]) == (-530_137, -53_014)
    assert "TAH2027000000001" in manager.text("/late-charges")


def test_rates_kur_farki_and_revaluation(books, manager, monkeypatch):
    ege = books.customer()
    books.invoice(ege, 220_000, currency="USD", rate=Decimal(48))
    books.pay(ege, 110_000, currency="USD", rate=Decimal(50), in_lira=True)
    manager.submit("/exchange", number="KUR1", vat_rate="10")
    assert (books.accounts()["391.10"], "KUR1" in manager.text("/exchange")) == (-20_000, True)

    with central_bank() as site:
        monkeypatch.setenv("TAHSIL_TCMB_URL", site.url)
        site.publish(day("2026-12-30"))
        assert "48,1234" in manager.submit("/rates", "/rates/fetch", date="31.12.2026").text
    assert "49,5000" in manager.submit("/rates", date="31.12.2026", rate="49,5").text
    assert "İşlenen fark" in manager.submit("/revaluation").text
    assert books.accounts("2026-12-31")["120"] == 5_445_000


def test_rates_are_listed_with_the_same_decimals_and_none_is_rounded(manager):
    manager.submit("/rates", date="31.12.2026", currency="USD", rate="43")
    listed = manager.submit("/rates", date="31.12.2026", currency="EUR", rate="44,12345").text
    assert "43,00000" in listed and "44,12345" in listed


def test_a_doubtful_debt_is_moved_part_recovered_and_lost(books, manager):
    invoice = books.invoice(books.customer(code="E1"), 2_200_000)
    manager.submit("/doubtful/new?customer=E1", invoices=invoice, reason="İcra")
    page = f"/doubtful/{invoice}"
    manager.submit(page, f"{page}/recover", amount="8.000,00")
    assert "₺14.000,00" in manager.text("/doubtful")
    manager.submit(page, f"{page}/lose", evidence="Aciz vesikası")
    assert books.accounts() == {
        "102": 800_000,
        "600": -2_200_000,
        "644": -800_000,
        "654": 2_200_000,
    }


def test_a_virman_is_made_and_undone_and_two_records_merged(books, manager):
    ege, buca = books.customer(), books.customer("Buca Giyim")
    books.invoice(ege, 100_000)
    assert manager.submit("/transfers/new", customer_id=ege, amount="400").status_code == 422
    assert (
        "Buca"
        in manager.submit("/transfers/new", customer_id=ege, to_customer=buca, amount="400").text
    )
    [row] = books.ask(transfers.EVERY.after, 0, 9)
    assert "Geri alındı" in manager.submit("/transfers", f"/transfers/{row.id}/reverse").text
    manager.submit("/merge", customer_id=ege, into=buca)
    assert books.ask(customers.get, ege).merged_into_id == buca


def test_the_same_through_the_api(books, post):
    ege, buca = books.customer(code="E1"), books.customer("Buca", code="B1")
    books.invoice(ege, 10_000_000, on="2026-09-01", due="2026-10-01", number="A1")
    post.api.put("/late-rates", json={"since": "2026-01-01", "percent": "43"})
    [proposal] = post.api.get("/late-charges", params={"through": "2026-11-15"}).json()["items"]
    assert (proposal["interest"], proposal["slices"][0]["days"]) == (530_137, 45)
    post("/late-charges", customer="E1", through="2026-11-15", interest=530_137, waive=True)

    post("/transfers", kind="netting", customer="E1", amount=1_000_000)
    assert post.api.get("/transfers").json()["items"][0]["number"] == "MHS2027-000001"
    [debt] = post("/doubtful-debts", invoices=["A1"], reason="Dava", secured=2_000_000)
    assert (debt["amount"], debt["provision"]) == (9_000_000, 7_000_000)
    assert (
        post(f"/doubtful-debts/{debt['id']}/loss", evidence="Karar", amount=500)["amount"]
        == 8_999_500
    )
    post("/merges", duplicate="E1", into="B1")
    assert post.api.get("/doubtful-debts").json()["items"][0]["customer"] == "B1"

    books.invoice(buca, 1_000, currency="USD", rate=Decimal(48))
    books.pay(buca, 500, currency="USD", rate=Decimal(50))
    assert post.api.get("/exchange-differences").json()[0]["amount"] == 1_000
    bill = {"customer": "B1", "is_gain": True, "number": "K1", "amount": 1_000, "vat_rate": "10"}
    post("/exchange-invoices", date="2026-12-31", **bill)
    post.api.put("/rates", json={"date": "2026-12-31", "currency": "USD", "rate": "49"})
    assert (
        books.accounts(entry_id=int(post("/revaluations", date="2026-12-31")["entry"]))["120"]
        == 500
    )


def test_through_the_api_a_waiver_a_rate_and_a_letter_are_taken_back(books, post):
    books.invoice(books.customer(code="E1"), 10_000_000, on="2026-09-01", due="2026-10-01")
    api, asked = post.api, "/late-charges?through=2026-11-15"
    [rate] = api.put("/late-rates", json={"since": "2026-01-01", "percent": "43"}).json()
    post("/late-charges", customer="E1", through="2026-11-15", interest=530_137, waive=True)
    [waiver] = api.get("/late-charges/decisions").json()["items"]
    assert (waiver["invoice"], api.get(asked).json()["items"]) == (None, [])

    assert api.delete(f"/late-charges/decisions/{waiver['id']}").status_code == 204
    assert [each["interest"] for each in api.get(asked).json()["items"]] == [530_137]
    assert api.delete(f"/late-rates/{rate['id']}").status_code == 204
    assert api.get(asked).json()["items"] == api.get("/late-rates").json() == []

    letter = post("/letters", customer="E1", as_of="2026-12-31")
    assert post(f"/letters/{letter['id']}/withdraw")["state"] == "withdrawn"
    assert api.post(f"/letters/{letter['id']}/send").status_code == 409
    assert api.get(letter["url"]).status_code == 404


def test_through_the_api_a_kur_farki_invoice_is_found_and_cancelled(books, post):
    ege = books.customer(code="E1")
    books.invoice(ege, 110_000, currency="USD", rate=Decimal(48))
    books.pay(ege, 110_000, currency="USD", rate=Decimal(50), in_lira=True)
    bill = {"customer": "E1", "is_gain": True, "number": "K1", "amount": 220_000}
    post("/exchange-invoices", date="2026-12-31", vat_rate="10", **bill)
    [found] = post.api.get("/exchange-invoices").json()["items"]
    assert found.items() >= (bill | {"vat": 20_000}).items()
    post(f"/exchange-invoices/{found['id']}/cancel")
    assert [each["amount"] for each in post.api.get("/exchange-differences").json()] == [220_000]


def test_a_difference_that_needs_no_invoice_leaves_the_list(books, manager, post):
    ege = books.customer(code="E1")
    books.invoice(ege, 100_000, kind="opening", currency="EUR", rate=Decimal(55))
    books.pay(ege, 100_000, currency="EUR", rate=Decimal(56))
    before, stale = books.accounts(), {"customer": "E1", "is_gain": True, "amount": 1}
    assert post.api.post("/exchange-differences/dismiss", json=stale).status_code == 409

    manager.submit("/exchange", "/exchange/dismiss")
    assert (post.api.get("/exchange-differences").json(), books.accounts()) == ([], before)
    [record] = post.api.get("/exchange-invoices").json()["items"]
    manager.submit("/exchange", f"/exchange/{record['id']}/cancel")
    assert [each["amount"] for each in post.api.get("/exchange-differences").json()] == [100_000]


def test_an_invoice_may_be_named_by_the_end_of_its_number(books):
    ege = books.customer()
    numbers = ("KRD2026000000458", "KRD2026000001458", "KRD2026000000077", "ABC2026000000077")
    first, second, *_rest = (books.invoice(ege, 100_00, number=number) for number in numbers)
    assert books.ask(typed_numbers.named_in, ege, "458, 1458") == [first, second]
    for unclear in ("77", "58", "-"):
        with pytest.raises(NotFound):
            books.ask(typed_numbers.named_in, ege, unclear)


def test_revaluation_totals_no_differences_while_a_rate_is_missing(books, manager):
    for currency in ("USD", "EUR"):
        books.invoice(books.customer(currency), 100_00, currency=currency, rate=Decimal(40))
    manager.submit("/rates", date="31.12.2026", currency="USD", rate="43")
    assert manager.text("/revaluation").count("₺300,00") == 1
    manager.submit("/rates", date="31.12.2026", currency="EUR", rate="44")
    assert "₺700,00" in manager.text("/revaluation")
