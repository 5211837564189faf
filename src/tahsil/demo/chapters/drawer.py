"""Cheques in every state, sales in dollars, a debt gone to court, and the months' ends."""

from datetime import timedelta
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import Any

from tahsil.adjustments import doubtful, exchange, late_rates, transfers
from tahsil.cheques import portfolio, receiving, risk, steps
from tahsil.cheques.details import Details
from tahsil.cheques.states import Kind, State, Step, steps_from
from tahsil.companies import counters
from tahsil.core.calendar import is_business_day, moved_due_date
from tahsil.core.invoice_lines import Line
from tahsil.customers import service as customers
from tahsil.demo.stage import Bill, Buyer, Stage
from tahsil.invoices import drafts
from tahsil.ledger import balances
from tahsil.payments import methods
from tahsil.payments import service as payments
from tahsil.rates import service as rates

_BANKS = ("Ziraat Bankası", "İş Bankası", "Garanti BBVA", "Akbank", "Yapı Kredi", "Halkbank")
_DRAWERS = ("Gediz Mağazacılık Ltd. Şti.", "Kordonboyu Butik", "Menderes Çeyiz", "Sahil Giyim A.Ş.")
_SUPPLIERS = ("Menemen İplik A.Ş.", "Gediz Boya Apre Ltd. Şti.")
# Made-up rates on the story's last day, and how far each rose in a day.
_RATES = {"USD": ("48.9150", "0.0185"), "EUR": ("56.2040", "0.0210")}


def begin(stage: Stage) -> None:
    stage.ways_to_pay["cheque"] = _hand_over
    late_rates.set_rate(stage.tx, stage.day, Decimal(43))
    by_transfer = [buyer for buyer in stage.buyers if buyer.pays_by == "transfer"]
    for days_ago, buyer in zip((200, 130, 75, 50, 22, 9), by_transfer[:3] * 2, strict=True):
        stage.ago(days_ago, partial(_sell_in_dollars, buyer, is_invoiced=days_ago > 100))
    stage.ago(330, _sell_to_one_who_never_pays)
    stage.ago(16, _bounce_one)
    stage.ago(12, _net_with_a_supplier)


def each_day(stage: Stage) -> None:
    if stage.days_left < 45:
        found = {currency: _rate(stage, currency) for currency in _RATES}
        earlier = (stage.day - timedelta(back) for back in range(1, 14))
        rates.store_bulletin(stage.tx, stage.day, next(filter(is_business_day, earlier)), found)


def end(stage: Stage) -> None:
    """Limits that leave most customers room, and a few over."""
    step = 25_000_00
    for place, (customer, own) in enumerate(risk.of_everyone(stage.tx)):
        if own.total > step * 2:
            steps_more = -1 if place % 8 == 0 else 1 + place % 4
            customers.update(
                stage.tx, customer.id, credit_limit=(own.total // step + steps_more) * step
            )


def _rate(stage: Stage, currency: str = "USD") -> Decimal:
    last, rise = map(Decimal, _RATES[currency])
    return last - rise * stage.days_left


def _hand_over(stage: Stage, bill: Bill) -> None:
    random = stage.random
    if not (amount := stage.open_amount(bill.invoice_id)):
        return
    is_note = random.random() < 0.15
    maturity = stage.day + timedelta(random.choice((30, 45, 60, 75, 90)))
    if 10 < stage.days_left < 45 and counters.next_number(stage.tx, "demo") < 3:
        maturity = stage.last_day - timedelta(3)  # so that today always has a cheque to present
        is_note = False
    paper = Details(
        serial=str(counters.next_number(stage.tx, "demo cheque") * 7919 % 9_000_000 + 1_000_000),
        amount=amount,
        maturity=maturity,
        kind=Kind.NOTE if is_note else Kind.CHEQUE,
        bank="" if is_note else random.choice(_BANKS),
        branch="" if is_note else customers.get(stage.tx, bill.buyer.id).district,
        drawer=random.choice(_DRAWERS) if not is_note and random.random() < 0.3 else "",
    )
    handover = receiving.Handover(bill.buyer.id, stage.day, [bill.invoice_id])
    [cheque] = portfolio.bordro(stage.tx, receiving.receive(stage.tx, handover, [paper]))[1]
    fate, cleared = random.random(), moved_due_date(paper.maturity)
    if 2 < (stage.last_day - maturity).days < 6:
        plan = []  # forgotten in the drawer, with its time running out
    elif fate < 0.15:
        plan = [
            (stage.day + timedelta(6), Step.ENDORSE),
            (cleared + timedelta(3), Step.CONFIRM_PAID),
        ]
    elif fate < 0.27:
        plan = [(stage.day + timedelta(4), Step.PLEDGE), (cleared, Step.COLLECT)]
    else:
        plan = [(paper.maturity - timedelta(12), Step.DEPOSIT), (cleared, Step.COLLECT)]
    for day, step in plan:
        stage.on(day, partial(_take, cheque.id, step))


def _take(cheque_id: int, step: Step, stage: Stage) -> None:
    if step in steps_from(State(portfolio.get(stage.tx, cheque_id).state)):
        holder = stage.random.choice(_SUPPLIERS) if step == Step.ENDORSE else ""
        account = stage.bank_account_id if step in (Step.DEPOSIT, Step.PLEDGE) else None
        steps.take(stage.tx, [cheque_id], steps.Move(step, stage.day, holder, account))


def _bounce_one(stage: Stage) -> None:
    """The next one to mature bounces before it can be collected."""
    for cheque in portfolio.maturing(stage.tx, stage.day + timedelta(1), stage.last_day)[:1]:
        stage.diary[cheque.maturity].insert(0, partial(_take, cheque.id, Step.BOUNCE))


def _sell(stage: Stage, customer_id: int, line: Line, **terms: Any) -> int:
    draft = drafts.Draft(customer_id=customer_id, issued_on=stage.day, lines=[line], **terms)
    return drafts.issue_now(stage.tx, draft)


def _sell_in_dollars(buyer: Buyer, stage: Stage, *, is_invoiced: bool) -> None:
    metres = Decimal(stage.random.randrange(150, 400, 10))
    line = Line("İthal viskon astar", metres, Decimal("2.85"), Decimal(10), "MTR")
    invoice_id = _sell(stage, buyer.id, line, currency="USD", rate=_rate(stage))

    def settle(stage: Stage) -> None:
        money = payments.Money(
            stage.open_amount(invoice_id),
            stage.day,
            methods.TRANSFER,
            str(stage.bank_account_id),
            "USD",
            _rate(stage),
            in_lira=True,
        )
        payments.record(stage.tx, buyer.id, money, [invoice_id])
        if is_invoiced:
            number = f"KUR{stage.day.year}{counters.next_number(stage.tx, 'demo kur'):09}"
            gain = exchange.pending_of(stage.tx, buyer.id, True).amount
            exchange.record(stage.tx, exchange.Bill(buyer.id, True, number, stage.day, gain))

    stage.on(stage.day + timedelta(35), settle)


def _sell_to_one_who_never_pays(stage: Stage) -> None:
    tx = stage.tx
    id = customers.create(tx, "Kızılçullu Triko Ltd. Şti.", code="120.01.090", city="İzmir")
    line = Line("Penye süprem, ekru", Decimal(310), Decimal(164), Decimal(10), "KGM")
    invoice_id = _sell(stage, id, line)
    grounds = doubtful.Grounds("İhtarlara yanıt yok, icra takibi başlatıldı", "İzmir 7. İcra, 4182")

    def recover(stage: Stage) -> None:
        money = payments.Money(15_000_00, stage.day, methods.CASH, note="İcra dosyasından")
        payments.record(stage.tx, id, money, [invoice_id])

    stage.ago(150, lambda stage: doubtful.move(stage.tx, [invoice_id], grounds))
    stage.ago(40, recover)


def _net_with_a_supplier(stage: Stage) -> None:
    owing = (
        (buyer, item)
        for buyer in stage.buyers
        if buyer.pays_by == "round"
        for item in balances.open_items(stage.tx, buyer.id)
        if not item.is_credit and item.amount > 10_000_00
    )
    for buyer, item in islice(owing, 1):
        note = "Fason dikim faturasına karşılık"
        part = transfers.Part(buyer.id, 8_400_00, stage.day, invoices=[item.document_id], note=note)
        transfers.net(stage.tx, part)
