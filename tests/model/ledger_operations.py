"""The simulation's operations on invoices, payments and their corrections."""

from datetime import timedelta
from decimal import Decimal

from tahsil.core.errors import Conflict
from tahsil.invoices import service as invoices
from tahsil.invoices.document import Document, VatShare
from tahsil.ledger import corrections, periods, reversing, settling
from tahsil.ledger.journal import Duplicate
from tahsil.payments import service as payments
from tahsil.payments.service import Money
from tests.model import values
from tests.model.registry import operation

# The account that each kind of debt is credited to, and how often it is drawn.
DEBTS = {"invoice": ("600", 8), "debit_note": ("649", 1), "opening": ("DEVIR", 1)}
MOVEMENTS = ("payment", "advance", "refund", "recovery")


@operation(22)
def invoice(run, number=None):
    random, day, currency = run.random, run.day(), run.currency()
    (rate, exact_rate), customer = run.rate(currency), random.choice(run.customers)
    terms = random.sample((0, 15, 30, 45, 60, 90), random.choice((1, 1, 1, 2, 3)))
    instalments = [(day + timedelta(days), run.amount()) for days in terms]
    payable = sum(amount for _due, amount in instalments)
    [kind] = random.choices([*DEBTS], [weight for _account, weight in DEBTS.values()])
    vat, is_imported = payable // 11, random.random() < 0.4
    booked_on = max(day, run.day()) if kind == "opening" else None
    expected = values.Document(kind, customer, currency, day, number or f"SIM{run.serial:09}")

    def document(payable=payable):
        return Document(
            customer,
            expected.number,
            day,
            day,
            payable,
            [VatShare(Decimal(10), payable - vat, vat)],
            kind,
            instalments,
            currency,
            rate,
            booked_on=booked_on,
            import_id=1 if is_imported else None,
        )

    def issue():
        account = DEBTS[kind][0]
        run.model.invoice(
            expected, instalments, exact_rate, vat, not is_imported, account, booked_on
        )
        if run.applies_credit and kind == "invoice":
            run.model.apply_credit(customer, day, by_itself=True)
        return expected

    if results := run.both(issue, lambda: invoices.issue(run.tx, document()), "invoice"):
        run.keep(results, "invoice")
        run.made["replay"].append(
            (expected, lambda tx, more: invoices.issue(tx, document(payable + more)))
        )


@operation(22)
def payment(run):
    random, day, currency = run.random, run.day(), run.currency()
    (rate, exact_rate), customer = run.rate(currency), random.choice(run.customers)
    named, ids = run.naming(customer, currency)
    amount = run.amount(sum(invoice.open for invoice in named or ()))
    method, external = random.choice(("transfer", "transfer", "pos")), random.random() < 0.5
    is_advance, identity = random.random() < 0.1, f"sim:{run.serial}"
    expected = values.Document("advance" if is_advance else "payment", customer, currency, day)

    def record(tx, more=0):
        money = Money(amount + more, day, method, currency=currency, rate=rate, external=external)
        return payments.record(tx, customer, money, ids, identity=identity, advance=is_advance)

    def expect():
        lira, account = values.nearest(amount * exact_rate), values.MONEY_ACCOUNTS[method]
        debts = [] if is_advance and named is None else named
        run.model.credit(expected, amount, lira, account, debts, not external)
        return expected

    if results := run.both(expect, lambda: record(run.tx)):
        run.keep(results, "source")
        run.keep((expected.entry, results[1]), "entry")
        run.made["replay"].append((expected, record))


@operation(1)
def payments_together(run):
    """As a bank's list does. It must come out as if one had followed another."""
    incoming, expected = [], []
    for number in range(run.random.randint(2, 5)):
        customer, day = run.random.choice(run.customers[:3]), run.day()
        recent = run.made["invoice"][-40:]
        own = [i for i in recent if (i.balances[0].customer, i.currency) == (customer, "TRY")]
        named = run.random.choice((None, *[run.random.sample(own, min(len(own), 2))] * 3))
        amount = run.amount(sum(invoice.open for invoice in named or ()))
        money = Money(amount, day, "transfer", external=True)
        ids = named and [run.ids[invoice] for invoice in named]
        incoming.append(payments.Incoming(customer, money, ids, f"sim:{run.serial}:{number}"))
        expected.append((values.Document("payment", customer, "TRY", day), amount, named))

    def expect():
        for payment, amount, named in expected:
            run.model.credit(payment, amount, amount, "102", named, typed=False)
        return [payment for payment, _amount, _named in expected]

    for pair in zip(*run.both(expect, lambda: payments.record_many(run.tx, incoming)), strict=True):
        run.keep(pair, "source")


@operation(4)
def credit_note(run):
    if original := run.pick("invoice"):
        day, amount, currency = run.day(), run.amount(original.open), original.currency
        (rate, exact_rate), is_named = run.rate(currency), run.random.random() < 0.7
        expected = values.Document(
            "credit_note", original.customer, currency, day, f"R{run.serial}"
        )
        document = Document(
            original.customer,
            expected.number,
            day,
            day,
            amount,
            kind="credit_note",
            currency=currency,
            rate=rate,
            original_id=run.ids[original] if is_named else None,
        )

        def expect():
            named = [original] if is_named else None
            run.model.credit(
                expected, amount, values.nearest(amount * exact_rate), "610", named, True
            )
            original.notes += [expected] * is_named
            return expected

        run.keep(run.both(expect, lambda: invoices.issue(run.tx, document)), "source")


@operation(1)
def opening_credit(run):
    customer, day, amount = run.random.choice(run.customers), run.day(), run.amount()
    expected = values.Document("opening_credit", customer, "TRY", day, f"D{run.serial}")
    document = Document(customer, expected.number, day, day, amount, kind=expected.kind)

    def expect():
        run.model.credit(expected, amount, amount, "DEVIR", [], typed=True)
        return expected

    run.keep(run.both(expect, lambda: invoices.issue(run.tx, document)), "source")


@operation(6)
def refund(run):
    if source := run.pick("source"):
        day, amount = run.day(), run.amount(source.whole)
        rate, exact = run.rate(source.currency) if run.random.random() < 0.5 else (None, None)
        money = Money(amount, day, "transfer", currency=source.currency, rate=rate)
        results = run.both(
            lambda: run.model.refund(source, amount, day, "transfer", exact),
            lambda: payments.refund(run.tx, run.ids[source], money),
        )
        run.keep(results, "entry")


@operation(4)
def apply_credit(run):
    customer, day = run.random.choice(run.customers), run.day()
    results = run.both(
        lambda: run.model.apply_credit(customer, day),
        lambda: settling.apply_credit(run.tx, customer, day=day),
    )
    if results and results[0]:
        run.keep((results[0][-1], results[1][-1]), "entry")


@operation(6)
def reallocate(run):
    if source := run.pick("source"):
        day, (named, ids) = run.day(), run.naming(run.model.holder(source), source.currency)
        results = run.both(
            lambda: run.model.reallocate(source, named, day),
            lambda: settling.reallocate(run.tx, run.ids[source], ids, day=day),
        )
        run.keep(results, "entry")


@operation(4)
def write_off(run):
    if debt := run.pick("invoice"):
        day, amount = run.day(), run.amount(debt.open)
        results = run.both(
            lambda: run.model.write_off(debt, amount, day),
            lambda: corrections.write_off(run.tx, run.ids[debt], amount, day=day),
        )
        run.keep(results, "write_off", "entry")


@operation(2)
def recover(run):
    if lost := run.pick("write_off"):
        day, amount, currency = run.day(), run.amount(lost.amount), lost.document.currency
        rate, exact_rate = run.rate(currency)
        money = Money(amount, day, "transfer", currency=currency, rate=rate)
        results = run.both(
            lambda: run.model.recover(lost, amount, values.nearest(amount * exact_rate), day),
            lambda: payments.recover(run.tx, run.ids[lost], money),
        )
        run.keep(results, "entry")


@operation(3)
def round_off(run):
    recent = run.made["invoice"][-30:] + run.made["source"][-30:]
    if documents := [each for each in recent if 0 < each.open < 150]:
        document, day = run.random.choice(documents), run.day()
        results = run.both(
            lambda: run.model.round_off(document, day),
            lambda: corrections.round_off(run.tx, run.ids[document], day=day),
        )
        run.keep(results, "entry")


@operation(4)
def change_due_date(run):
    if debt := run.pick("invoice"):
        day, due = run.day(), debt.day + timedelta(run.random.choice((-1, 30, 75, 120)))
        results = run.both(
            lambda: run.model.change_due_date(debt, due, day),
            lambda: corrections.change_due_date(run.tx, run.ids[debt], due, day=day),
        )
        run.keep(results, "entry")


@operation(8)
def reverse(run):
    if entry := run.pick("entry"):
        day = run.random.choice((None, run.day()))
        real = payments.reverse if entry.kind in MOVEMENTS else reversing.reverse
        run.both(
            lambda: run.model.reverse(entry, day), lambda: real(run.tx, run.ids[entry], day=day)
        )


@operation(3)
def cancel(run):
    document = run.pick(run.random.choice(("invoice", "invoice", "source")))
    if document and not document.is_money:
        day = run.random.choice((None, run.day()))
        run.both(
            lambda: run.model.cancel(document, day),
            lambda: invoices.cancel(run.tx, run.ids[document], day=day),
        )


@operation(2)
def undo_and_correct(run):
    wrong = run.pick("invoice")
    # Only an import is undone, and an imported invoice has no other e-Fatura.
    if wrong and not (wrong.entry.is_reversed or wrong.link):
        undone = run.both(
            lambda: run.model.reverse(wrong.entry, None),
            lambda: invoices.undo(run.tx, run.ids[wrong]),
        )
        if undone:
            run.made["replay"] = [each for each in run.made["replay"] if each[0] is not wrong]
            invoice(run, wrong.number)


@operation(5)
def replay(run):
    if earlier := run.pick("replay"):
        more = run.random.choice((0, 0, 1))
        try:
            earlier[1](run.tx, more)
        except Conflict as conflict:
            assert type(conflict) is (Conflict if more else Duplicate), f"seed {run.seed}"
            run.outcomes["replay", "done"] += 1
        else:
            raise AssertionError(f"seed {run.seed}: a replay was posted")


@operation(1)
def lock_or_unlock(run):
    day = run.model.today - timedelta(run.random.choice((0, 2, 12, 30, 70)))
    if run.random.random() < 0.6:
        run.both(lambda: run.model.lock(day), lambda: periods.lock(run.tx, day))
    else:
        run.both(lambda: run.model.unlock(day), lambda: periods.unlock(run.tx, day, "simulation"))
