from tahsil.db.columns import day, instant, integer, text
from tahsil.db.schema import index, refers, tenant_table

# A row shares its id with its journal entry and, for a payment, with its item.
payments = tenant_table(
    "payments",
    integer("customer_id"),
    text("kind"),  # payment or recovery (money in); refund or chargeback (money out)
    text("method"),
    text("detail", null=True),  # the bank account's id, or the card provider
    day("paid_on"),
    text("currency"),  # of the debts that it pays
    integer("amount"),
    integer("lira"),
    text("paid_in"),  # the currency in which the money came: `currency`, or lira
    text("receipt_number", null=True),
    text("reference"),
    text("note"),
    integer("original_id", null=True),  # what a refund gives back, or the write-off recovered
    day("reversed_on", null=True),
    integer("import_id", null=True),
    instant("created_at"),
    refers("id", "entries"),
    refers("customer_id", "customers"),
    index("payments_paid", "paid_on"),
    index("payments_customer", "customer_id", "paid_on"),
    index("payments_method", "method", "paid_on"),
    index("payments_lira", "lira"),
    index("payments_foreign", "amount", where="currency <> 'TRY'"),
    index("payments_receipt", "receipt_number", where="receipt_number IS NOT NULL"),
    index("payments_out", "paid_on", where="kind IN ('refund', 'chargeback')"),
    index("payments_reversed", "paid_on", where="reversed_on IS NOT NULL"),
    index("payments_original", "original_id", where="original_id IS NOT NULL"),
    index("payments_import", "import_id", where="import_id IS NOT NULL"),
)
