from tahsil.companies import service as companies
from tahsil.monthend import letters, mailings
from tests.support.books import day
from tests.support.jobs import run_jobs


def test_the_accountant_locks_and_only_the_owner_unlocks_with_a_reason(web, books):
    accountant, owner = web.signed_in("accountant"), web.signed_in("owner")
    assert "31.12.2026" in accountant.submit("/month-end", "/month-end/lock").text
    assert accountant.act("/month-end/unlock", reason="x").status_code == 403
    assert owner.submit("/month-end", "/month-end/unlock").status_code == 422
    owner.submit("/month-end", "/month-end/unlock", reason="Eksik fatura")
    assert books.ask(companies.current).locked_through == day("2026-11-30")

    api = web.api("owner")
    assert api.post("/month-end/lock", json={"through": "2026-12-31"}).json() == {
        "through": "2026-12-31"
    }
    assert api.get("/month-end").json()["locked_through"] == "2026-12-31"


def test_a_customer_disputes_through_the_link_and_staff_see_the_difference(web, books):
    books.invoice(books.customer(code="E1"), 100_000)
    made = (
        web.api("accountant")
        .post("/letters", json={"customer": "E1", "as_of": "2026-12-31"})
        .json()
    )
    customer, link = web.visitor(), made["url"].removeprefix(web.url)
    assert "₺1.000,00" in customer.text(link)
    assert customer.get(f"{link}/pdf").content.startswith(b"%PDF")
    assert customer.get(link[:-9] + link[-9:].swapcase()[::-1] + "x").status_code == 404

    late = customer.fields(link, f"{link}/agree") | {"name": "Başkası"}
    figure = {"figures.0.amount": "100", "figures.0.side": "credit"}
    assert "Teşekkür" in customer.submit(link, f"{link}/dispute", name="Ayşe", **figure).text
    assert customer.post(f"{link}/agree", data=late).status_code == 409

    staff = web.signed_in("viewer")
    assert "₺1.100,00 fark var" in staff.text(f"/letters/{made['id']}")
    assert "Mutabık değil Ayşe" in staff.text("/letters?state=disputed")


def test_letters_to_all_show_progress_and_who_could_not_be_mailed(web, books):
    books.invoice(books.customer("Ege Moda"), 100_000)
    manager = web.signed_in("manager")
    page = manager.submit("/month-end", "/mailings", kind="letters").url.path
    assert "Hazırlanıyor" in manager.text(page)
    run_jobs(books.database)
    assert "Gönderilemeyenler" in manager.text(page) and manager.text(page).count("Ege Moda") == 1
    [letter] = books.ask(letters.pages().after, 0, 9)
    link = books.ask(letters.path, letter.id)
    assert link not in web.signed_in("viewer").get(f"/letters/{letter.id}").text
    manager.submit(f"/letters/{letter.id}", f"/letters/{letter.id}/withdraw")
    assert web.visitor().get(link).status_code == 404


def test_the_reason_for_skipping_a_customer_does_not_repeat_the_name(sandbox):
    ege = sandbox.customer("Ege Moda")
    sandbox.invoice(ege, 100_000)
    id = sandbox.do(mailings.start, mailings.LETTERS, day("2026-12-31"), [ege])
    run_jobs(sandbox.database)
    [skipped] = sandbox.ask(mailings.SKIPPED.after, 0, 9, id=id)
    assert (skipped.name, skipped.problem) == (
        "Ege Moda",
        "E-posta alan bir yetkili kayıtlı değil.",
    )
