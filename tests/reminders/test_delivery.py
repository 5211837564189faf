"""Reminders on their way through a real mail server and the services' stand-ins."""

import asyncio
import hmac
import json
from functools import partial

import pytest
from msgspec.structs import replace

from tahsil.companies import bank_accounts
from tahsil.core.errors import Forbidden
from tahsil.jobs import outbox
from tahsil.messaging import accounts, delivery, statuses
from tahsil.reminders import policy, sending, sequences
from tahsil.reminders.planner import Step
from tahsil.upkeep.hooks import after_restore
from tests.support.jobs import run_jobs
from tests.support.messaging import HANG_UP
from tests.support.reminders import (
    call_reasons,
    debtor,
    live_until,
    send_statement,
    sent,
    sent_times,
    switch_on,
)

MOBILE = "0532 111 22 33"


def chase(books, **contact):
    customer = debtor(books, **contact)
    books.invoice(customer, 10_000_00, due="2027-01-04")
    switch_on(books)
    return customer


def states(books):
    return [(message.channel, message.state) for message in sent(books)]


@pytest.mark.parametrize("address", ["", "http://127.0.0.1:8000"])
def test_without_a_public_address_the_mail_has_bank_details_and_no_dead_link(
    books, outside, monkeypatch, address
):
    monkeypatch.setenv("TAHSIL_PUBLIC_URL", address)
    books.do(bank_accounts.add, "Banka", "TR330006100519786457841326", is_shown_to_payers=True)
    outside.connect(books, "email")
    chase(books)
    run_jobs(books.database)
    [text] = outside.texts
    assert "TR33 0006" in text and "http" not in text and "ödemek için" not in text
    assert states(books) == [("email", "sent")]


def test_a_refused_address_falls_back_and_is_not_retried_or_in_anyones_way(books, outside):
    outside.connect(books, "email", "sms")
    outside.mail.refusals["ayse@example.org"] = "550 No such user"
    chase(books, phone=MOBILE)
    chase(books, name="Urla Giyim", email="urla@example.org")
    live_until(books, "2027-01-08 17:00")
    assert sorted(outside.mail.asked) == ["ayse@example.org", "urla@example.org"]
    assert sorted(states(books)) == [("email", "failed"), ("email", "sent"), ("sms", "sent")]
    assert "10.000,00 TL" in outside.service.to("/send")[0].json["messages"][0]["text"]


def test_a_retry_waits_for_the_morning_and_asks_for_what_is_owed_by_then(books, outside, clock):
    outside.connect(books, "email")
    clock.set("2027-01-04 17:59:55")
    customer = chase(books)
    outside.mail.refusals["ayse@example.org"] = "451 Try later"
    run_jobs(books.database)
    outside.mail.refusals.clear()
    books.pay(customer, 4_000_00, "2027-01-04")
    live_until(books, "2027-01-06 17:00")
    assert sent_times(books) == ["01-05 10:00"]
    assert "₺6.000,00" in outside.texts[0]


def test_a_wrong_password_costs_no_step_and_holds_up_no_other_company(books, other_books, outside):
    books.do(accounts.save, "email", replace(outside.mail.account, password="eski"))
    outside.connect(other_books, "email")
    chase(books)
    chase(other_books, email="other@example.org")
    live_until(books, "2027-01-04 11:00")
    assert outside.mail.envelopes == [["other@example.org"]]
    assert "535" in books.ask(accounts.faults)["email"] and call_reasons(books) == []
    outside.connect(books, "email")
    live_until(books, "2027-01-04 12:00")
    assert states(books) == [("email", "sent")]


def test_a_crash_while_sending_never_sends_twice(books, outside):
    outside.connect(books, "email")
    customer = chase(books)
    books.do(outbox.schedule, policy.SEND_JOB, books.database.clock(), key=str(customer))
    underway = books.do(sending.begin, customer)
    books.do(partial(delivery.mark_leaving, underway.message.id))
    live_until(books, "2027-01-08 17:00")
    assert (states(books), outside.texts) == ([("email", "unknown")], [])


def test_a_worker_that_stalls_before_the_mail_leaves_is_replaced_and_sends_no_second(
    books, outside
):
    outside.connect(books, "email")
    stalled = books.do(sending.begin, chase(books))
    live_until(books, "2027-01-04 11:00")

    async def leaving():
        books.do(partial(delivery.mark_leaving, stalled.message.id))

    with pytest.raises(delivery.TakenOver):
        asyncio.run(delivery.transmit(stalled.parcel, leaving))
    assert (states(books), len(outside.texts)) == ([("email", "sent")], 1)


@pytest.mark.parametrize(("reported", "state"), [(True, "delivered"), (False, "failed")])
def test_an_sms_that_timed_out_is_settled_by_asking_and_never_sent_again(
    books, outside, reported, state
):
    outside.connect(books, "sms")
    outside.service.script["/send"] = [HANG_UP]
    chase(books, phone=MOBILE)
    run_jobs(books.database)
    assert states(books) == [("sms", "unknown")]
    if reported:
        outside.service.reports = [{"jobId": "9", "number": "5321112233", "status": "DELIVERED"}]
    live_until(books, "2027-01-05 17:00")
    assert states(books) == [("sms", state)]
    assert call_reasons(books) == ([] if reported else ["unreachable"])
    [only] = outside.service.to("/send")
    assert only.json["stopAt"] == "2027-01-04T18:00:00+03:00"


def test_whatsapp_needs_an_opt_in_and_its_status_only_moves_forward(books, outside):
    outside.connect(books, "email", "whatsapp")
    books.do(sequences.change, books.company_id, steps=[Step(0, ("sms", "whatsapp", "email"))])
    chase(books, name="Urla Giyim", phone=MOBILE)
    chase(books, name="Işık Moda", phone=MOBILE, gets_whatsapp=True)
    run_jobs(books.database)
    [call] = outside.service.to("/messages")
    assert call.json["template"]["components"][0]["parameters"][0]["text"] == "Işık Moda"

    news = [{"id": "wamid.1", "status": status, "by": "Işık"} for status in ("read", "delivered")]
    body = json.dumps({"entry": [{"changes": [{"value": {"statuses": news}}]}]}).encode()
    signature = "sha256=" + hmac.new(b"app secret", body, "sha256").hexdigest()
    with pytest.raises(Forbidden):
        books.ask(statuses.authentic_statuses, body + b" ", signature)
    books.do(statuses.apply_statuses, books.ask(statuses.authentic_statuses, body, signature))
    assert sorted(states(books)) == [("email", "sent"), ("whatsapp", "read")]


def test_a_restored_copy_repeats_nothing_and_waits_to_be_switched_on(books, outside, clock):
    outside.connect(books, "email")
    books.do(send_statement, chase(books))
    taken_at = clock.now
    clock.set("2027-01-12 12:00")
    books.do(after_restore, taken_at)
    assert not books.ask(policy.current).is_on
    switch_on(books)
    live_until(books, "2027-01-18 12:00")
    assert [mail["Date"].datetime.day for mail in outside.mail.received] == [18]
