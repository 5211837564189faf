from tahsil.db.columns import day, decimal, flag, instant, integer, json, text
from tahsil.db.schema import index, refers, tenant_table

# A virman or a netting. A row shares its id with its journal entry.
transfers = tenant_table(
    "transfers",
    text("kind"),
    text("number"),
    day("day"),
    integer("customer_id"),
    integer("to_customer_id", null=True),
    flag("moves_credit"),
    text("currency"),
    integer("amount"),
    integer("lira"),
    text("note"),
    refers("id", "entries"),
    refers("customer_id", "customers"),
    refers("to_customer_id", "customers"),
    index("transfers_day", "day"),
)

# Why an invoice is in legal collection. A row shares its id with the invoice.
doubtful_debts = tenant_table(
    "doubtful_debts",
    integer("customer_id"),
    day("moved_on"),
    text("reason"),
    text("evidence"),
    text("approver"),
    flag("is_provided_for"),
    integer("secured"),  # kuruş covered by collateral, which get no provision
    refers("id", "invoices"),
    refers("customer_id", "customers"),
    index("doubtful_debts_moved", "moved_on"),
)

late_rates = tenant_table(
    "late_rates",
    integer("agreed_with_id", null=True),  # null: for every customer without a rate of their own
    text("currency"),
    day("since"),
    decimal("percent"),
    refers("agreed_with_id", "customers"),
)

# A person's decision on a vade farkı proposal.
late_charges = tenant_table(
    "late_charges",
    integer("customer_id"),
    day("through"),
    text("currency"),
    integer("interest"),
    integer("invoice_id", null=True),  # null: waived
    json("slices"),
    text("author"),
    instant("decided_at"),
    refers("customer_id", "customers"),
    refers("invoice_id", "invoices"),
    index("late_charges_invoice", "invoice_id", where="invoice_id IS NOT NULL"),
)
late_charge_parts = tenant_table(
    "late_charge_parts",
    integer("charge_id"),
    integer("invoice_id"),
    refers("charge_id", "late_charges"),
    refers("invoice_id", "invoices"),
    key=("invoice_id", "charge_id"),
)

# A kur farkı invoice: the company's for a gain, the customer's for a loss.
exchange_invoices = tenant_table(
    "exchange_invoices",
    integer("customer_id"),
    flag("is_gain"),
    text("number"),
    text("number_key"),
    day("issued_on"),
    integer("payable"),
    integer("vat"),
    integer("entry_id", null=True),  # null where it bears no KDV
    integer("excess_id", null=True),  # the document for what it asks beyond the difference
    integer("import_id", null=True),
    flag("is_cancelled"),
    refers("customer_id", "customers"),
    refers("entry_id", "entries"),
    refers("excess_id", "invoices"),
    index("exchange_invoices_number", "number_key"),
    index("exchange_invoices_issued", "issued_on"),
)
exchange_invoice_parts = tenant_table(
    "exchange_invoice_parts",
    integer("exchange_invoice_id"),
    integer("invoice_id"),
    integer("gain"),  # a loss is negative
    refers("exchange_invoice_id", "exchange_invoices"),
    refers("invoice_id", "invoices"),
    index("exchange_invoice_parts_invoice", "invoice_id", "gain"),
    key=("exchange_invoice_id", "invoice_id"),
)
