from sqlalchemy import CheckConstraint

from tahsil.db.columns import day, instant, integer, text
from tahsil.db.guards import guard
from tahsil.db.schema import index, refers, tenant_table
from tahsil.ledger import guards

entries = tenant_table(
    "entries",
    text("kind"),
    text("identity"),
    integer("generation"),
    integer("digest"),
    day("booked_on"),
    day("value_on"),
    integer("line_count"),
    integer("document_id", null=True),  # the invoice, payment or cheque that it is about
    integer("reverses_id", null=True),
    integer("import_id", null=True),
    text("memo"),
    text("author"),
    instant("recorded_at"),
    refers("reverses_id", "entries"),
    index("entries_identity", "identity", "generation", unique=True),
    index("entries_reverses", "reverses_id", unique=True, where="reverses_id IS NOT NULL"),
    index("entries_booked", "booked_on", "kind"),
    index("entries_document", "document_id", where="document_id IS NOT NULL"),
)

items = tenant_table(
    "items",
    integer("customer_id"),
    text("role"),
    text("kind"),
    integer("document_id"),
    integer("entry_id"),  # the entry that opened it
    text("number"),
    text("currency"),
    day("issued_on"),
    day("due_on"),
    # A hint, kept by a trigger: its last line's day if it sums to zero, and null otherwise.
    day("settled_on", null=True),
    refers("customer_id", "customers"),
    CheckConstraint(f"role IN {guards.ITEM_ROLES}", name="items_role"),
    # With the id, PostgreSQL too goes from it to the lines without reading the table.
    index(
        "items_open",
        *("settled_on", "customer_id", "role", "due_on", "currency", "document_id", "id"),
    ),
    index("items_customer", "customer_id"),
    index("items_document", "document_id"),
    index("items_foreign", "currency", where="currency <> 'TRY'"),
)

lines = tenant_table(
    "lines",
    integer("entry_id"),
    integer("position"),
    day("booked_on"),  # the entry's, repeated so that an item's balance needs no join
    text("role"),
    text("detail", null=True),  # the sub-account: a KDV rate, a bank account's id, a provider
    integer("lira"),  # kuruş; a debit is positive
    text("currency"),
    integer("amount"),  # the same, in hundredths of `currency`
    integer("customer_id", null=True),
    integer("item_id", null=True),
    integer("source_id", null=True),  # the credit item whose money settles or reopens the item
    integer(
        "source_lira", null=True
    ),  # what that money cost; it differs by the exchange difference
    refers("entry_id", "entries", deferred=True),
    refers("customer_id", "customers"),
    refers("item_id", "items"),
    refers("source_id", "items"),
    CheckConstraint(f"(role IN {guards.ITEM_ROLES}) = (item_id IS NOT NULL)", name="lines_item"),
    CheckConstraint("item_id IS NULL OR customer_id IS NOT NULL", name="lines_customer"),
    CheckConstraint("source_id IS NULL OR item_id IS NOT NULL", name="lines_source"),
    CheckConstraint("currency <> 'TRY' OR amount = lira", name="lines_lira"),
    index("lines_of_item", "item_id", "booked_on", "lira", "amount", where="item_id IS NOT NULL"),
    index("lines_of_source", "source_id", where="source_id IS NOT NULL"),
    key=("entry_id", "position"),
)

guard(entries, *guards.OF_ENTRIES)
guard(items, *guards.OF_ITEMS)
guard(lines, *guards.OF_LINES)
