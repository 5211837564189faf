"""Times Tryton, a full receivables ledger in Python, in its own process and environment.

    python tryton_books.py build|time FOLDER INVOICES

`build` makes a book in FOLDER/tryton.sqlite, or tops up the one that is there: 50 customers,
INVOICES posted invoices over 2025, and every second one paid. `time` ages that book, then posts and
pays more invoices in it. Each prints one JSON object. `requirements.txt` lists what they need.
"""

import json
import os
import secrets
import subprocess
import sys
import time
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

DATABASE = "tryton"
CUSTOMERS = 50
BATCH, PAYMENTS = 200, 40
FIRST_DAY, LAST_DAY = date(2025, 1, 1), date(2025, 12, 31)
VAT_PERCENT = 20


def invoice_facts(number):
    """(customer, day, net lira) of the nth invoice. Tahsil's side builds the same book."""
    day = min(FIRST_DAY + timedelta(number // 22), LAST_DAY)
    return number // 2 % CUSTOMERS, day, 100 + number % 900


def is_paid(number):
    return number % 2 == 0


class Tryton:
    def __init__(self, folder):
        # Tryton reads its settings when it is first imported.
        os.environ.update(TRYTOND_DATABASE__URI="sqlite://", TRYTOND_DATABASE__PATH=str(folder))
        if not (folder / f"{DATABASE}.sqlite").exists():
            install_modules(folder)
        from trytond.pool import Pool

        self.pool = Pool(DATABASE)
        self.pool.init()
        self.user, self.context, self.locks = 0, {"_skip_warnings": True}, {}
        self.user = self.run(lambda: self.find("res.user", login="admin").id)
        self.context["company"] = self.run(self.company)
        self.run(self.open_books)

    def run(self, work, *arguments, with_tasks=False):
        """One transaction. Tryton asks for its locks by failing, so they are kept for the next.

        Unless `with_tasks`, the tasks that it queues are dropped, which is in Tryton's favour:
        posting queues the rendering of documents.
        """
        from trytond.transaction import Transaction, TransactionError
        from trytond.worker import run_task

        while True:
            start = Transaction().start
            try:
                with start(DATABASE, self.user, context=self.context, **self.locks) as transaction:
                    result = work(*arguments)
                while with_tasks and transaction.tasks:
                    run_task(self.pool, transaction.tasks.pop())
                return result
            except TransactionError as needs_locks:
                needs_locks.fix(self.locks)
            finally:
                transaction.tasks.clear()

    def find(self, model, **equal):
        domain = [(field, "=", value) for field, value in equal.items()]
        return next(iter(self.pool.get(model).search(domain, limit=1)), None)

    def add(self, model, **values):
        return self.pool.get(model).create([values])[0]

    def company(self):
        if company := self.find("company.company"):
            return company.id
        lira = self.add("currency.currency", name="Lira", code="TRY", symbol="TL")
        seller = self.add("party.party", name="Seller")
        company = self.add("company.company", party=seller.id, currency=lira.id).id
        users = self.pool.get("res.user")
        users.write([users(self.user)], {"companies": [("add", [company])], "company": company})
        return company

    def open_books(self):
        if self.find("account.tax"):
            return
        self.add_account("120", "balance", receivable=True, assets=True)
        self.add_account("102", "balance", assets=True)
        self.add_account("600", "income", revenue=True)
        vat = self.add_account("391", "balance")
        self.add(
            "account.tax",
            name="KDV",
            description="KDV",
            type="percentage",
            rate=Decimal(VAT_PERCENT) / 100,
            invoice_account=vat,
            credit_note_account=vat,
        )
        numbers = self.add_sequence("Invoice")
        series = ["in_invoice", "in_credit_note", "out_invoice", "out_credit_note"]
        year = self.add(
            "account.fiscalyear",
            name="2025",
            start_date=FIRST_DAY,
            end_date=LAST_DAY,
            move_sequence=self.add_sequence("Account Move"),
            invoice_sequences=[("create", [{f"{name}_sequence": numbers for name in series}])],
        )
        self.pool.get("account.fiscalyear").create_period([year])
        for number in range(CUSTOMERS):
            self.add("party.party", name=f"C{number}", addresses=[("create", [{}])])

    def add_account(self, name, statement, **traits):
        kind = self.add("account.account.type", name=name, statement=statement, **traits)
        by_customer = "receivable" in traits
        settings = {"reconcile": by_customer, "party_required": by_customer}
        return self.add("account.account", name=name, type=kind.id, **settings).id

    def add_sequence(self, name):
        kind = self.find("ir.sequence.type", name=name).id
        company = self.context["company"]
        return self.add("ir.sequence.strict", name=name, sequence_type=kind, company=company).id

    def invoice_count(self):
        return self.pool.get("account.invoice").search([], count=True)

    def post(self, numbers):
        parties = {party.name: party for party in self.pool.get("party.party").search([])}
        lira, vat = self.find("currency.currency").id, self.find("account.tax").id
        sales = self.find("account.account", name="600").id
        shared = {
            "type": "out",
            "currency": lira,
            "account": self.find("account.account", name="120").id,
            "journal": self.find("account.journal", type="revenue").id,
        }
        drafts = []
        for customer, day, net in map(invoice_facts, numbers):
            party = parties[f"C{customer}"]
            line = {"account": sales, "currency": lira, "description": "Kumaş", "quantity": 1}
            line |= {"unit_price": Decimal(net), "taxes": [("add", [vat])]}
            own = {"party": party.id, "invoice_address": party.addresses[0].id}
            own |= {"invoice_date": day, "payment_term_date": day, "lines": [("create", [line])]}
            drafts.append(shared | own)
        invoices = self.pool.get("account.invoice")
        created = invoices.create(drafts)
        invoices.post(created)
        return [invoice.id for invoice in created]

    def pay(self, invoice_ids):
        invoices = self.pool.get("account.invoice").browse(invoice_ids)
        bank = self.find("account.account", name="102").id
        shared = {
            "date": LAST_DAY,
            "journal": self.find("account.journal", type="cash").id,
            "period": self.pool.get("account.period").find(self.context["company"], LAST_DAY).id,
        }
        drafts = []
        for invoice in invoices:
            debit = {"account": bank, "debit": invoice.total_amount}
            credit = {"account": invoice.account.id, "party": invoice.party.id}
            credit["credit"] = invoice.total_amount
            drafts.append(shared | {"lines": [("create", [debit, credit])]})
        moves = self.pool.get("account.move").create(drafts)
        self.pool.get("account.move").post(moves)
        pairs = [
            [*invoice.lines_to_pay, *(line for line in move.lines if line.credit)]
            for invoice, move in zip(invoices, moves, strict=True)
        ]
        self.pool.get("account.move.line").reconcile(*pairs)

    def payment_method(self):
        bank = self.find("account.account", name="102").id
        accounts = {"debit_account": bank, "credit_account": bank}
        journal = self.find("account.journal", type="cash").id
        return self.add(
            "account.invoice.payment.method", name="Bank", journal=journal, **accounts
        ).id

    def pay_one(self, invoice_id, method_id):
        """As its payment dialogue does. A queued task then marks the invoice as paid."""
        invoice = self.pool.get("account.invoice")(invoice_id)
        method = self.pool.get("account.invoice.payment.method")(method_id)
        debts = list(invoice.lines_to_pay)
        payment = invoice.pay_invoice(invoice.total_amount, method, LAST_DAY)
        self.pool.get("account.move.line").reconcile([*debts, *payment])

    def count_paid(self, invoice_ids):
        return sum(
            each.state == "paid" for each in self.pool.get("account.invoice").browse(invoice_ids)
        )

    def analyze(self):
        from trytond.transaction import Transaction

        Transaction().connection.cursor().execute("ANALYZE")

    def aged_total(self):
        from trytond.transaction import Transaction

        terms = {"term1": 30, "term2": 60, "term3": 90}
        with Transaction().set_context(type="customer", date=LAST_DAY, unit="day", **terms):
            fields = ["party", "balance", "term0", *terms]
            rows = self.pool.get("account.aged_balance").search_read([], fields_names=fields)
        return round(sum(row["balance"] for row in rows) * 100)


def install_modules(folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{DATABASE}.sqlite").touch()
    password = folder / "admin-password"
    password.write_text(secrets.token_hex(16))
    admin = Path(sys.executable).with_name("trytond-admin")
    subprocess.run(
        [admin, "-d", DATABASE, "-u", "account_invoice", "--activate-dependencies"],
        env=os.environ | {"TRYTONPASSFILE": str(password)},
        input=b"\n",  # no e-mail address for the admin
        stdout=sys.stderr,
        check=True,
    )


def timed(work, *arguments):
    """CPU time, so that neither the disk nor a busy machine counts against Tryton."""
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def build(tryton, size):
    for first in range(tryton.run(tryton.invoice_count), size, BATCH):
        numbers = range(first, min(first + BATCH, size))
        ids = tryton.run(tryton.post, numbers)
        tryton.run(tryton.pay, [id_ for id_, n in zip(ids, numbers, strict=True) if is_paid(n)])
    return {"invoices": tryton.run(tryton.invoice_count)}


def measure(tryton, size):
    tryton.locks = {}
    tryton.run(tryton.analyze)
    agings = [timed(tryton.run, tryton.aged_total) for _ in range(7)]
    starts = range(size, size + 3 * BATCH, BATCH)
    batches = [timed(tryton.run, tryton.post, range(first, first + BATCH)) for first in starts]
    method, (warm_up, *ids) = tryton.run(tryton.payment_method), batches[0][0][: PAYMENTS + 1]

    def pay_each(invoice_ids):
        for id_ in invoice_ids:
            tryton.run(tryton.pay_one, id_, method, with_tasks=True)

    tryton.locks = {}
    pay_each([warm_up])
    _none, payments_seconds = timed(pay_each, ids)
    if tryton.run(tryton.count_paid, ids) != PAYMENTS:
        raise RuntimeError("Some invoices were not paid.")
    return {
        "aging_seconds": min(seconds for _total, seconds in agings),
        "aging_total": agings[0][0],
        "batch_seconds": min(seconds for _ids, seconds in batches),
        "payments_seconds": payments_seconds,
    }


if __name__ == "__main__":
    task = {"build": build, "time": measure}[sys.argv[1]]
    print(json.dumps(task(Tryton(Path(sys.argv[2]).resolve()), int(sys.argv[3]))))
