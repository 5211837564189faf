"""With many customers a list is worked out a page at a time. It must still be the same list."""

import re
from datetime import date
from decimal import Decimal

import pytest

from tahsil.adjustments import late_rates, lateness
from tahsil.customers import batches
from tahsil.messaging import log
from tahsil.reminders import pauses, plans, promises, tasks
from tahsil.web import drawer, listing
from tests.support.reminders import debtor, send_statement

NAMES = ("Çam", "Ada", "Zey", "Can", "Işık", "İpek", "Ege")
IN_ORDER = ["Ada", "Can", "Çam", "Ege", "Işık", "İpek", "Zey"]
NAME = re.compile(rf"({'|'.join(NAMES)}) Tekstil")


@pytest.fixture
def debtors(books, monkeypatch):
    """All owe, more with each. The third owes only for an invoice that is not due yet."""
    monkeypatch.setattr(batches, "_FIRST_BATCH", 2)
    monkeypatch.setattr(drawer, "CUSTOMERS_WORKED_OUT_AT_ONCE", 3)
    monkeypatch.setattr(listing, "PAGE_ROWS", 4)
    ids = {name: debtor(books, f"{name} Tekstil") for name in NAMES}
    for place, id in enumerate(ids.values(), 1):
        due = "2027-01-11" if id == ids["Zey"] else "2026-12-01"
        books.invoice(id, place * 1_000_00, on="2026-11-01", due=due)
    return ids


def every_page(api, path, **asked):
    items, cursor = [], {}
    while True:
        page = api.get(path, params=asked | cursor | {"limit": 2}).json()
        items += page["items"]
        if page["next_cursor"] is None:
            return items
        cursor = {"cursor": page["next_cursor"]}


def test_the_plan_is_each_customers_own_by_day_and_then_by_name(books, debtors):
    days = date(2027, 1, 4), date(2027, 1, 29)
    with books.read() as tx:
        by_name = [customer for batch in batches.in_name_order(tx) for customer in batch]
        own = [each for customer in by_name for each in plans.of_customer(tx, customer, *days)]
        assert [customer.name.split()[0] for customer in by_name] == IN_ORDER
        assert len({each.at for each in own}) == 5
        assert plans.between(tx, *days) == sorted(own, key=lambda each: each.at)
        assert list(plans.as_needed(tx, *days)) == plans.between(tx, *days)


def test_reminders_are_switched_on_only_from_the_whole_list(web, debtors):
    manager = web.signed_in("manager")
    page = manager.get("/reminders/upcoming").text
    assert "/reminders/switch-on" not in page and "whole=1" in page
    done = manager.submit("/reminders/upcoming?whole=1", "/reminders/switch-on")
    assert "/reminders/switch-off" in done.text


def test_vade_farki_shows_a_total_only_of_the_whole_list(books, web, debtors):
    books.do(late_rates.set_rate, date(2026, 1, 1), Decimal(365))
    manager, address = web.signed_in("manager"), "/late-charges?through=11.12.2026"
    assert "<tfoot" not in manager.get(address).text
    assert "Işık" not in manager.text(address) and "Işık" in manager.text(f"{address}&page=2")
    assert "₺2.500,00" in manager.text(f"{address}&whole=1")
    proposed = every_page(web.api("owner"), "/late-charges", through="2026-12-11")
    assert [each["interest"] // 100_00 for each in proposed] == [2, 4, 1, 7, 5, 6]


@pytest.mark.parametrize("address", ["/late-charges?through=11.12.2026&", "/reminders/upcoming?"])
def test_an_export_reads_the_book_once_and_keeps_the_order_of_the_pages(
    books, web, debtors, monkeypatch, address
):
    books.do(late_rates.set_rate, date(2026, 1, 1), Decimal(365))
    manager = web.signed_in("manager")
    monkeypatch.setattr(listing, "PAGE_ROWS", 100)
    shown = NAME.findall(manager.text(address))
    monkeypatch.delattr(plans, "as_needed")
    monkeypatch.delattr(lateness, "summaries_to")
    assert NAME.findall(manager.get(f"{address}export=listing.csv").text) == shown
    assert shown[:3] == IN_ORDER[:3]


def test_the_messages_of_many_customers_are_found_like_those_of_few(sandbox, monkeypatch):
    ids = [debtor(sandbox, name) for name in NAMES[:3]]
    made = [sandbox.do(send_statement, id) for id in ids]
    for few in (1, 2):
        monkeypatch.setattr(log, "FEW_CUSTOMERS", few)
        pages = log.pages(customer_ids=ids[::2])
        found = sandbox.ask(pages.after, 0, 9, customer_ids=ids[::2])
        assert [message.id for message in found] == made[::2]


def test_the_api_pages_through_risks_calls_and_holds(books, web, debtors):
    for name, id in debtors.items():
        if name in ("Ada", "Ege"):
            books.do(promises.make, id, 100_00, date(2027, 1, 20))
        else:
            books.do(pauses.pause, id)
        books.do(tasks.open_task, id, tasks.FOLLOW_UP)
    api = web.api("owner")
    assert [each["name"].split()[0] for each in every_page(api, "/risk")] == IN_ORDER
    calls = every_page(api, "/reminders/calls")
    assert [each["due"] // 1_000_00 for each in calls] == [7, 6, 5, 4, 2, 1, 0]
    kinds = [each["kind"] for each in every_page(api, "/reminders/holds")]
    assert kinds == ["pause", "promise", "pause", "pause", "pause", "pause", "promise"]


def test_the_risk_list_totals_every_row_and_not_only_the_page(web, debtors):
    manager = web.signed_in("manager")
    assert "₺28.000,00" in manager.text("/risk") and "Çam" not in manager.text("/risk")
    by_name = manager.text("/risk?sort=customer_name")
    assert "Çam" in by_name and "Zey" not in by_name
    assert "Toplam ₺5.000,00" in manager.text("/risk?q=isik")
