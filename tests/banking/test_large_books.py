"""What spares a large book from being read whole gives the same suggestions."""

import pytest

from tahsil.banking import directory, evidence, queue, recorded, refreshing
from tahsil.banking.lines import proposals_of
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


@pytest.mark.parametrize("summed_max", [0, recorded.SUMMED_MAX])
def test_a_strangers_line_finds_the_payment_that_was_typed_in(
    books, bank, moda, triko, monkeypatch, summed_max
):
    monkeypatch.setattr(recorded, "SUMMED_MAX", summed_max)
    books.pay(triko, 77_712, on="2026-11-02")
    payment = books.pay(moda, 77_712, on="2026-12-14")
    line = bank.receive(77_712, "HASAN DEMİRCİ-FAST-8812345")
    assert [target.id for target in bank.best(line).targets] == [payment]


def test_of_a_long_queue_the_lines_to_be_shown_are_refreshed_first(books, bank, moda):
    count = refreshing.FEW_LINES + 2
    bank.load(*(("2026-12-15", 50_000 + n, "EGE MODA-FAST-8812345") for n in range(count - 1)))
    last = bank.receive(77_712, "HASAN DEMİRCİ-FAST-8812345")
    books.invoice(books.customer("Başka Dokuma"), 77_712, number="ABC2026000000041")

    def shown(tx):
        return [queue.get(tx, last.id)]

    books.do(refreshing.catch_up_on, shown)
    [line] = books.ask(shown)
    assert [share.number for share in proposals_of(line)[0].shares] == ["ABC2026000000041"]
    assert (books.ask(refreshing.is_behind, shown), books.ask(refreshing.is_behind)) == (
        False,
        True,
    )
