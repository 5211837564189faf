"""The simulation's operations on the e-Fatura that comes for an invoice, and on undoing it."""

from decimal import Decimal

from tahsil.invoices import legal
from tahsil.invoices.document import Document, VatShare
from tests.model import legal_model
from tests.model.registry import operation
from tests.model.values import nearest


@operation(4)
def link_e_fatura(run):
    """It may differ in amount, rate or KDV, in all of them or in none."""
    invoice, random, day = run.pick("invoice"), run.random, run.day()
    if not invoice or invoice.kind != "invoice":
        return
    payable = run.amount(invoice.totals[0])
    vat, exact = payable // random.choice((11, 11, 11, 6)), invoice.rate
    if random.random() < 0.6:
        exact = run.rate(invoice.currency)[1]
    import_id = 1 + run.serial
    document = Document(
        invoice.customer,
        f"EFT{run.serial:09}",
        day,
        day,
        payable,
        [VatShare(Decimal(10), payable - vat, vat)],
        currency=invoice.currency,
        rate=None if invoice.currency == "TRY" else Decimal(exact.numerator) / exact.denominator,
        import_id=import_id,
    )

    def link():
        legal.take(run.tx, document, legal.Match(legal.WAIT, run.ids[invoice]))
        [waiting] = legal.waiting(run.tx)
        legal.link(run.tx, waiting.id, run.ids[invoice])

    totals = payable, nearest(payable * exact), nearest(vat * exact)
    if run.both(lambda: legal_model.link(run.model, invoice, totals, day), link):
        run.made["e_fatura"].append((invoice, import_id))


@operation(1.5)
def undo_e_fatura(run):
    if linked := run.pick("e_fatura", among=8):
        invoice, import_id = linked
        if run.both(
            lambda: legal_model.unlink(run.model, invoice),
            lambda: legal.undo_import(run.tx, import_id),
        ):
            run.made["e_fatura"].remove(linked)
