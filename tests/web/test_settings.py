import re
from decimal import Decimal

from tahsil.companies import audit
from tahsil.companies import service as companies
from tahsil.people import service as people
from tahsil.people.roles import Role


def test_the_company_form_keeps_what_was_typed_and_the_change_is_logged(web):
    owner = web.signed_in()
    refused = owner.submit("/settings/company", city="<i>İzmir", rounding_tolerance="çok")
    assert refused.status_code == 422
    assert 'value="&lt;i&gt;İzmir"' in refused.text and "rounding_tolerance-error" in refused.text
    owner.submit("/settings/company", city="=İzmir", rounding_tolerance="2,50")
    assert web.books.ask(companies.current).rounding_tolerance == 250
    assert "Kuruş farkı sınırı: ₺2,50" in owner.text("/settings/audit")
    assert "Firma bilgileri değiştirildi" in owner.get("/settings/audit?export=listing.csv").text


def test_an_account_shown_to_payers_needs_a_true_iban(web):
    owner, page = web.signed_in(), "/settings/bank-accounts"
    assert (
        owner.submit(page, name="Banka", number="TR33 0006 1005 1978 6457 8413 27").status_code
        == 422
    )
    added = owner.submit(page, name="Banka", number="tr330006100519786457841326")
    assert "TR33 0006 1005 1978 6457 8413 26" in added.text


def test_the_companys_own_codes_reach_the_books(web):
    web.books.invoice(web.books.customer(), 500)
    accountant = web.signed_in("accountant")
    assert accountant.submit("/settings/account-codes", sales="=1+1").status_code == 422
    accountant.submit("/settings/account-codes", sales="600.01")
    assert web.books.accounts() == {"120": 500, "600.01": -500}


def test_a_person_is_invited_and_removed_but_never_the_last_owner(web):
    owner, guest, page = web.signed_in(), web.visitor(), "/settings/people"
    link = re.search(
        r"/invitation/[\w-]+", owner.submit(page, email="Yeni@ornek.co", role="manager").text
    )
    guest.submit(link[0], name="Yeni Kişi", password="uzun bir parola")
    assert guest.get(page).status_code == 403
    assert owner.submit(page, f"{page}/{owner.user_id}/role", role="viewer").status_code == 422
    owner.submit(page, owner.page(page).xpath("//form/@action[contains(., '/remove')]")[-1])
    assert guest.get("/settings/account").status_code == 303


def test_an_owner_cannot_reset_someone_who_is_in_another_company_too(web, other_books):
    owner, shared = web.signed_in(), web.signed_in("viewer")
    action = f"/settings/people/{shared.user_id}/reset"
    link = re.search(r"/reset/[\w-]+", owner.submit("/settings/people", action).text)[0]
    other_books.do(people.add_member, shared.user_id, Role.OWNER)
    assert owner.submit("/settings/people", action).status_code == 422
    assert owner.submit(link, password="sahibin seçtiği parola").status_code == 422


def test_a_key_is_shown_once_and_stops_working_when_revoked(web):
    owner, page = web.signed_in(), "/settings/api-keys"
    key = re.search(r"tahsil_[\w-]{43}", owner.submit(page, name="ERP").text)[0]
    assert key not in owner.get(page).text

    def status():
        return (
            web.visitor()
            .get("/api/v1/reports/aging", headers={"Authorization": f"Bearer {key}"})
            .status_code
        )

    assert status() == 200
    owner.submit(page, owner.page(page).xpath("//form/@action[contains(., '/revoke')]")[0])
    assert status() == 401


def test_the_audit_log_puts_stored_values_into_words(web):
    stored = {"channel": "email", "rate": Decimal("48.5"), "amount_max": 150_000, "language": "tr"}
    web.books.do(lambda tx: audit.record(tx, "Settings changed", **stored))
    details = web.signed_in().page("/settings/audit").xpath("//td/small/text()")
    assert {
        "E-posta",
        "Döviz kuru: 48,5",
        "Tek ödemede en çok: ₺1.500,00",
        "Mesajların dili: Türkçe",
    } <= {part for text in details for part in text.split(" · ")}
