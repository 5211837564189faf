"""The bank pays out the POS takings each morning, and this week's statement waits to be matched."""

from collections.abc import Iterator
from datetime import timedelta

from tahsil.banking import decisions, intake
from tahsil.cards import payouts
from tahsil.core.money import share
from tahsil.core.text import upper
from tahsil.demo.cast import COMPANY
from tahsil.demo.stage import Stage
from tahsil.files.statements.values import Entry
from tahsil.ledger import balances
from tahsil.ledger.posting import Item
from tahsil.payments import methods

_UNKNOWN_SENDER = "NERMİN ALTAY"


def each_day(stage: Stage) -> None:
    if (takings := payouts.waiting(stage.tx).get(methods.POS, 0)) > 0:
        net = takings - share(takings, 189, 10_000)
        _receive(stage, [Entry(stage.day, net, "POS NET SATIŞ TUTARI ÜYE İŞYERİ 350048")])


def end(stage: Stage) -> None:
    made = list(_transfers(stage))
    made += [
        (7_350_00, f"{_UNKNOWN_SENDER}-borç-FAST-5520417"),
        (250_000_00, f"{upper(COMPANY['name'])}-virman-EFT-5520466"),
        (4_182_65, "VADELİ HESAP FAİZ GELİRİ"),
        (-86_400_00, "SGK PRİM ÖDEMESİ"),
    ]
    entries = [
        Entry(stage.day - timedelta(3 - place * 4 // len(made)), amount, description)
        for place, (amount, description) in enumerate(made)
    ]
    for line in _receive(stage, entries).fresh:
        if line.description.startswith(_UNKNOWN_SENDER):
            decisions.park(stage.tx, line.id)


def _receive(stage: Stage, entries: list[Entry]) -> intake.Intake:
    return intake.take_in(stage.tx, str(stage.bank_account_id), entries)


def _transfers(stage: Stage) -> Iterator[tuple[int, str]]:
    """One line for each habit of payers, from buyers with at least two invoices open."""
    owing = (
        (upper(buyer.name)[:34].strip(), items)
        for buyer in stage.buyers
        if buyer.pays_by in ("transfer", "round", "cash")
        and len(items := _invoices_of(stage, buyer.id)) > 1
    )
    for habit, (name, (first, second, *_rest)) in zip(range(10), owing, strict=False):
        amount, sender, note = (
            (first.amount, name, f"{first.number} nolu fatura"),
            (first.amount, name, f"ft no {int(first.number[7:])}"),
            (first.amount + second.amount, name, "kumaş bedeli"),
            (first.amount, "HÜSEYİN KARADAĞ", "ödeme"),
            (first.amount - 8_37, name, ""),
            (20_000_00, name, "cari hesaba mahsuben"),
            (first.amount, "SEVİM ONAR", first.number.lower()),
            (second.amount, name, f"{second.number[:-1]}{(int(second.number[-1]) + 1) % 10} ft"),
            (first.amount // 2 + 17, name, "kısmi ödeme"),
            (first.amount, name, "sipariş no 4471"),
        )[habit]
        yield amount, f"{sender}-{note}-FAST-{5_520_100 + habit * 29}"


def _invoices_of(stage: Stage, customer_id: int) -> list[Item]:
    return [
        item
        for item in balances.open_in(stage.tx, customer_id, "TRY")
        if item.number.startswith("KRD") and item.issued_on < stage.day - timedelta(3)
    ]
