"""A year of trade at any size, played through the real services on the demo's stage.

Every feature's rows grow with the book. Of a hundred invoices about two are paid by cheque, two by
card and three through a bank statement; the rest of those that are paid are typed as transfers.
"""

from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import groupby
from random import Random

from benchmarks.books import DAYS, VAT_RATE, make_customers, make_invoices, statement_line
from tahsil.adjustments import doubtful, transfers
from tahsil.banking import intake
from tahsil.companies import audit, bank_accounts
from tahsil.core.days import ISTANBUL, day_of
from tahsil.core.i18n import speaking
from tahsil.core.invoice_lines import Line
from tahsil.customers import contacts, notes
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.demo import cast
from tahsil.demo.chapters import cards, drawer
from tahsil.demo.stage import Bill, Buyer, Stage
from tahsil.files.statements.values import Entry
from tahsil.invoices import drafts
from tahsil.invoices import service as invoices
from tahsil.invoices.document import Document, VatShare
from tahsil.ledger import corrections
from tahsil.messaging import hours
from tahsil.monthend import checklist, letters, mailings
from tahsil.payments import service as payments
from tahsil.reminders import bank_news, calls, disputes, pauses, policy, sending, waking

AUTHOR = "muhasebe@example.com"
_WAYS = {"transfer": 89, "bank": 3, "cheque": 2, "card": 2, "never": 4}
_STATEMENT_EVERY_DAYS = 60
_REMINDERS_DAYS_AGO = (9, 3)


class Year:
    def __init__(self, database, company_id, count):
        self.database, self.company_id, self.count = database, company_id, count
        self.now = database.clock()
        self.stage = Stage(None, Random(1), day_of(self.now))
        self.buyers, self.bills_unpaid, self.bank_entries = {}, [], []
        self.transfers = defaultdict(list)

    @contextmanager
    def on(self, day):
        is_today = day == self.stage.last_day
        now = self.now if is_today else datetime.combine(day, time(10, 30), ISTANBUL)
        with self.database.transaction(writable=True) as connection, speaking("tr"):
            connection.execute("PRAGMA cache_size=-2000000")
            self.stage.tx = Tx(connection, now, self.company_id, AUTHOR)
            yield self.stage.tx

    def play(self):
        stage, people = self.stage, make_customers(self.count)
        with self.on(stage.last_day - timedelta(DAYS)) as tx:
            self.account = str(cast.add_bank_account(tx))
            self.buyers = {each: _add_buyer(tx, each) for each in people}
            stage.buyers = list(self.buyers.values())
            cards.begin(stage)
            drawer.begin(stage)
        made = make_invoices(self.count, people, stage.last_day)
        sales = groupby(made, lambda invoice: invoice.issued_on)
        day_sold, sold = next(sales)
        for days_ago in reversed(range(DAYS)):
            with self.on(stage.last_day - timedelta(days_ago)) as tx:
                drawer.each_day(stage)
                if day_sold == stage.day:
                    self.sell(list(sold))
                    day_sold, sold = next(sales, (None, ()))
                self.collect()
                if days_ago % _STATEMENT_EVERY_DAYS == 1 and self.bank_entries:
                    intake.take_in(tx, self.account, self.bank_entries)
                    self.bank_entries = []
                if days_ago in _REMINDERS_DAYS_AGO:
                    _remind(tx)
        with self.on(stage.last_day):
            self.leave_work_waiting()

    def sell(self, sold):
        stage, random = self.stage, self.stage.random
        documents = [
            Document(
                self.buyers[each.customer].id,
                each.number,
                each.issued_on,
                each.due_on,
                each.net + each.vat,
                [VatShare(VAT_RATE, each.net, each.vat)],
            )
            for each in sold
        ]
        invoices.issue_many(stage.tx, documents)
        ways = random.choices(list(_WAYS), list(_WAYS.values()), k=len(sold))
        for invoice, document, way in zip(sold, documents, ways, strict=True):
            day = invoice.due_on + timedelta(int(random.expovariate(1 / 15)))
            bill = Bill(self.buyers[invoice.customer], document.id, invoice.number, invoice.due_on)
            if way == "never":
                self.bills_unpaid.append((bill, invoice))
            elif way == "transfer":
                self.transfers[day].append((document.customer_id, document.id, document.payable))
            elif way == "bank":
                text = f"{invoice.customer.name}-{invoice.number}-FAST-{random.randrange(10**8)}"
                entry = Entry(day, document.payable, text)
                stage.on(day, lambda _stage, entry=entry: self.bank_entries.append(entry))
            else:
                stage.on(day, partial(stage.ways_to_pay[way], bill=bill))

    def collect(self):
        stage = self.stage
        for customer_id, invoice_id, amount in self.transfers.pop(stage.day, ()):
            money = payments.Money(amount, stage.day, "transfer", self.account)
            payments.record(stage.tx, customer_id, money, [invoice_id])
        while due := [day for day in stage.diary if day <= stage.day]:
            # Every card payment asks for the same payout, which is made once.
            for action in dict.fromkeys(stage.diary.pop(min(due))):
                action(stage)

    def leave_work_waiting(self):
        """What a firm does about the invoices that were never paid, and a statement to match."""
        tx, random = self.stage.tx, self.stage.random
        late = [pair for pair in self.bills_unpaid if pair[0].due_on < tx.today]
        random.shuffle(late)
        # A fortieth of them for each remedy, and never none.
        share = max(1, len(late) // 40)
        for remedy in _REMEDIES:
            for bill, _invoice in (late.pop() for _ in range(min(share, len(late)))):
                remedy(tx, bill)
        entries = [
            Entry(tx.today, *statement_line(invoice, random))
            for _bill, invoice in late[: max(12, self.count // 200)]
        ]
        intake.take_in(tx, str(bank_accounts.every(tx)[0].id), entries)
        month_end = checklist.last_month_end(tx.today)
        period = letters.period_through(tx, month_end, month_end.replace(day=1))
        for place, id in enumerate(mailings.audience(tx, mailings.LETTERS, month_end)[::10]):
            letter_id = letters.create(tx, id, period)
            if place % 2:
                letters.answer(tx, letter_id, letters.Answer("Ayşe Kaya"))
        for buyer in self.stage.buyers[::10]:
            customers.update(tx, buyer.id, credit_limit=250_000_00)


def _add_buyer(tx, customer):
    details = {"code": customer.code, "tax_id": customer.tax_id, "term_days": customer.term_days}
    id = customers.create(tx, customer.name, **details)
    contacts.add(
        tx, id, name="Ayşe Kaya", email=f"{customer.tax_id}@example.com", phone="05321234567"
    )
    notes.add(tx, id, "Ödemeleri cuma günleri çıkıyorlar.")
    audit.record(tx, "Contact saved", id, name="Ayşe Kaya")
    return Buyer(id, customer.code, customer.name, customer.term_days, 0, "transfer", 1)


def _remind(tx):
    """On the first day from now on which a customer may be written to."""
    at = hours.calendar(tx).next_sending(tx.now)
    tx = Tx(tx.connection, min(at, tx.now + timedelta(3)), tx.company_id)
    policy.change(tx, is_on=True)
    if bank_news.stale_statement(tx):
        policy.release(tx)
    if hours.calendar(tx).may_send(tx.now):
        for customer_id in waking.customers_due(tx):
            sending.begin(tx, customer_id)


def _draft(tx, bill):
    line = Line("Penye süprem", Decimal(100), Decimal(310), VAT_RATE, "KGM")
    drafts.create(tx, drafts.Draft(customer_id=bill.buyer.id, issued_on=tx.today, lines=[line]))


def _net(tx, bill):
    transfers.net(tx, transfers.Part(bill.buyer.id, 100_00, tx.today, invoices=[bill.invoice_id]))


_REMEDIES = (
    _draft,
    _net,
    lambda tx, bill: doubtful.move(tx, [bill.invoice_id], doubtful.Grounds("İcra takibi", "4182")),
    lambda tx, bill: corrections.write_off(tx, bill.invoice_id, reason="Takip edilmeyecek."),
    lambda tx, bill: disputes.open_dispute(tx, bill.invoice_id, "Renk farkı var."),
    lambda tx, bill: pauses.pause(tx, bill.buyer.id, through=tx.today + timedelta(10)),
    lambda tx, bill: calls.log(tx, bill.buyer.id, calls.SPOKE, "Haftaya dönecekler."),
    lambda tx, bill: calls.log(tx, bill.buyer.id, calls.PROMISED, "", tx.today + timedelta(6)),
)
