"""The product is broken on purpose, in a copy of its source, and a named test must then fail."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import NamedTuple

ROOT = Path(__file__).parent.parent
SOURCE = ROOT / "src" / "tahsil"


class Mutation(NamedTuple):
    name: str
    file: str
    sound: str
    broken: str
    test: str


MUTATIONS = [
    Mutation(
        "drop the customer lock",
        "ledger/journal.py",
        "\n    .with_for_update(key_share=True)",
        "",
        "ledger/test_once.py::test_racing_processes_never_over_apply[postgresql]",
    ),
    Mutation(
        "reply before the commit",
        "db/writer.py",
        "                        unit.result = unit.context.run(unit.work, door)\n"
        "                        continue",
        "                        unit.result = unit.context.run(unit.work, door)\n"
        "                        loop = unit.future.get_loop()\n"
        "                        loop.call_soon_threadsafe(_release, units, loop)\n"
        "                        continue",
        "db/test_commit_order.py::test_a_caller_waits_for_the_commit[sqlite]",
    ),
    Mutation(
        "acknowledge a notification that could not be stored",
        "cards/notifications.py",
        "raise ReceiptUnavailable(message) from error",
        "outcome = Outcome.KNOWN",
        "cards/test_receipts.py::test_an_unconfirmed_commit_is_never_acknowledged",
    ),
    Mutation(
        "drop the company from every query",
        "db/scope.py",
        "def mine(*tables",
        "@compiles(elements.BinaryExpression)\n"
        "def _any_company(element, compiler, **kw):\n"
        "    sql = compiler.visit_binary(element, **kw)\n"
        "    return f'({sql} OR TRUE)' if _is_tenant(element.right) else sql\n"
        "def mine(*tables",
        "db/test_scope.py::test_another_companys_rows_are_neither_seen_nor_changed[sqlite]",
    ),
    Mutation(
        "drop the company from updates",
        "db/statements.py",
        "return Query(update(table).where(*_matching(table, where)).values(changes))",
        "match = _matching(table, where)[-len(where) :]\n"
        "    query = Query.across_companies(update(table).where(*match).values(changes))\n"
        "    query.is_scoped = True\n"
        "    return query",
        "db/test_scope.py::test_another_companys_rows_are_neither_seen_nor_changed[sqlite]",
    ),
    Mutation(
        "drop the company from deletes",
        "db/statements.py",
        "return Query(delete(table).where(*_matching(table, names)))",
        "match = _matching(table, names)[names == ('id',) :]\n"
        "    query = Query.across_companies(delete(table).where(*match))\n"
        "    query.is_scoped = True\n"
        "    return query",
        "test_tenancy.py::test_a_neighbours_well_formed_requests_see_and_change_nothing",
    ),
    Mutation(
        "show a sales rep every customer",
        "db/transaction.py",
        "dialect_of(self.engine, rep_id is not None)",
        "dialect_of(self.engine)",
        "db/test_scope.py::test_a_sales_rep_sees_only_their_customers[sqlite]",
    ),
    Mutation(
        "let any role do anything",
        "serving/calls.py",
        "self.caller.role.may(permission) if self.caller",
        "True if self.caller",
        "web/test_every_route.py::test_each_role_is_let_in_or_refused_by_the_table[sqlite-viewer]",
    ),
    Mutation(
        "skip the CSRF check",
        "web/submitting.py",
        'route.options.get("csrf", True)',
        "False",
        "web/test_signing_in.py::"
        "test_a_form_without_its_token_is_refused_and_cookies_are_secure_behind_https[sqlite]",
    ),
    Mutation(
        "accept any signature",
        "cards/providers/wire.py",
        "return hmac.compare_digest(",
        "return True or hmac.compare_digest(",
        "cards/test_provider_contract.py::test_what_is_not_authentic_is_refused_and_stores_nothing",
    ),
    Mutation(
        "accept another amount than the checkout's",
        "cards/conflicts.py",
        '("amount", checkout.amount, evidence.amount),',
        "",
        "cards/test_receipts.py::test_facts_that_contradict_the_checkout_are_a_conflict",
    ),
    Mutation(
        "forget the idempotency key",
        "api/routing.py",
        "once.claim(tx, key, digest([route.path, sorted(values.items())]))",
        "",
        "api/test_office_api.py::test_a_payment_posts_once_for_its_key[sqlite]",
    ),
    Mutation(
        "commit without flushing",
        "db/engines.py",
        "synchronous=FULL",
        "synchronous=NORMAL",
        "db/test_transactions.py::test_commits_are_durable[sqlite]",
    ),
    Mutation(
        "keep half of a refused unit",
        "db/connection.py",
        "self._roll_back_unit()",
        "pass",
        "db/test_transactions.py::test_a_refusal_under_a_savepoint_undoes_its_own_work_only[sqlite]",
    ),
    Mutation(
        "let an unbalanced entry in",
        "ledger/guards.py",
        " OR sum(l.lira) <> 0",
        "",
        "ledger/test_guards.py::test_each_attempt_is_refused[sqlite]",
    ),
    Mutation(
        "open the last day of a locked period",
        "ledger/journal.py",
        "day > locked_through",
        "day >= locked_through",
        "model/test_against_the_model.py::test_random_operations_agree_with_the_model[sqlite]",
    ),
    Mutation(
        "round halves to even",
        "core/money.py",
        "value.to_integral_value(ROUND_HALF_UP)",
        "value.to_integral_value()",
        "core/test_money_and_text.py::test_halves_round_away_from_zero",
    ),
    Mutation(
        "hand out a job that is leased",
        "jobs/leases.py",
        'or_(outbox.c.lease_until.is_(None), outbox.c.lease_until <= bindparam("now")),',
        "",
        "jobs/test_worker.py::test_a_dead_workers_job_is_taken_over_as_interrupted[sqlite]",
    ),
    Mutation(
        "send a mail again after a crash",
        "messaging/delivery.py",
        "messages.record_interruption(tx, message)",
        "return message, begin(tx, message)",
        "test_faults.py::test_a_worker_killed_after_sending_does_not_send_again[sqlite]",
    ),
]


def pytest_on_copy(folder, tests, mutation=None):
    """Child processes of the tests inherit the path, and so run the copy too."""
    copy = shutil.copytree(SOURCE, folder / "src" / "tahsil")
    if mutation:
        text = (copy / mutation.file).read_text("utf-8")
        broken = text.replace(mutation.sound, mutation.broken)
        compile(broken, mutation.file, "exec")
        (copy / mutation.file).write_text(broken, "utf-8")
    words = [sys.executable, "-m", "pytest", "-xq", "-rfE", "-p", "no:cacheprovider"]
    words += [f"--basetemp={folder / 'tmp'}", *(f"tests/{test}" for test in tests)]
    environment = os.environ | {"PYTHONPATH": str(copy.parent)}
    return subprocess.run(words, cwd=ROOT, env=environment, capture_output=True, text=True)


def run(trial):
    chosen = Random(trial.seed).sample(MUTATIONS, min(trial.scaled(len(MUTATIONS)), len(MUTATIONS)))
    with ThreadPoolExecutor(2) as pool:
        control = pool.submit(pytest_on_copy, trial.scratch(), {each.test for each in chosen})
        runs = [pool.submit(pytest_on_copy, trial.scratch(), [each.test], each) for each in chosen]
    # An error in collecting or setting up a test is not a catch.
    faults = [
        f"not caught: {mutation.name}"
        for mutation, outcome in zip(chosen, runs, strict=True)
        if "\nFAILED " not in outcome.result().stdout
    ]
    if control.result().returncode:
        faults.append(f"the tests fail on the sound copy: {control.result().stdout[-500:]}")
    trial.report("The tests catch a broken product", "both", f"{len(chosen)} mutations", faults)
