"""Made-up books of any size, with a few large customers and many small ones."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from itertools import accumulate, islice
from random import Random

from stdnum.tr import vkn

from tahsil.core.money import percent
from tahsil.core.text import upper
from tahsil.customers import service as customers
from tahsil.db import statistics
from tahsil.invoices import service as invoices
from tahsil.invoices.document import Document, VatShare
from tahsil.payments import service as payments

DAYS = 365
VAT_RATE = Decimal(10)
_STARTS = ("Ak", "Öz", "Gül", "Çam", "Işık", "Yıl", "Kara", "Şen", "Er", "Boz", "Gök", "Ay", "Tan")
_MIDDLES = ("", "a", "er", "el", "ın", "or", "il", "un", "ak", "et", "al", "en", "ur")
_ENDS = ("soy", "taş", "dağ", "han", "tekin", "oğlu", "ova", "kaya", "türk", "gün", "su", "bey")
_TRADES = ("Tekstil", "Giyim", "Konfeksiyon", "Örme", "Moda", "Mefruşat", "Dokuma", "İplik")
_FORMS = ("San. Tic. A.Ş.", "Ltd. Şti.", "San. ve Tic. Ltd. Şti.", "Dış Tic. Ltd. Şti.")


@dataclass(frozen=True)
class Customer:
    code: str
    name: str
    tax_id: str
    term_days: int


@dataclass(frozen=True)
class Invoice:
    number: str
    customer: Customer
    issued_on: date
    due_on: date
    net: int
    vat: int


def make_customers(invoice_count, seed=1):
    """One for every twenty invoices, and at least fifty."""
    random, names = Random(seed), {}
    while len(names) < max(50, invoice_count // 20):
        family = "".join(random.choice(parts) for parts in (_STARTS, _MIDDLES, _ENDS))
        names[f"{family} {' '.join(random.sample(_TRADES, 2))}"] = random.choice(_FORMS)
    made = []
    for place, (name, form) in enumerate(names.items(), 1):
        digits = str(100_000_000 + place * 7919)
        tax_id, term_days = digits + vkn.calc_check_digit(digits), random.choice((30, 45, 60))
        made.append(Customer(f"120.01.{place:05}", f"{name} {form}", tax_id, term_days))
    return made


def make_invoices(count, buyers, last_day, seed=1):
    """Spread over the year that ends on `last_day`, oldest first."""
    random = Random(seed)
    weights = list(accumulate(1 / rank**0.7 for rank in range(1, len(buyers) + 1)))
    for place, customer in enumerate(random.choices(buyers, cum_weights=weights, k=count)):
        day = last_day - timedelta(DAYS - 1 - place * DAYS // count)
        net, due_on = random.randrange(500_00, 90_000_00), day + timedelta(customer.term_days)
        number = f"BNC{day.year}{place + 1:09}"
        yield Invoice(number, customer, day, due_on, net, percent(net, VAT_RATE))


def seed_book(database, company_id, count, *, paid=True, seed=1):
    """Through the real services. With `paid`, most invoices are paid soon after falling due."""
    random, buyers = Random(seed), make_customers(count, seed)
    with database.write(company_id) as tx:
        today = tx.today
        ids = {
            each: customers.create(
                tx, each.name, code=each.code, tax_id=each.tax_id, term_days=each.term_days
            )
            for each in buyers
        }
    made, done = make_invoices(count, buyers, today, seed), 0
    while chunk := list(islice(made, min(5000, 200 + done))):
        documents = [
            Document(
                ids[i.customer],
                i.number,
                i.issued_on,
                i.due_on,
                i.net + i.vat,
                [VatShare(VAT_RATE, i.net, i.vat)],
            )
            for i in chunk
        ]
        with database.write(company_id) as tx:
            invoices.issue_many(tx, documents)
            for document in documents if paid else ():
                day = document.due_on + timedelta(int(random.expovariate(1 / 15)))
                if day <= today and random.random() < 0.96:
                    money = payments.Money(document.payable, day, "transfer")
                    payments.record(tx, document.customer_id, money, [document.id])
            done += len(chunk)
            statistics.refresh(tx.connection)


def statement_line(invoice, random):
    """Kuruş and a description. Three in ten have an exact reference; most need the whole search."""
    name, amount = upper(invoice.customer.name)[:40], invoice.net + invoice.vat
    amount, name, note = random.choice(
        (
            *[(amount, name, invoice.number)] * 3,
            *[(amount, name, "mal bedeli")] * 2,
            (amount, name, f"ft no {int(invoice.number[7:])}"),
            (amount - 837, name, ""),
            (random.randrange(1, 9) * 1_000_000, name, "cari hesaba"),
            (amount, "HASAN DEMİRCİ", ""),
            random.choice(((amount, "POS GÜNSONU", ""), (-amount, "KİRA", ""))),
        )
    )
    return amount, f"{name}-{note}-FAST-{random.randrange(10**8)}"
