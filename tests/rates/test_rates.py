from decimal import Decimal

import pytest

from tahsil.core.errors import Refusal
from tahsil.rates import fetching, service
from tests.support.books import Books, add_company, day
from tests.support.jobs import run_jobs
from tests.support.tcmb import bulletin, central_bank

MONDAY = day("2027-01-04")


def test_the_documents_rate_comes_first_and_a_missing_one_is_asked_for(books):
    books.do(service.set_rate, "USD", MONDAY, Decimal("48.5"))
    assert books.ask(service.resolve, "USD", MONDAY) == Decimal("48.5")
    assert books.ask(service.resolve, "USD", MONDAY, Decimal(50)) == 50
    for currency, on in (("EUR", MONDAY), ("USD", day("2027-01-05"))):
        with pytest.raises(Refusal, match=f"{currency} kurunu girin"):
            books.ask(service.resolve, currency, on)
    for bad in ("0", "-1", "NaN", "1e30"):
        with pytest.raises(Refusal, match="sıfırdan büyük"):
            books.do(service.set_rate, "USD", MONDAY, Decimal(bad))


def test_each_morning_fetches_the_days_rates_and_leaves_typed_ones(books, clock, monkeypatch):
    books.do(service.set_rate, "EUR", MONDAY, Decimal(56))
    with central_bank() as site:
        monkeypatch.setenv("TAHSIL_TCMB_URL", site.url)
        site.publish(day("2026-12-31"))
        site.publish(MONDAY, bulletin(MONDAY, usd="49"))
        books.do(fetching.fetch_daily, True)
        for morning in ("2027-01-04 10:00", "2027-01-05 06:00"):
            clock.set(morning)
            run_jobs(books.database)
    found = books.ask(service.between, MONDAY, day("2027-01-05"))
    assert [(r.currency, str(r.rate), r.bulletin_on) for r in found if r.currency != "JPY"] == [
        ("EUR", "55.1234", MONDAY),
        ("USD", "49", MONDAY),
        ("EUR", "56", None),
        ("USD", "48.1234", day("2026-12-31")),
    ]


def test_the_demo_never_fetches(database):
    demo = Books(database, add_company(database, demo=True))
    with pytest.raises(Refusal, match="Örnek firma"):
        demo.do(fetching.fetch_daily, True)
