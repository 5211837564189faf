"""Pay links, for one invoice or for a customer's whole balance."""

from dataclasses import dataclass

from tahsil import config
from tahsil.cards import tokens
from tahsil.cards.tables import link_generations
from tahsil.companies import audit
from tahsil.core.i18n import N_
from tahsil.customers import service as customers
from tahsil.customers.tables import customers as customer_table
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices.tables import invoices


@dataclass(frozen=True, slots=True)
class Link:
    token: str
    customer: Row
    invoice: Row | None
    subject_id: int
    generation: int

    @property
    def path(self) -> str:
        return f"/pay/{self.token}"

    @property
    def reference(self) -> str:
        """What the payer writes on a transfer."""
        if self.invoice:
            return str(self.invoice.legal_number or self.invoice.number)
        return str(self.customer.reference)


def generation(tx: Tx, subject_id: int) -> int:
    row = tx.find(link_generations, subject_id=subject_id)
    return row.generation if row else 0


def path(tx: Tx, subject_id: int) -> str:
    """The page of a customer or an invoice, by its id. It is the same until it is revoked."""
    return "/pay/" + tokens.make(f"link {generation(tx, subject_id)}", tx.company_id, subject_id)


def url(tx: Tx, subject_id: int) -> str | None:
    """None while Tahsil has no public address."""
    base = config.public_url()
    return base + path(tx, subject_id) if base else None


def company_of(token: str) -> int:
    """The company in whose transaction to call `resolve`."""
    return tokens.names(token)[0]


def resolve(tx: Tx, token: str) -> Link:
    subject_id = tokens.names(token)[1]
    current = generation(tx, subject_id)
    if tokens.verify(f"link {current}", token)[0] != tx.company_id:
        raise tokens.unknown()
    invoice = tx.find(invoices, id=subject_id)
    customer = tx.find(customer_table, id=invoice.customer_id if invoice else subject_id)
    if customer is None:
        raise tokens.unknown()
    return Link(token, customers.kept(tx, customer.id), invoice, subject_id, current)


def revoke(tx: Tx, subject_id: int) -> None:
    """End an invoice's link, or every link of a customer. New ones take their place."""
    if invoice := tx.find(invoices, id=subject_id):
        name, subject_ids = invoice.number, [subject_id]
    else:
        name, subject_ids = customers.get(tx, subject_id).name, _subjects_of(tx, subject_id)
    for id in subject_ids:
        tx.put(link_generations, subject_id=id, generation=generation(tx, id) + 1)
    audit.record(tx, N_("Payment link revoked"), subject_id, name=name)


def _subjects_of(tx: Tx, customer_id: int) -> list[int]:
    ids = [customer_id, *(row.id for row in tx.find_all(invoices, customer_id=customer_id))]
    for merged in tx.find_all(customer_table, merged_into_id=customer_id):
        ids += _subjects_of(tx, merged.id)
    return ids
