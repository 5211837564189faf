"""django-hordak's bare ledger transaction: three legs and one commit, with no HTTP.

Run it with a Python that has `django-hordak` and `psycopg2-binary`, on an empty database:

    python benchmarks/peers/hordak_transactions.py TRANSACTIONS ROUNDS postgresql://...
"""

import json
import sys
import time
from importlib.metadata import version

import dj_database_url
import django
from django.conf import settings
from django.core.management import call_command
from django.db import transaction


def set_up(database_url: str) -> None:
    settings.configure(
        DATABASES={"default": dj_database_url.parse(database_url)},
        INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "mptt", "hordak"],
        SECRET_KEY="benchmark",
        USE_TZ=True,
    )
    django.setup()
    call_command("migrate", verbosity=0)


def transactions_per_second(count: int, rounds: int) -> list[float]:
    # Models can be imported only once Django is set up.
    from djmoney.money import Money
    from hordak.models import Account, Leg, Transaction

    def account(code: str, kind: str) -> Account:
        return Account.objects.create(name=code, code=code, type=kind, currencies=["EUR"])

    card, commission = account("108", "AS"), account("653", "EX")
    customers = [account(f"C{number:02}", "AS") for number in range(50)]

    def post(number: int) -> None:
        with transaction.atomic():
            entry = Transaction.objects.create()
            # One insert for all three legs, which is hordak's faster way.
            Leg.objects.bulk_create(
                [
                    Leg(transaction=entry, account=card, debit=Money(245, "EUR")),
                    Leg(transaction=entry, account=commission, debit=Money(5, "EUR")),
                    Leg(
                        transaction=entry, account=customers[number % 50], credit=Money(250, "EUR")
                    ),
                ]
            )

    rates = []
    for _ in range(rounds):
        started = time.perf_counter()
        for number in range(count):
            post(number)
        rates.append(count / (time.perf_counter() - started))
    if Leg.objects.count() != 3 * count * rounds:
        raise RuntimeError("The database was not empty, or some legs were not stored.")
    return rates


if __name__ == "__main__":
    set_up(sys.argv[3])
    rates = transactions_per_second(int(sys.argv[1]), int(sys.argv[2]))
    print(json.dumps({"per_second": rates, "version": version("django-hordak")}))
