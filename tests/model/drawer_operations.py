"""The simulation's operations on cheques and adjustments."""

from datetime import timedelta
from decimal import Decimal

from tahsil.adjustments import doubtful, exchange, merging, revaluation, transfers
from tahsil.cheques import portfolio, receiving, steps
from tahsil.cheques.details import Details
from tahsil.cheques.states import Step
from tahsil.customers import service as customers
from tahsil.invoices.tables import invoices
from tests.model.drawer_model import NEXT, Cheque
from tests.model.registry import operation
from tests.model.values import Document, nearest


@operation(9)
def take_cheque(run):
    day, currency, customer = run.day(), run.currency(), run.random.choice(run.customers)
    (rate, exact_rate), (named, ids) = run.rate(currency), run.naming(customer, currency)
    amount = run.amount(sum(invoice.open for invoice in named or ()))
    paper = Details(str(run.serial), amount, day + timedelta(20), currency=currency)
    payment = Document("payment", customer, currency, day, paper.serial)
    cheque = Cheque(payment, paper.serial, amount, nearest(amount * exact_rate), paper.maturity)

    def take():
        bordro = receiving.receive(
            run.tx, receiving.Handover(customer, day, ids, rate=rate), [paper]
        )
        return portfolio.bordro(run.tx, bordro)[1][0].id

    if results := run.both(lambda: run.model.take_cheque(cheque, named), take):
        run.keep(results, "cheque")
        run.keep((payment, results[1]), "source")


@operation(14)
def move_cheque(run):
    if cheque := run.pick("cheque"):
        likely = [*NEXT.get(cheque.state, ())] * 6
        step, day = run.random.choice([*likely, *Step]), run.day()
        paid = run.amount(cheque.amount // 3) if step == "bounce" and run.serial % 3 == 0 else 0
        rate, exact_rate = run.rate(cheque.payment.currency)
        move = steps.Move(Step(step), day, "İplikçi", paid=paid, rate=rate)
        results = run.both(
            lambda: run.model.step(cheque, step, day, paid, exact_rate),
            lambda: steps.take(run.tx, [run.ids[cheque]], move),
        )
        if results and (debt := results[0]):
            run.ids[debt] = run.tx.find_all(invoices, number=debt.number)[-1].id


@operation(4)
def undo_cheque_step(run):
    if cheque := run.pick("cheque"):
        run.both(
            lambda: run.model.undo_step(cheque), lambda: steps.undo_last(run.tx, run.ids[cheque])
        )


def _part(run, debt):
    named, ids = run.naming(debt.customer, debt.currency)
    return transfers.Part(
        debt.customer, run.amount(debt.open), run.day(), debt.currency, ids
    ), named


@operation(3)
def virman(run):
    if debt := run.pick("invoice"):
        (part, named), to = _part(run, debt), run.random.choice(run.customers)
        results = run.both(
            lambda: run.model.virman(
                debt.customer, to, debt.currency, part.amount, named, part.day
            ),
            lambda: transfers.move_debt(run.tx, part, to),
        )
        run.keep(results, "transfer")


@operation(3)
def virman_of_credit(run):
    if source := run.pick("source"):
        to, amount, day = run.random.choice(run.customers), run.amount(source.open), run.day()
        part = transfers.Part(source.customer, amount, day, source.currency)
        results = run.both(
            lambda: run.model.virman_of_credit(source.customer, to, source.currency, amount, day),
            lambda: transfers.move_credit(run.tx, part, to),
        )
        run.keep(results, "transfer")


@operation(0.6)
def merge(run):
    duplicate = run.random.choice(run.customers)
    kept = run.random.choice([*run.customers * 3, *run.model.merged_into])
    if run.both(
        lambda: run.model.merge(duplicate, kept), lambda: merging.merge(run.tx, duplicate, kept)
    ):
        run.customers.remove(duplicate)
        run.customers.append(customers.create(run.tx, f"Yeni cari {run.serial}"))


@operation(0.3)
def revalue(run):
    day, (rate, exact_rate) = run.day() - timedelta(1), run.rate("USD")
    run.both(
        lambda: run.model.revalue(day, exact_rate),
        lambda: revaluation.revalue(run.tx, day, {"USD": rate}),
    )


@operation(0.5)
def invoice_exchange_difference(run):
    customer, sign, day = run.random.choice(run.customers), run.random.choice((1, -1)), run.day()
    payable = abs(sum(run.model.uninvoiced_gains(customer, sign).values())) or 1
    vat = payable // 11
    bill = exchange.Bill(customer, sign > 0, f"KF{run.serial}", day, payable, [(Decimal(10), vat)])
    run.both(
        lambda: run.model.invoice_gains(customer, sign, vat, day),
        lambda: exchange.record(run.tx, bill),
    )


@operation(2)
def net(run):
    if debt := run.pick("invoice"):
        part, named = _part(run, debt)
        results = run.both(
            lambda: run.model.net(debt.customer, debt.currency, part.amount, named, part.day),
            lambda: transfers.net(run.tx, part),
        )
        run.keep(results, "transfer")


@operation(2)
def reverse_transfer(run):
    if entry := run.pick("transfer"):
        run.both(
            lambda: run.model.reverse(entry, None),
            lambda: transfers.reverse(run.tx, run.ids[entry]),
        )


@operation(3)
def sue(run):
    if debt := run.pick("invoice"):
        day, provides, secured = (
            run.day(),
            run.random.random() < 0.8,
            run.random.choice((0, 0, 5000)),
        )
        grounds = doubtful.Grounds("İcra", "", provides, secured)
        if run.both(
            lambda: run.model.sue(debt, provides, secured, day),
            lambda: doubtful.move(run.tx, [run.ids[debt]], grounds, day=day),
        ):
            run.made["case"].append(debt)


@operation(2)
def lose(run):
    if debt := run.pick("case"):
        day, amount = run.day(), run.amount(debt.open)
        results = run.both(
            lambda: run.model.lose(debt, amount, day),
            lambda: doubtful.lose(run.tx, run.ids[debt], amount, evidence="Karar", day=day),
        )
        run.keep(results, "write_off", "entry")


@operation(1)
def restore(run):
    if debt := run.pick("case"):
        day = run.day()
        run.both(
            lambda: run.model.restore(debt, day),
            lambda: doubtful.restore(run.tx, run.ids[debt], day=day),
        )
