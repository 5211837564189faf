"""What spares a large book from being read whole gives the same suggestions."""

import pytest

from tahsil.banking import directory, evidence
from tahsil.banking.matching.words import split_words
from tahsil.customers import service as customers
from tests.support.importing import import_file


@pytest.mark.parametrize("searched_max", [0, evidence.SEARCHED_MAX])
@pytest.mark.parametrize(("amount", "note"), [(77_712, ""), (50_000, "ft no 41")])
def test_a_stranger_is_placed_by_amount_or_short_number(
    books, bank, moda, triko, monkeypatch, searched_max, amount, note
):
    monkeypatch.setattr(evidence, "SEARCHED_MAX", searched_max)
    books.invoice(triko, 33_300, number="ABC2026000000040")
    books.invoice(moda, 77_712, number="ABC2026000000041")
    line = bank.receive(amount, f"HASAN DEMİRCİ-{note}-FAST-8812345")
    assert [share.number for share in bank.best(line).shares] == ["ABC2026000000041"]


def test_the_kept_names_follow_a_renaming_and_not_one_that_was_rolled_back(books, bank, moda):
    line = bank.receive(500_000, "KARDELEN DOKUMA LTD ŞTİ-FAST-8812345")
    with pytest.raises(ZeroDivisionError), books.write() as tx:
        customers.update(tx, moda, name="Kardelen Dokuma Ltd. Şti.")
        assert moda in directory.current(tx).names.find(split_words("kardelen dokuma"))
        raise ZeroDivisionError
    assert not books.ask(directory.current).names.find(split_words("kardelen dokuma"))
    books.do(customers.update, moda, name="Kardelen Dokuma Ltd. Şti.")
    assert bank.again(line).customer_id == moda


def test_a_customer_whom_a_later_file_adds_is_found(books, bank):
    line = bank.receive(500_000, "KARDELEN DOKUMA LTD ŞTİ-FAST-8812345")
    import_file(books, "customers", [["Kod", "Ünvan"], ["K1", "Kardelen Dokuma Ltd. Şti."]])
    assert bank.again(line).customer_id == books.ask(customers.by_code, "K1").id
