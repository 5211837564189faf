"""The command line, but for imports: each a process of its own, so nothing is kept in memory."""

import os
from datetime import timedelta

from benchmarks.desk import PASSWORD
from benchmarks.figures import EXPORT, GROWTH
from benchmarks.pages import week
from tahsil.customers.tables import customers
from tahsil.people import api_keys
from tahsil.people import service as people
from tahsil.people.roles import Role
from tahsil.reports import registry


def _reports(bench, books):
    with books.read() as tx:
        today, largest = tx.today, tx.find(customers, code="120.01.00001").code
    first, last = week(today)
    one_week = "--from", first, "--to", last
    bench.command("tahsil report aging", "report", "aging")
    for report in registry.every():
        name, options = f"tahsil report {report.name}, CSV", ("--output", books.folder / "r.csv")
        if report.name == "journal":
            name, options = f"{name}, one week", (*options, *one_week)
        if report.needs_customer:
            options += ("--customer", largest)
        bench.command(name, "report", report.name, *options, goal=EXPORT)
    for format in ("luca", "xlsx", "beancount"):
        options = "--format", format, "--output", books.folder / "journal", *one_week
        name = f"tahsil export journal, {format}, one week"
        bench.command(name, "export", "journal", *options, goal=EXPORT)
    monday = today + timedelta(7 - today.weekday())
    plan = "reminders", "plan", "--from", monday, "--to", monday
    bench.command("tahsil reminders plan, one day", *plan)


def _people(bench, books):
    with books.write() as tx:
        people.add_member(tx, people.create_user(tx, "komut@example.com", "", None), Role.VIEWER)
        api_keys.create(tx, "to revoke", Role.VIEWER)
        key_id = next(key.id for key in api_keys.every(tx) if key.name == "to revoke")
    for words, argument in {
        "user invite": ["davetli@example.com"],
        "user reset": ["komut@example.com"],
        "api-key create": ["deneme"],
        "api-key list": [],
        "api-key revoke": [key_id],
    }.items():
        bench.command(f"tahsil {words}", *words.split(), *argument)


def run(bench, books):
    _reports(bench, books)
    _people(bench, books)


def upkeep(bench, books, shelf):
    """The slowest, which read the whole book. They come last."""
    if copied := shelf.facts(bench.size).get("copy") if bench.engine == "postgresql" else None:
        facts = {"goal": GROWTH, "covers": "tahsil copy-to", "note": "timed while seeding"}
        bench.record("tahsil copy-to", copied[0], megabytes=copied[1], **facts)
    os.environ["TAHSIL_PASSWORD"] = PASSWORD
    company = "--name", "İkinci Tekstil", "--tax-id", "4540536920", "--owner", "sahip@example.com"
    bench.command("tahsil init", "init", *company)
    bench.command("tahsil verify", "verify")
    bench.command("tahsil backup", "backup", books.folder / "backup.sqlite")
    with shelf.place(bench.engine):
        bench.command("tahsil restore", "restore", shelf.folder / f"{bench.size}/tahsil.sqlite")
