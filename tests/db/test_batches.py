"""Rows that are inserted together are stored as they would be one by one."""

from datetime import timedelta
from decimal import Decimal

import pytest

from tahsil.cards.tables import sandbox_attempts
from tahsil.core.errors import Refusal
from tahsil.rates.tables import exchange_rates

TEXTS = ("", "null", 'İğ "%s" \\ \'', "😀\n\t", "007")


def attempt(tx, id, text):
    facts = {"amount": 2**62 + id, "currency": "TRY", "description": text, "instalments_max": 1}
    times = {"changed_at": tx.now + timedelta(microseconds=id), "expires_at": tx.now}
    return {"id": id, **facts, "pass_on_cost": id % 2 == 0, "refunds": {text: [None]}, **times}


@pytest.mark.parametrize("count", [2, 33, 70])
def test_every_kind_of_value_comes_back(books, count):
    with books.write() as tx:
        rows = [attempt(tx, id, TEXTS[id % len(TEXTS)]) for id in range(count)]
        tx.insert_many(sandbox_attempts, rows)
        tx.insert_many_if_new(sandbox_attempts, [row | {"amount": 1} for row in rows])
        stored = [row._asdict() for row in tx.find_all(sandbox_attempts)]
    assert [{name: row[name] for name in rows[0]} for row in stored] == rows


def test_a_decimal_keeps_its_digits(books):
    with books.write() as tx:
        row = {"day": tx.today, "rate": Decimal("48.500000000000000001")}
        tx.insert_many(exchange_rates, [row | {"currency": code} for code in ("EUR", "USD")])
        assert [(each.day, each.rate) for each in tx.find_all(exchange_rates)] == [
            (tx.today, row["rate"])
        ] * 2


@pytest.mark.parametrize("spoilt", [{"description": "\ud800"}, {"amount": 2**63}])
def test_what_cannot_be_stored_is_refused(books, spoilt):
    with pytest.raises(Refusal, match="kaydedilemeyen"), books.write() as tx:
        tx.insert_many(sandbox_attempts, [attempt(tx, 1, "a"), attempt(tx, 2, "b") | spoilt])
    assert books.ask(lambda tx: tx.find_all(sandbox_attempts)) == []
