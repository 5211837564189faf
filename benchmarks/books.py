"""Made-up books of any size, with a few large customers and many small ones."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from functools import cache
from itertools import accumulate
from random import Random

from stdnum.tr import vkn

from tahsil.core.money import percent
from tahsil.core.text import upper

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


@cache
def make_customers(invoice_count):
    """One for every twenty invoices, and at least fifty."""
    random, names = Random(1), {}
    while len(names) < max(50, invoice_count // 20):
        family = "".join(random.choice(parts) for parts in (_STARTS, _MIDDLES, _ENDS))
        names[f"{family} {' '.join(random.sample(_TRADES, 2))}"] = random.choice(_FORMS)
    made = []
    for place, (name, form) in enumerate(names.items(), 1):
        digits = str(100_000_000 + place * 7919)
        tax_id, term_days = digits + vkn.calc_check_digit(digits), random.choice((30, 45, 60))
        made.append(Customer(f"120.01.{place:05}", f"{name} {form}", tax_id, term_days))
    return made


def make_invoices(count, buyers, last_day, series="BNC"):
    """Spread over the year that ends on `last_day`, oldest first."""
    random = Random(series)
    weights = list(accumulate(1 / rank**0.7 for rank in range(1, len(buyers) + 1)))
    for place, customer in enumerate(random.choices(buyers, cum_weights=weights, k=count)):
        day = last_day - timedelta(DAYS - 1 - place * DAYS // count)
        net, due_on = random.randrange(500_00, 90_000_00), day + timedelta(customer.term_days)
        number = f"{series}{day.year}{place + 1:09}"
        yield Invoice(number, customer, day, due_on, net, percent(net, VAT_RATE))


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
