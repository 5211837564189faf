import io
import re
from decimal import Decimal

import pytest
from pypdf import PdfReader

from tahsil.adjustments import merging, revaluation
from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.customers import contacts
from tahsil.messaging.tables import attachments, messages
from tahsil.monthend import checklist, letter_paper, letters, mailings
from tahsil.monthend.letters import Answer
from tahsil.reports.periods import Period
from tahsil.reports.statement import statements
from tests.support.books import Books, add_company, day
from tests.support.jobs import run_jobs

YEAR_END = day("2026-12-31")
DECEMBER = Period(day("2026-12-01"), YEAR_END)


@pytest.fixture
def books(database, monkeypatch):
    monkeypatch.setenv("TAHSIL_PUBLIC_URL", "https://tahsil.example")
    return Books(database, add_company(database, sandbox=True))


def customer_owing(books, amount, name="Ege Moda", email="a@ege.example", **details):
    id = books.customer(name, **details)
    if email:
        books.do(contacts.add, id, email=email)
    books.invoice(id, amount)
    return id


def start(books, kind):
    return books.do(mailings.start, kind, YEAR_END, books.ask(mailings.audience, kind, YEAR_END))


def sent(books):
    with books.read() as tx:
        return tx.find_all(messages, purpose="document")


def text_of(pdf):
    return " ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages)


def test_the_checklist_counts_what_waits_on_that_day(books, drawer):
    ege = books.customer()
    books.invoice(ege, 2_000, currency="USD", rate=Decimal(48))
    books.pay(ege, 1_000, currency="USD", rate=Decimal(50))
    drawer.take(ege, 70_000, matures="2026-12-31")
    drawer.take(ege, 80_000, matures="2027-01-01")

    def waiting(through):
        checks = books.ask(checklist.checklist, day(through)).checks
        return {check.key: (check.count, check.lira) for check in checks if check.count}

    assert waiting("2026-11-30") == {}
    assert waiting(YEAR_END) == {
        "cheques": (1, 70_000),
        "exchange": (1, 2_000),
        "revaluation": (1, None),
    }
    books.do(revaluation.revalue, YEAR_END, {"USD": Decimal(49)})
    assert "revaluation" not in waiting(YEAR_END)


def test_everyone_with_an_account_gets_one_statement_and_the_unreachable_are_listed(
    books, monkeypatch
):
    monkeypatch.setattr(mailings, "_CUSTOMERS_PER_RUN", 2)
    owing = customer_owing(books, 123_456, language="en")
    paid_up = customer_owing(books, 500, "Buca Giyim")
    books.pay(paid_up, 500)
    customer_owing(books, 700, "Adressiz", email=None)
    books.invoice(books.customer("Yeni Müşteri"), 900, on="2027-01-02")

    id = start(books, mailings.STATEMENTS)
    assert start(books, mailings.STATEMENTS) == id
    run_jobs(books.database)

    first, second = sent(books)
    assert (first.customer_id, second.customer_id) == (owing, paid_up)
    assert "Statement of account 31.12.2026" in first.subject
    assert "1,234.56" in text_of(books.ask(lambda tx: tx.get(attachments, first.id)).content)
    assert [row.name for row in books.ask(mailings.SKIPPED.after, 0, 9, id=id)] == ["Adressiz"]
    assert books.ask(checklist.checklist, YEAR_END).statements_sent == 2


def test_letters_go_to_all_once_and_silence_never_agrees(books, clock):
    customer_owing(books, 100_000)
    customer_owing(books, 700, "Adressiz", email=None)
    start(books, mailings.LETTERS)
    run_jobs(books.database)
    [message] = sent(books)
    token = re.search(r"https://tahsil.example/confirm/(\w+)", message.body)[1]
    assert books.ask(letters.by_token, token).balances == {"TRY": 100_000}
    with pytest.raises(Refusal, match="kimse kalmadı"):
        start(books, mailings.LETTERS)

    clock.advance(days=181)
    assert books.ask(checklist.checklist, YEAR_END).letters == {"waiting": 2}
    with pytest.raises(NotFound):
        books.ask(letters.by_token, token)


def test_a_letter_is_frozen_and_says_so_when_the_books_move(books):
    ege = customer_owing(books, 100_000)
    books.pay(ege, 3_000, currency="USD", rate=Decimal(48), note="iç not")
    letter = books.ask(letters.get, books.do(letters.create, ege, DECEMBER))
    assert books.ask(letters.balances_now, letter) is None
    books.pay(ege, 40_000, on="2026-12-30")

    assert letter.balances == {"TRY": 100_000, "USD": -3_000}
    assert books.ask(letters.balances_now, letter) == {"TRY": 60_000, "USD": -3_000}
    paper = text_of(books.ask(letter_paper.pdf, letter))
    assert "₺1.000,00" in paper and "$30,00" in paper and "400,00" not in paper
    assert "iç not" not in str(letter.statements)


def test_a_customer_answers_once_and_staff_may_settle_a_dispute(books):
    id = books.do(letters.create, customer_owing(books, 100_000), DECEMBER)
    for bad in (Answer(" "), Answer("A", {"USD": 1}), Answer("A", {"TRY": 100_000})):
        with pytest.raises(Refusal):
            books.do(letters.answer, id, bad)
    books.do(letters.answer, id, Answer("Ayşe", {"TRY": 90_000}, "İade eksik"))
    letter = books.ask(letters.get, id)
    assert (letter.state, letter.their_balances) == ("disputed", {"TRY": 90_000})
    with pytest.raises(Conflict):
        books.do(letters.answer, id, Answer("Ayşe"))
    books.do(letters.answer, id, Answer("Ayşe"), by_staff=True)
    assert books.ask(letters.get, id).state == "agreed"


def test_a_new_letter_for_the_same_day_ends_the_old_link(books):
    ege = customer_owing(books, 100_000)
    token = books.ask(letters.path, books.do(letters.create, ege, DECEMBER)).rpartition("/")[2]
    books.do(letters.create, ege, DECEMBER)
    with pytest.raises(NotFound):
        books.ask(letters.by_token, token)


def test_a_letter_for_a_day_before_a_merge_covers_both_records(books):
    kept, twin = customer_owing(books, 100_000), customer_owing(books, 20_000, "EGE MODA LTD")
    new, old = books.customer("Buca"), customer_owing(books, 700, "BUCA GİYİM")
    books.do(merging.merge, twin, kept)
    books.do(merging.merge, old, new)
    start(books, mailings.LETTERS)
    run_jobs(books.database)

    made = {
        letter.customer_id: letter.balances for letter in books.ask(letters.pages().after, 0, 99)
    }
    assert made == {kept: {"TRY": 120_000}, new: {"TRY": 700}}
    [now] = books.ask(statements, kept, Period(DECEMBER.first, day("2027-01-04")))
    assert [line.balance for line in now.lines] == [100_000, 120_000]
