"""Short runs of the fault proofs. The full disk and the lost connection are in tests/db."""

from datetime import UTC, datetime

import pytest

from proofs import mishaps
from proofs.mutations import MUTATIONS, ROOT, SOURCE
from proofs.stage import providers
from tests.support.books import Books, add_company


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_locked_database_means_try_again(web, monkeypatch):
    monkeypatch.setattr("tahsil.db.connection.LOCK_WAIT_SECONDS", 0.2)
    office = mishaps.Office(web)
    mishaps.locked_database(office)
    assert web.books.accounts()["102"] == 100


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_provider_that_hangs_means_try_again(site, database, clock, monkeypatch):
    monkeypatch.setattr("tahsil.cards.providers.wire.TIMEOUT_SECONDS", 2)
    clock.set(datetime.now(UTC))
    site.books = Books(database, add_company(database, sandbox=True))
    with providers(site.books) as stand_ins:
        mishaps.hanging_provider(mishaps.Office(site), stand_ins)


@pytest.mark.parametrize("engine", ["sqlite"])
def test_a_worker_killed_after_sending_does_not_send_again(books, clock):
    clock.set(datetime.now(UTC))
    mishaps.kill_after_mailing(books, 1)


def test_a_clock_that_steps_back_repeats_no_reminder_and_keeps_the_books(database):
    mishaps.clock_steps_back(Books(database, add_company(database, sandbox=True)), 8, seed=1)


@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation.name)
def test_each_mutation_still_fits_the_source_and_names_a_test(mutation):
    file, _colons, test = mutation.test.partition("[")[0].partition("::")
    source = (SOURCE / mutation.file).read_text("utf-8")
    assert source.count(mutation.sound) == 1
    compile(source.replace(mutation.sound, mutation.broken), mutation.file, "exec")
    assert f"def {test}(" in (ROOT / "tests" / file).read_text("utf-8")
