from sqlalchemy import literal_column

from tahsil.db.columns import day, decimal, instant, integer, json, text
from tahsil.db.schema import index, refers, tenant_table

invoices = tenant_table(
    "invoices",
    integer("customer_id"),
    text("kind"),  # invoice, debit_note, opening; credit_note, opening_credit
    text("status"),  # issued, cancelled or undone; what is paid is the ledger's to say
    text("origin"),  # tahsil (numbered here), typed (under a number from elsewhere) or import
    text("number"),
    text("number_key"),
    # The e-Fatura that was imported later for an invoice numbered by Tahsil.
    text("legal_number", null=True),
    text("legal_number_key", null=True),
    text("ettn", null=True),
    day("issued_on"),
    day("due_on"),  # as written, and the first of several; the items hold the current ones
    text("currency"),
    decimal("rate", null=True),
    integer("payable"),
    integer("payable_lira"),
    integer("vat"),
    integer("withheld"),
    json("vat_shares"),
    integer("original_id", null=True),  # the invoice that a credit note reduces
    integer("entry_id"),
    integer("import_id", null=True),
    text("note"),
    instant("created_at"),
    refers("customer_id", "customers"),
    refers("original_id", "invoices"),
    refers("entry_id", "entries"),
    index("invoices_number", "number_key"),
    index("invoices_legal_number", "legal_number_key", where="legal_number_key IS NOT NULL"),
    index("invoices_ettn", "ettn", where="ettn IS NOT NULL"),
    index("invoices_issued", "issued_on"),
    index("invoices_due", "due_on"),
    index("invoices_customer", "customer_id", "issued_on"),
    index("invoices_import", "import_id", where="import_id IS NOT NULL"),
    index("invoices_original", "original_id", where="original_id IS NOT NULL"),
    index("invoices_made_here", "created_at", where="origin <> 'import'"),
    index("invoices_payable", "payable", "currency", "kind", "status"),
    index("invoices_credits", "issued_on", where="kind IN ('credit_note', 'opening_credit')"),
    index("invoices_cancelled", "issued_on", where="status = 'cancelled'"),
)
# Spelled as in its index, which a parameter would hide from the planner.
MADE_HERE = invoices.c.origin != literal_column("'import'")

# Apart from `invoices`, so that lists scan narrow rows. A row has its invoice's id.
invoice_contents = tenant_table(
    "invoice_contents",
    json("lines"),  # as printed
    json("content", null=True),  # the draft that it was issued from
    refers("id", "invoices"),
)

# A draft's id becomes its invoice's.
drafts = tenant_table(
    "drafts",
    integer("customer_id"),
    text("kind"),
    day("issued_on"),
    text("currency"),
    integer("payable"),
    json("content"),
    integer("version"),
    text("author"),
    instant("saved_at"),
    refers("customer_id", "customers"),
)

invoice_events = tenant_table(
    "invoice_events",
    integer("invoice_id"),  # or the draft's
    text("kind"),
    text("detail"),
    instant("at"),
    text("actor"),
    index("invoice_events_invoice", "invoice_id"),
)

# Imported e-Faturas of sales that Tahsil already held.
legal_invoices = tenant_table(
    "legal_invoices",
    integer("customer_id"),
    integer("invoice_id"),  # the one that it is linked to, or the likeliest
    text("number_key"),
    text("state"),  # waiting or linked
    json("document"),
    json("replaced", null=True),  # the invoice before the link, for an undo
    integer("entry_id", null=True),  # the amendment, where the amounts differed
    integer("import_id", null=True),
    refers("customer_id", "customers"),
    refers("invoice_id", "invoices"),
    index("legal_invoices_number", "number_key", unique=True),
    index("legal_invoices_state", "state"),
    index("legal_invoices_invoice", "invoice_id"),
)
