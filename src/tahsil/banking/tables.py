from tahsil.db.columns import day, flag, instant, integer, json, text
from tahsil.db.schema import index, refers, tenant_table

# The days that a file covered, and the balances on either side of them.
bank_statements = tenant_table(
    "bank_statements",
    integer("account_id"),
    day("first_on"),
    day("last_on"),
    integer("opening", null=True),
    integer("closing", null=True),
    integer("import_id", null=True),
    refers("account_id", "bank_accounts"),
    index("bank_statements_last", "last_on"),
)

_FRESH = "status IN ('review', 'parked') AND is_stale = false"
bank_lines = tenant_table(
    "bank_lines",
    integer("account_id"),
    day("booked_on"),
    integer("amount"),  # money out is negative
    integer("ordinal"),  # tells apart equal amounts on one day
    text("currency"),
    text("description"),
    text("search_text"),
    text("label"),
    text("reference"),
    text("payer_name"),
    text("payer_iban"),
    text("payer_tax_id"),
    integer("balance", null=True),
    text("format"),
    integer("import_id", null=True),
    text("status"),
    text("kind", null=True),  # why it is not a customer's payment
    # The next four repeat the best suggestion or, once decided, the decision.
    text("action", null=True),
    integer("customer_id", null=True),
    integer("rival_id", null=True),  # another customer who is nearly as likely
    integer("confidence"),  # per cent
    json("suggestions"),
    flag("is_stale"),  # the books have changed since the suggestions were made
    flag("is_held"),  # a person undid it, so nothing happens to it by itself any more
    integer("decisions", default=0),  # how many were undone; keeps their entries' identities apart
    text("decided_by", null=True),  # null where Tahsil decided
    instant("decided_at", null=True),
    refers("account_id", "bank_accounts"),
    index("bank_lines_identity", "account_id", "booked_on", "amount", "ordinal", unique=True),
    index("bank_lines_status", "status", "booked_on", "id", "confidence", "currency", "amount"),
    index("bank_lines_customer", "customer_id", "booked_on", where="customer_id IS NOT NULL"),
    index("bank_lines_rival", "rival_id", where="rival_id IS NOT NULL"),
    index("bank_lines_stale", "is_stale", "booked_on", where="is_stale"),
    index("bank_lines_fresh", "confidence", "action", where=_FRESH),
    index("bank_lines_import", "import_id", where="import_id IS NOT NULL"),
)

# The journal entries that a line stands for. The key lets no entry belong to two lines.
bank_links = tenant_table(
    "bank_links",
    integer("line_id"),
    text("role"),
    flag("is_foreseen"),  # a payment that the other lines' suggestions had already allowed for
    refers("id", "entries"),
    refers("line_id", "bank_lines"),
    index("bank_links_line", "line_id"),
)

# What each confirmed match taught: this name or IBAN pays for this customer.
bank_payers = tenant_table(
    "bank_payers",
    integer("line_id"),
    integer("customer_id"),
    text("kind"),
    text("value"),
    refers("line_id", "bank_lines"),
    refers("customer_id", "customers"),
    index("bank_payers_line", "line_id"),
)

# How far the books had come when the suggestions were last compared with them.
bank_marks = tenant_table("bank_marks", integer("entry_id"), integer("digest"), key=())
