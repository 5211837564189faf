import io
import json
import subprocess
import sys
import zipfile

from tahsil.customers.tables import contacts
from tahsil.jobs import outbox
from tahsil.messaging.tables import messages
from tahsil.people.tokens import hashed
from tahsil.upkeep import backups
from tests.support.snapshots import rows_of


def test_the_health_page_notices_a_worker_that_is_not_running(web, clock):
    owner = web.signed_in()
    backups.daily(web.books.database)
    web.books.do(outbox.enqueue, "any")
    assert "Geciken iş yok" in owner.text("/settings/health")
    clock.advance(minutes=6)
    page = owner.text("/settings/health")
    assert "1 iş gecikti" in page and "04.01.2027 10:00 Yolunda" in page


def test_metrics_need_the_operators_token(web, monkeypatch):
    client, token = web.visitor(), {"Authorization": "Bearer metrik"}
    assert client.get("/metrics", headers={"Authorization": "Bearer"}).status_code == 404
    monkeypatch.setenv("TAHSIL_METRICS_TOKEN", "metrik")
    assert client.get("/metrics").status_code == 404
    web.books.do(outbox.enqueue, "any")
    assert 'tahsil_outbox_jobs{state="due"} 1.0' in client.get("/metrics", headers=token).text


def test_the_export_holds_all_of_one_company_and_no_credential(web, other_books):
    web.books.invoice(web.books.customer("Bizim Cari"), 1_234)
    other_books.customer("Başkasının Carisi")
    owner, key = web.signed_in(), web.api().headers["authorization"].split()[1]
    with zipfile.ZipFile(io.BytesIO(owner.get("/settings/export").content)) as archive:
        assert [json.loads(line)["lira"] for line in archive.open("lines.jsonl")] == [1_234, -1_234]
        whole = b"".join(map(archive.read, archive.namelist())).decode()
    assert "Bizim Cari" in whole
    assert not any(secret in whole for secret in ("Başkasının", hashed(key), hashed(owner.token)))


def test_an_anonymised_contact_is_gone_from_every_table(site, demo):
    books = site.books = demo
    with books.read() as tx:
        message = next(each for each in tx.find_all(messages) if each.channel == "email")
        contact = tx.find(contacts, customer_id=message.customer_id)
    assert contact.email in message.recipients
    assert site.signed_in().act("/settings/anonymise", contact_id=contact.id).status_code == 303
    left = [
        name
        for name, rows in rows_of(books).items()
        if contact.email in str(rows) or contact.phone in str(rows)
    ]
    assert left == []


FAILING = """
import logging, sys, structlog
from tahsil.server import logs
logs.configure()
try:
    try:
        int(sys.argv[1])
    except ValueError as error:
        raise KeyError(sys.argv[1]) from error
except KeyError:
    structlog.get_logger().exception("job.failed")
    logging.getLogger("pool").error("could not send %s", sys.argv[1], exc_info=True)
"""


def test_the_log_says_where_an_error_arose_but_not_what_it_quoted():
    words = [sys.executable, "-c", FAILING, "/pay/T0KEN"]
    log = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    lines = [json.loads(line) for line in log.splitlines()]
    assert [line["event"] for line in lines] == ["job.failed", "library"]
    assert all(
        "ValueError" in line["exception"] and "line 7" in line["exception"] for line in lines
    )
    assert "T0KEN" not in log
