import pytest

from tahsil.core.errors import NotFound
from tahsil.invoices.typed_numbers import named_in


def test_an_invoice_is_named_by_its_whole_serial_and_never_by_a_part_of_it(books):
    ege = books.customer()
    numbers = "ABC2026000010458", "A012026000000077", "FT-2026/91", "B2026000305"
    ids = [books.invoice(ege, 100, number=number) for number in numbers]
    assert books.ask(named_in, ege, "10458, 077; 91, 305") == ids
    assert books.ask(named_in, ege, "2026000010458") == ids[:1]
    for part in ("458", "0458", "58", "5", "-"):
        with pytest.raises(NotFound):
            books.ask(named_in, ege, part)
