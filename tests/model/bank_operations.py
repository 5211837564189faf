"""The entries that only a bank line makes: money from an unknown sender, and cash paid in."""

from tahsil.banking import decisions, intake
from tahsil.banking.tables import bank_lines
from tahsil.companies import bank_accounts
from tahsil.files.statements.values import Entry
from tahsil.payments import service as payments
from tests.model.registry import operation
from tests.model.values import Document
from tests.support.bank import IBAN


def open_account(tx):
    bank_accounts.add(tx, "Banka", IBAN)


def _new_line(run, amount):
    line = Entry(run.model.today, amount, "HAVALE", reference=f"D{run.serial}")
    intake.take_in(run.tx, IBAN, [line])
    return run.tx.find_all(bank_lines)[-1].id


@operation(0.2)
def park_unknown_money(run):
    amount = run.amount()
    run.both(
        lambda: run.model.move(run.model.today, "336", amount, "102", amount),
        lambda: decisions.park(run.tx, _new_line(run, amount)),
    )


@operation(0.2)
def bank_cash(run):
    customer, amount, today = run.random.choice(run.customers), run.amount(), run.model.today
    payment = Document("payment", customer, "TRY", today)

    def take_and_bank():
        line_id = _new_line(run, amount)
        id = payments.record(run.tx, customer, payments.Money(amount, today, "cash"))
        decisions.link(run.tx, line_id, [id])
        payment.number = payments.get(run.tx, id).receipt_number
        return id

    def expect():
        run.model.credit(payment, amount, amount, "100", None, typed=True)
        run.model.move(today, "100", amount, "102", amount)
        return payment

    run.keep(run.both(expect, take_and_bank))
