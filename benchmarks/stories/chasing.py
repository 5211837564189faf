"""Reminders, holds, messages and channels. The company is a sandbox, so nothing is sent."""

import hmac
from datetime import timedelta
from urllib.parse import urlsplit

from benchmarks.pages import week
from tahsil.jobs import outbox
from tahsil.jobs import tables as jobs
from tahsil.messaging import messages
from tahsil.messaging import tables as messaging

_STEP = {
    "days": 5,
    "channels": "email",
    "tr_subject": "Hatırlatma",
    "tr_body": "Merhaba",
    "tr_sms": "Merhaba",
    "en_subject": "Reminder",
    "en_body": "Hello",
    "en_sms": "Hello",
}


def switching(desk):
    desk.form("/reminders/switch-off")
    version = desk.get("/reminders/upcoming?whole=1", about="whole, switched off").field("version")
    desk.form("/reminders/switch-on", version=version)
    desk.form("/reminders/release")


def remainders(desk):
    desk.form("/reminders/minimum", minimum=50)
    invoice = desk.invoice(lira=3, due_on=desk.today)
    desk.form(f"/reminders/remainders/{invoice['id']}/write-off")


def holds(desk):
    customer, soon = desk.customer(), desk.today + timedelta(5)
    id, code, invoice = customer["id"], customer["code"], desk.invoice(customer, due_on=desk.today)
    desk.api(f"/customers/{id}/contacts", phone="0532 123 45 67")
    desk.get(f"/customers/{id}/whatsapp")
    link, payer = urlsplit(desk.api("/pay-links", customer=code)["url"]).path, desk.client()
    desk.form(f"{link}/promise", payer, day=soon)
    desk.form(f"/reminders/promises/{desk.newest('promises').id}/withdraw")
    desk.form(f"/customers/{id}/calls", outcome="spoke", note="Dönecekler.")
    desk.api("/reminders/calls", customer=code, outcome="spoke")
    desk.api("/reminders/promises", customer=code, amount=10_00, day=soon)
    desk.form(f"/customers/{id}/pauses", through=soon)
    desk.form(f"/reminders/pauses/{desk.newest('pauses').id}/end")
    desk.api(f"/reminders/pauses/{desk.api('/reminders/pauses', customer=code)['id']}/end")
    desk.form(f"/invoices/{invoice['id']}/disputes", reason="Renk farkı")
    desk.form(f"/reminders/disputes/{desk.newest('disputes').id}/end", outcome="rejected")
    dispute = desk.api("/reminders/disputes", invoice=invoice["number"], reason="Renk farkı")
    desk.api(f"/reminders/disputes/{dispute['id']}/end", outcome="rejected")
    desk.form(
        f"{link}/dispute", payer, invoice_id=desk.invoice(customer)["id"], reason="Renk farkı"
    )
    desk.get(f"{link}/stop", payer)
    desk.form(f"{link}/stop", payer, address="muhasebe@example.com")


def sequences(desk):
    desk.form("/reminders/sequences", name=f"Plan {desk.serial()}")
    id, steps = desk.newest("reminder_sequences").id, [{"offset": 1, "channels": ["email"]}]
    path = f"/reminders/sequences/{id}"
    desk.api(path, "PUT", name=f"Plan {desk.serial()}", steps=steps)
    desk.form(f"{path}/name", name=f"Plan {desk.serial()}")
    desk.get(f"{path}/step")
    desk.form("/reminders/preview", **_STEP)
    desk.form("/reminders/test", **_STEP, to="deneme@example.com")
    desk.form(f"{path}/step", **_STEP)
    desk.form(f"{path}/step/delete", at=5)
    desk.form(f"/customers/{desk.largest.id}/sequence", sequence_id=id)
    desk.api("/reminders/followers", customer=desk.largest.code, sequence=str(id))
    desk.form(f"{path}/delete")
    other = desk.api("/reminders/sequences", name=f"Plan {desk.serial()}", steps=steps)
    desk.form(f"/reminders/sequences/{other['id']}/delete")


def sending_invoices(desk):
    desk.form("/reminders/invoices", invoices=desk.invoice()["id"])
    desk.form("/reminders/invoices/all")
    desk.form("/reminders/invoices/automatic")


def sending_a_statement(desk):
    start, end = week(desk.today)
    desk.form(
        f"/customers/{desk.largest.id}/send-statement", start=start, end=end, about="one week"
    )
    id = desk.newest("messages").id
    desk.get(f"/reminders/messages/{id}/attachment")
    desk.books.do(lambda tx: tx.update(messaging.messages, id, state=messages.FAILED))
    desk.form(f"/reminders/messages/{id}/again")


def channels(desk):
    path = "/settings/channels"
    desk.form(f"{path}/test", channel="email", to="deneme@example.com")
    server = {"host": "127.0.0.1", "port": desk.port, "security": "none"}
    desk.form(f"{path}/email", sender="muhasebe@example.com", **server)
    desk.form(f"{path}/sms", username="8500000000", sender="DENEME", password="parola")
    secrets = {"access_token": "token", "app_secret": "secret", "verify_token": "verify"}
    desk.form(f"{path}/whatsapp", phone_number_id="1055", template="hatirlatma", **secrets)
    hook, body = f"/hooks/whatsapp/{desk.books.company_id}", _whatsapp_status(desk)
    desk.get(f"{hook}?hub.verify_token=verify&hub.challenge=1")
    signature = {"X-Hub-Signature-256": f"sha256={hmac.new(b'secret', body, 'sha256').hexdigest()}"}
    desk.timed(desk.client(), "POST", hook, body, signature)
    for channel in ("email", "sms", "whatsapp"):
        desk.form(f"{path}/remove", channel=channel)


def _whatsapp_status(desk):
    status = f'{{"id": "wamid.{desk.serial()}", "status": "delivered"}}'
    return f'{{"entry": [{{"changes": [{{"value": {{"statuses": [{status}]}}}}]}}]}}'.encode()


def calendar(desk):
    day = desk.today + timedelta(200)
    desk.form("/settings/calendar", hour=10)
    desk.form("/settings/calendar/close", first=day)
    desk.form("/settings/calendar/reopen", first=day)


def deliveries(desk):
    desk.form("/settings/webhooks", url=f"{desk.url}/healthz", events="payment.recorded")
    id = desk.newest("webhook_endpoints").id
    desk.form(f"/settings/webhooks/{id}/test")
    desk.form(f"/settings/webhooks/{id}/remove")
    for decision in ("retry", "dismiss"):
        desk.books.do(outbox.enqueue, "rates.fetch")
        id = desk.newest("outbox").id
        desk.books.do(lambda tx, id=id: tx.update(jobs.outbox, id, state="dead"))
        desk.form(f"/settings/deliveries/{id}/{decision}")
