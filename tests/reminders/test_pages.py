import hmac
import json

import pytest

from tahsil.cards import links
from tahsil.customers import contacts
from tahsil.messaging import accounts, hours, webhooks
from tahsil.messaging.channels import network
from tahsil.reminders import disputes, promises, sequences
from tests.support.browser import violations
from tests.support.jobs import run_jobs
from tests.support.messaging import loopback
from tests.support.reminders import call_reasons, debtor, sent, switch_on


@pytest.fixture
def engine():
    return "sqlite"


def test_a_manager_edits_a_step_switches_on_and_reads_the_message_in_the_inbox(
    site, sandbox, browse
):
    sandbox.invoice(debtor(sandbox), 18_000_00, due="2027-01-04")
    page = browse(site.signed_in("manager", sandbox))
    page.goto("/reminders/sequences")
    page.locator(".step.is-due").get_by_text("Düzenle").click()
    body = page.locator("[name=tr_body]")
    body.fill("Merhaba, borcunuz {tutr}")
    page.locator("[data-preview]").get_by_text("{tutar} olabilir mi?").wait_for()
    page.get_by_role("button", name="Kaydet").click()
    page.locator(".field-error").get_by_text("{tutr}").wait_for()

    body.fill("Merhaba <b>, borcunuz ")
    page.get_by_role("button", name="{tutar}").click()
    page.locator("[data-preview]").get_by_text("Merhaba <b>, borcunuz ₺18.450,00").wait_for()
    page.locator("[name=to]").fill("ben@example.com")
    page.locator("[data-test]").click()
    page.locator("#test-result").get_by_text("deneme kutusunda").wait_for()
    assert violations(page) == []
    page.get_by_role("button", name="Kaydet").click()

    page.get_by_role("link", name="Sıradakiler").click()
    page.get_by_role("button", name="Hatırlatmaları aç").click()
    page.get_by_text("Hatırlatmalar açık.").wait_for()
    run_jobs(sandbox.database)
    page.get_by_role("link", name="Gönderilenler").click()
    page.get_by_role("link", name="Ege Moda").click()
    assert "Merhaba <b>, borcunuz ₺18.000,00" in page.locator(".letter").inner_text()
    assert list(sandbox.ask(sequences.get, sandbox.company_id).step(0).templates) == ["tr"]


def test_a_rep_phones_their_own_customers_and_logs_a_promise_in_one_step(site, sandbox):
    rep = site.signed_in("sales", sandbox)
    own, other = (
        debtor(sandbox, phone="0532 111 22 33", rep_id=rep.user_id),
        debtor(sandbox, "Urla"),
    )
    for customer in (own, other):
        sandbox.invoice(customer, 5_000_00, "2026-10-01")
    switch_on(sandbox)
    run_jobs(sandbox.database)
    for address in ("/reminders", "/reminders/messages", "/reminders?export=listing.csv"):
        assert "Ege Moda" in rep.get(address).text and "Urla" not in rep.get(address).text
    assert (
        rep.get(f"/reminders/messages/{sent(sandbox, customer_id=other)[0].id}").status_code == 404
    )
    assert (
        rep.get(f"/customers/{own}/whatsapp").headers["location"].startswith("https://wa.me/9053")
    )

    assert rep.submit("/reminders", f"/customers/{own}/calls").status_code == 422
    done = rep.submit("/reminders", f"/customers/{own}/calls", day="15.01.2027")
    assert "Bugün aranacak kimse yok" in done.text
    assert [promise.lira for promise in sandbox.ask(promises.of, own)] == [5_000_00]


def test_a_payer_promises_a_day_and_disputes_only_their_own_invoice(site, sandbox):
    customer = debtor(sandbox)
    invoice, foreign = (sandbox.invoice(c, 5_000_00) for c in (customer, debtor(sandbox, "Urla")))
    payer, path = site.visitor(), sandbox.ask(links.path, customer)
    assert "15.01.2027" in payer.submit(path, f"{path}/promise", day="15.01.2027").text
    dispute = path, f"{path}/dispute"
    assert payer.submit(*dispute, reason="Eksik", invoice_id=foreign).status_code == 404
    assert payer.submit(*dispute, reason="Eksik geldi", amount="1.250,00").status_code == 200
    assert sandbox.ask(disputes.by_invoice) == {invoice: 1_250_00}
    assert call_reasons(sandbox) == ["dispute"]


def test_an_owner_sets_up_mail_tests_it_and_never_sees_the_password_again(web, books, outside):
    owner, account, home = web.signed_in(), outside.mail.account, "/settings/channels"
    typed = {"host": account.host, "port": account.port, "sender": account.sender, "username": "m"}
    owner.submit(home, f"{home}/email", password="yanlis-parola", **typed)
    assert "Kuruldu" in owner.text(home) and "Hazır" not in owner.text(home)
    refused = owner.submit(home, f"{home}/test", to="ben@example.com")
    assert "535" in refused.text and "yanlis-parola" not in refused.text
    assert "E-posta çalışmıyor" in owner.text("/reminders")
    owner.submit(home, f"{home}/email", password="parola")
    owner.submit(home, f"{home}/test", to="ben@example.com")
    assert outside.mail.envelopes == [["ben@example.com"]] and not books.ask(accounts.faults)


def test_a_webhook_to_an_internal_address_is_refused_when_it_is_entered(web, books, monkeypatch):
    monkeypatch.setattr(network, "configured", lambda: loopback(allow_internal=False))
    refused = web.signed_in().submit("/settings/webhooks", url="https://erp.example.com/in")
    assert "iç ağ adresi" in refused.text and books.ask(webhooks.every) == []


def test_the_calendar_takes_a_bridge_week(web, books):
    manager, home = web.signed_in("manager"), "/settings/calendar"
    page = manager.submit(home, f"{home}/close", first="20.05.2027", last="21.05.2027")
    assert "Kurban Bayramı" in page.text
    manager.submit(home, f"{home}/reopen")
    assert [str(day) for day in books.ask(hours.calendar).closed_days] == ["2027-05-21"]


def test_whatsapp_is_answered_only_with_the_companys_own_secrets(web, books, outside):
    outside.connect(books, "whatsapp")
    meta, hook = web.visitor(), f"/hooks/whatsapp/{books.company_id}"
    assert meta.get(f"{hook}?hub.verify_token=verify&hub.challenge=42").text == "42"
    assert meta.get(f"{hook}?hub.verify_token=other&hub.challenge=42").status_code == 404
    body = json.dumps({"entry": []}).encode()
    signed = {
        "X-Hub-Signature-256": "sha256=" + hmac.new(b"app secret", body, "sha256").hexdigest()
    }
    assert meta.post(hook, content=body, headers=signed).status_code == 200
    assert meta.post(hook, content=body).status_code == 403


def test_invoices_go_in_bulk_and_a_remainder_is_written_off(site, sandbox):
    customer, manager = debtor(sandbox), site.signed_in("manager", sandbox)
    new, old = sandbox.invoice(customer, 900_00, "2027-01-04"), sandbox.invoice(customer, 500_00)
    sandbox.pay(customer, 470_00, invoices=[old])
    manager.submit("/reminders/invoices", "/reminders/invoices/all")
    run_jobs(sandbox.database)
    [message] = sent(sandbox)
    assert manager.get(f"/reminders/messages/{message.id}/attachment").content[:4] == b"%PDF"
    manager.submit("/reminders/attention", f"/reminders/remainders/{old}/write-off")
    assert manager.act(f"/reminders/remainders/{new}/write-off").status_code == 409
    assert (sandbox.open(old), sandbox.open(new)) == (0, 900_00)


def test_the_api_plans_holds_and_lists_messages(site, sandbox):
    api = site.api("manager", sandbox)
    invoice = sandbox.invoice(debtor(sandbox, code="C1"), 5_000_00, due="2027-01-14", number="A1")

    def planned():
        plan = api.get("/reminders/plan?from=2027-01-04&to=2027-01-31").json()
        return [each["at"][8:10] for each in plan["reminders"]]

    steps = {"name": "Kısa", "steps": [{"offset": 1}, {"offset": 5}]}
    sequence = api.post("/reminders/sequences", json=steps).json()["id"]
    api.post("/reminders/followers", json={"customer": "C1", "sequence": sequence})
    assert planned() == ["15", "19"]
    api.post("/reminders/promises", json={"customer": "C1", "amount": 100, "day": "2027-01-20"})
    assert planned() == ["21"]
    api.post("/reminders/disputes", json={"invoice": "A1", "reason": "Eksik"})
    assert planned() == []
    assert [hold["kind"] for hold in api.get("/reminders/holds").json()["items"]] == [
        "promise",
        "dispute",
    ]
    assert api.post(f"/invoices/{invoice}/send").status_code == 202
    [message] = api.get("/messages").json()["items"]
    assert (message["customer"], message["state"]) == ("C1", "inbox")


def test_holds_are_set_and_lifted_on_the_customers_and_the_invoices_page(site, sandbox):
    customer, manager = debtor(sandbox), site.signed_in("manager", sandbox)
    invoice = sandbox.invoice(customer, 5_000_00, due="2027-01-14")
    theirs, its = f"/customers/{customer}", f"/invoices/{invoice}"
    switch_on(sandbox)
    assert "Sıradaki: 11.01.2027" in manager.text(theirs)
    manager.submit(its, f"{theirs}/pauses", through="12.01.2027")
    assert "Sıradaki: 13.01.2027" in manager.text(theirs)
    assert "₺5.000,00 itirazlı" in manager.submit(its, f"{its}/disputes", reason="Eksik").text
    assert "Sıradaki:" not in manager.text(theirs)
    [dispute] = sandbox.ask(disputes.every_open)
    manager.submit(theirs, f"/reminders/disputes/{dispute.id}/end", outcome="rejected")
    assert "Sıradaki:" in manager.text(theirs)
    assert "Sıradaki:" not in manager.submit(theirs, f"{theirs}/sequence", sequence_id="").text
    assert "ekstreniz ektedir" in manager.submit(theirs, f"{theirs}/send-statement").text
    assert "belgeniz ektedir" in manager.submit(its, f"{its}/send").text


def test_a_contact_opts_out_and_the_customer_is_phoned_instead(site, sandbox):
    customer, other = debtor(sandbox, phone="0532 111 22 33"), debtor(sandbox, "Urla")
    sandbox.invoice(customer, 5_000_00, due="2027-01-04")
    payer, stop = site.visitor(), sandbox.ask(links.path, customer) + "/stop"

    def takes(id):
        [contact] = sandbox.ask(contacts.of, id)
        return contact.gets_email, contact.gets_sms

    assert payer.submit(stop, stop, address="ayse").status_code == 422
    assert "kayıtlarımızda varsa" in payer.submit(stop, stop, address="biri@example.org").text
    assert takes(customer) == (True, True)
    assert "kayıtlarımızda varsa" in payer.submit(stop, stop, address=" Ayse@Example.org ").text
    assert (takes(customer), takes(other)) == ((False, True), (True, True))
    payer.submit(stop, stop, address="(532) 111 2233")
    switch_on(sandbox)
    run_jobs(sandbox.database)
    assert (sent(sandbox), call_reasons(sandbox)) == ([], ["unreachable"])
