"""The daily trade: fabric is invoiced, and each buyer pays in its own way and time."""

from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from functools import partial
from random import Random

import msgspec

from tahsil.core.invoice_lines import Line
from tahsil.core.money import to_major
from tahsil.customers import notes
from tahsil.demo.stage import Bill, Buyer, Stage
from tahsil.invoices import drafts, numbering
from tahsil.invoices import service as invoices
from tahsil.ledger import corrections
from tahsil.payments import methods
from tahsil.payments import service as payments
from tahsil.reports import aging

OPEN_AT_THE_END = 2_440_000_00  # before the last statement's sure lines are matched
_DAYS_STEERED = 45
_VAT_RATE = Decimal(10)
_GOODS = (
    ("30/1 penye süprem, siyah", "KGM", "312.50"),
    ("30/2 lakost, lacivert", "KGM", "348.00"),
    ("Üç iplik şardonlu, gri melanj", "KGM", "286.75"),
    ("Likralı kaşkorse, ekru", "KGM", "364.90"),
    ("Pamuklu poplin 150 cm, beyaz", "MTR", "87.45"),
    ("Gabardin 7/7, bej", "MTR", "164.00"),
    ("Dokuma viskon, emprime", "MTR", "118.60"),
    ("Denim 11 oz, indigo", "MTR", "196.25"),
    ("Keten karışımlı gömleklik", "MTR", "241.80"),
    ("Çift kat müslin, pudra", "MTR", "94.30"),
)
_SEWING = Line(
    "Fason dikim, basic tişört", Decimal(1), Decimal(42), _VAT_RATE, withholding_code="609"
)
_NOTES = (
    "Muhasebeden Sevgi Hanım ile görüşüldü. Ödemeleri cuma günleri çıkıyorlar.",
    "Yeni sezon siparişi için vadeyi 15 gün uzatmak istiyorlar. Patrona sorulacak.",
    "Ekstre e-postayla gönderildi, bakiyede mutabıkız.",
    "İhracat bedeli gecikmiş. Ay sonunda kapatacaklarını söylediler.",
)


def begin(stage: Stage) -> None:
    numbering.change_series(stage.tx, "KRD", "KRI")
    stage.ways_to_pay |= {
        "transfer": partial(_pay, methods.TRANSFER),
        "cash": partial(_pay, methods.CASH),
        "pos": partial(_pay, methods.POS),
        "round": _pay_on_account,
    }


def each_day(stage: Stage) -> None:
    sizes, demand = [buyer.size for buyer in stage.buyers], _demand(stage)
    for buyer in stage.random.choices(stage.buyers, sizes, k=stage.random.choice((1, 2, 2, 3))):
        bill = _sell(stage, buyer, demand)
        delay = buyer.usual_delay + stage.random.randint(-2, 6)
        if buyer.usual_delay > 30 and stage.random.random() < 0.15:
            delay += 90
        pay = stage.ways_to_pay.get(buyer.pays_by, stage.ways_to_pay["transfer"])
        stage.on(bill.due_on + timedelta(delay), partial(pay, bill=bill))
        if int(bill.number[-9:]) % 47 == 0:
            stage.on(stage.day + timedelta(6), partial(_take_goods_back, bill))


def end(stage: Stage) -> None:
    largest = sorted(stage.buyers, key=lambda buyer: -buyer.size)
    for buyer, text in zip(largest, _NOTES, strict=False):
        notes.add(stage.tx, buyer.id, text)
    for buyer, net in zip(largest[1:], (38_400_00, 12_750_00), strict=False):
        drafts.create(stage.tx, _order(stage, buyer, net))


def _order(stage: Stage, buyer: Buyer, net: int) -> drafts.Draft:
    """Goods for about `net`. The choice has dice of its own, so the story's stay as they fall."""
    random = Random(net)
    goods = random.sample(_GOODS, random.choice((1, 2, 2, 3, 4)))
    discount = Decimal(random.choice((0, 0, 0, 3, 5)))
    lines = []
    for name, unit, price in goods:
        quantity = round(to_major(net) / len(goods) / Decimal(price), 1)
        lines.append(Line(name, quantity, Decimal(price), _VAT_RATE, unit, discount))
    if random.random() < 0.05 and net > 15_000_00:
        lines = [replace(_SEWING, quantity=round(to_major(net) / _SEWING.unit_price, -1))]
    due_on = stage.day + timedelta(buyer.term_days)
    return drafts.Draft(customer_id=buyer.id, issued_on=stage.day, due_on=due_on, lines=lines)


def _demand(stage: Stage) -> int:
    """In per cent. It steers the last weeks towards `OPEN_AT_THE_END`, however the dice fell."""
    if stage.days_left > _DAYS_STEERED:
        return 100
    short = OPEN_AT_THE_END - aging.aging(stage.tx, stage.day).whole.total
    return max(30, min(100 + short // 1_000_00, 220))


def _sell(stage: Stage, buyer: Buyer, demand: int) -> Bill:
    order = _order(stage, buyer, stage.random.randrange(4_000_00, 51_000_00, 25) * demand // 100)
    invoice = invoices.get(stage.tx, drafts.issue_now(stage.tx, order))
    return Bill(buyer, invoice.id, invoice.number, invoice.due_on)


def _take_goods_back(bill: Bill, stage: Stage) -> None:
    whole = drafts.credit_note_for(stage.tx, bill.invoice_id)
    faulty = replace(whole.lines[0], quantity=round(whole.lines[0].quantity / 5, 0) or Decimal(1))
    note = msgspec.structs.replace(whole, lines=[faulty], note="Renk farkı nedeniyle iade.")
    drafts.issue_now(stage.tx, note)


def _money(stage: Stage, method: str, amount: int) -> payments.Money:
    detail = str(stage.bank_account_id) if method == methods.TRANSFER else None
    return payments.Money(amount, stage.day, method, detail)


def _pay(method: str, stage: Stage, bill: Bill) -> None:
    amount = stage.open_amount(bill.invoice_id)
    if amount > 20_000_00 and stage.random.random() < 0.15:
        amount = amount // 2 // 1_000_00 * 1_000_00
        stage.on(stage.day + timedelta(18), partial(_pay, method, bill=bill))
    if amount > 5_000_00 and int(bill.number[-9:]) % 83 == 0:
        amount -= 350_00
        stage.on(stage.day + timedelta(20), partial(_give_up, bill))
    if method == methods.CASH and amount > 30_000_00:
        method = methods.TRANSFER  # over the legal limit for cash
    if amount:
        payments.record(stage.tx, bill.buyer.id, _money(stage, method, amount), [bill.invoice_id])


def _give_up(bill: Bill, stage: Stage) -> None:
    if 0 < stage.open_amount(bill.invoice_id) <= 350_00:
        reason = "Nakliye bedeli kesilmiş; takip edilmeyecek."
        corrections.write_off(stage.tx, bill.invoice_id, reason=reason)


def _pay_on_account(stage: Stage, bill: Bill) -> None:
    if amount := -(-stage.open_amount(bill.invoice_id) // 5_000_00) * 5_000_00:
        payments.record(stage.tx, bill.buyer.id, _money(stage, methods.TRANSFER, amount))
