from datetime import UTC, date, datetime
from io import BytesIO

import pytest
from msgspec.structs import replace
from pypdf import PdfReader
from standardwebhooks import Webhook

from tahsil.companies import settings
from tahsil.core.errors import Refusal
from tahsil.invoices import events
from tahsil.invoices import service as invoices
from tahsil.invoices.document import Document
from tahsil.jobs.tables import outbox
from tahsil.messaging import accounts, documents, messages, staff, webhooks
from tahsil.messaging.postings import INVOICE_JOB, Mailing
from tahsil.payments import service as payments
from tests.support.jobs import run_jobs
from tests.support.reminders import debtor, live_until, send_statement, sent, sent_times


def pdf_text(mail):
    [attached] = mail.iter_attachments()
    return PdfReader(BytesIO(attached.get_content())).pages[0].extract_text()


def test_an_invoice_a_receipt_and_a_statement_go_with_their_pdf_and_the_link(
    books, outside, monkeypatch
):
    monkeypatch.setenv("TAHSIL_PUBLIC_URL", "https://tahsil.example.com")
    outside.connect(books, "email")
    customer = debtor(books)
    invoice = books.invoice(customer, 10_000_00, number="EGE1")
    payment = books.pay(customer, 4_000_00)
    for send, id in (
        (documents.send_invoice, invoice),
        (documents.send_receipt, payment),
        (send_statement, customer),
    ):
        books.do(send, id)
        run_jobs(books.database)
    for mail, figure in zip(outside.mail.received, ("EGE1", "4.000,00", "6.000,00"), strict=True):
        assert figure in pdf_text(mail)
    assert all("https://tahsil.example.com/pay/" in text for text in outside.texts)
    assert [event.kind for event in books.ask(events.of, invoice)] == ["sent"]


def test_sending_says_what_is_missing_and_a_refused_mail_can_be_sent_again(books, outside):
    invoice = books.invoice(debtor(books), 100_00)
    with pytest.raises(Refusal, match="Kanallar"):
        books.do(documents.send_invoice, invoice)
    outside.connect(books, "email")
    with pytest.raises(Refusal, match="Sessiz"):
        books.do(send_statement, debtor(books, "Sessiz", gets_email=False))
    outside.mail.refusals["ayse@example.org"] = "550 No such user"
    message = books.do(documents.send_invoice, invoice)
    live_until(books, "2027-01-05 10:00")
    assert (len(outside.mail.asked), sent(books)[0].state) == (1, "failed")
    outside.mail.refusals.clear()
    books.do(messages.send_again, message)
    run_jobs(books.database)
    assert sent(books)[0].state == "sent"


def test_new_invoices_go_by_themselves_in_office_hours_and_only_once(books, outside, clock):
    outside.connect(books, "email")
    books.do(settings.save, Mailing(sends_new_invoices=True))
    clock.set("2027-01-04 22:00")
    customer = debtor(books)
    new = books.invoice(customer, 100_00, "2027-01-04")
    old = books.invoice(customer, 100_00, "2026-12-10")
    books.do(invoices.cancel, books.invoice(customer, 100_00, "2027-01-04"))
    live_until(books, "2027-01-05 11:00")
    unsent = books.ask(documents.UNSENT.after, 0, 9, since=date(2026, 11, 1))
    assert [invoice.id for invoice in unsent] == [old]
    books.do(documents.send_invoices, [new, old])
    run_jobs(books.database)
    assert sent_times(books) == ["01-05 10:00", "01-05 11:00"]


def test_more_invoices_than_one_transaction_takes_are_each_queued_once(web, books, outside, clock):
    outside.connect(books, "email")
    clock.set("2027-01-04 11:00")
    customer, today = debtor(books), date(2027, 1, 4)
    with books.write() as tx:
        numbers = map(str, range(documents.BULK_MAX + 1))
        ids = [invoices.issue(tx, Document(customer, n, today, today, 100_00)) for n in numbers]
    manager = web.signed_in("manager")
    for _twice in range(2):
        assert manager.act("/reminders/invoices/all").status_code == 303
        queued = books.ask(lambda tx: tx.find_all(outbox, kind=INVOICE_JOB))
        assert sorted(int(job.key) for job in queued) == ids


def test_an_invitation_is_mailed_once_mail_is_set_up_and_its_link_is_not_kept(books, outside):
    invitation = "yeni@example.org", "Davet", "https://tahsil.example.com/join/gizli"
    assert not books.do(staff.mail, *invitation)
    outside.connect(books, "email")
    assert books.do(staff.mail, *invitation)
    run_jobs(books.database)
    assert "gizli" in outside.texts[0]
    assert "gizli" not in repr(books.ask(lambda tx: tx.find_all(outbox))) and not sent(books)


def test_a_stored_password_is_not_handed_to_another_server(books, outside):
    outside.connect(books, "email")
    blank = replace(outside.mail.account, password="")
    books.do(accounts.save, "email", blank)
    assert books.ask(accounts.load, "email").password == "parola"
    with pytest.raises(Refusal) as refusal:
        books.do(accounts.save, "email", replace(blank, host="other.example.com"))
    assert refusal.value.field == "password"


def test_webhooks_tell_of_an_invoices_life_and_verify(books, outside, clock):
    clock.set(datetime.now(UTC))
    endpoint = books.do(webhooks.add, outside.service.url, list(webhooks.EVENTS))
    customer = books.customer(code="120.01")
    books.invoice(customer, 100_00, "2025-01-02", number="A1")
    books.pay(customer, 40_00, "2025-01-03")
    books.do(payments.reverse, books.pay(customer, 60_00, "2025-01-04"))
    with pytest.raises(ZeroDivisionError), books.write() as tx:
        payments.record(tx, customer, payments.Money(1, tx.today, "cash"))
        raise ZeroDivisionError
    run_jobs(books.database)

    verifier = Webhook(books.ask(webhooks.secret_of, endpoint))
    calls = sorted(outside.service.calls, key=lambda call: call.headers["webhook-id"])
    told = [verifier.verify(call.body, call.headers) for call in calls]
    assert [(event["type"], event["data"].get("amount")) for event in told] == [
        ("invoice.issued", 100_00),
        ("payment.recorded", 40_00),
        ("payment.recorded", 60_00),
        ("invoice.paid", None),
        ("payment.reversed", 60_00),
        ("invoice.reopened", None),
    ]
    assert (told[3]["data"]["number"], told[3]["data"]["customer"]) == ("A1", "120.01")


def test_a_webhook_is_retried_under_one_id_and_stops_when_told_it_is_gone(books, outside):
    books.do(webhooks.add, f"{outside.service.url}/in", ["invoice.issued"])
    outside.service.script["/in"] = [(500, {}), (410, {})]
    customer = books.customer()
    for until in ("2027-01-05 10:00", "2027-01-06 10:00"):
        books.invoice(customer, 100_00)
        live_until(books, until)
    first, second = outside.service.calls
    assert first.headers["webhook-id"] == second.headers["webhook-id"]
    assert not books.ask(webhooks.every)[0].is_active
