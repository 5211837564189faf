"""The list that is signed when cheques change hands."""

from collections import Counter

from tahsil.cheques import portfolio
from tahsil.cheques.maturity import average_maturity
from tahsil.cheques.receiving import title_of
from tahsil.cheques.states import BORDRO_NAMES
from tahsil.core.days import format_day
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.core.words import amount_in_words
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.files.outgoing import Party
from tahsil.files.paper import Column, Paper
from tahsil.printouts.parties import company_party, customer_party


def pdf(tx: Tx, id: int) -> bytes:
    bordro, listed = portfolio.bordro(tx, id)
    cheques = [cheque for cheque in listed if not cheque.is_undone]
    paper = Paper(company_party(tx), _(BORDRO_NAMES[bordro.step]), bordro.number)
    facts = [(_("Date"), format_day(bordro.day)), (_("Number of cheques"), str(len(cheques)))]
    if average := average_maturity((cheque.maturity, cheque.lira) for cheque in cheques):
        facts.append((_("Average maturity"), format_day(average)))
    if bordro.invoices_due_on and len(cheques) == len(listed):
        facts.append((_("Average due date of the invoices"), format_day(bordro.invoices_due_on)))
    if bordro.customer_id:
        other = customer_party(customers.get(tx, bordro.customer_id))
    else:
        other = Party(bordro.holder, "", "", "", "", "")
    paper.addressee(
        _("Handed over by") if bordro.step == "receive" else _("Received by"), other, facts
    )

    columns = [
        Column(_("Serial number"), 30),
        Column(_("Bank"), 42),
        Column(_("Drawer")),
        Column(_("Maturity"), 22),
        Column(_("Amount"), 30, True),
    ]
    rows, totals = [], Counter[str]()
    for cheque in cheques:
        totals[cheque.currency] += cheque.amount
        bank = " / ".join(filter(None, (cheque.bank, cheque.branch, cheque.account)))
        drawer, amount = (
            cheque.drawer or cheque.customer_name,
            format_money(cheque.amount, cheque.currency),
        )
        rows.append([title_of(cheque), bank, drawer, format_day(cheque.maturity), amount])
    paper.table(columns, rows)
    for currency, total in totals.items():
        paper.totals([(_("Total"), format_money(total, currency))])
        paper.paragraph(amount_in_words(total, currency))
    if bordro.note:
        paper.paragraph(bordro.note, _("Note"))
    paper.signatures(_("Handed over by"), _("Received by"))
    return paper.finish()
