from tahsil.db.columns import blob, day, instant, integer, json, text
from tahsil.db.schema import index, refers, tenant_table

imports = tenant_table(
    "imports",
    text("kind"),
    text("state"),
    json("files"),
    text("digest", default=""),  # of the files and the request, to know a second run of the same
    day("opening_day", null=True),
    integer("imported", default=0),
    integer("done", default=0),
    integer("total", default=0),
    integer("steps", default=0),  # committed chunks: while it rises, the import is alive
    text("failure", default=""),
    text("author"),
    instant("created_at"),
    instant("touched_at"),
    # Last, so that SQLite reaches the other columns without reading through them.
    json("request"),
    json("outcome", null=True),
    index("imports_state", "state"),
)

# Uploads wait here, where any node can reach them, until they are imported.
import_files = tenant_table(
    "import_files",
    integer("import_id"),
    text("name"),
    blob("data"),
    refers("import_id", "imports"),
    index("import_files_import", "import_id"),
)

column_maps = tenant_table(
    "column_maps", text("signature"), text("kind"), json("columns"), key=("signature", "kind")
)

# Other ways in which files name a customer: a person's answers, and former names.
customer_aliases = tenant_table(
    "customer_aliases",
    text("party_key"),
    integer("customer_id"),
    integer("import_id"),
    refers("customer_id", "customers"),
    key=("party_key",),
)

# What an import did to customers and contacts, so that an undo can put them back.
import_changes = tenant_table(
    "import_changes",
    integer("import_id"),
    text("subject"),
    integer("subject_id"),
    json("before", null=True),  # null: the import created it
    json("after", null=True),
    refers("import_id", "imports"),
    index("import_changes_import", "import_id", "subject"),
)

# Invoices that a file listed and that posted nothing.
listed_invoices = tenant_table(
    "listed_invoices",
    integer("import_id"),
    text("reason"),
    text("key"),
    text("number"),
    text("customer_name"),
    day("issued_on"),
    text("currency"),
    integer("payable"),
    integer("invoice_id", null=True),  # the one in the books that it concerns
    text("ettn", null=True),  # if it gave one to its opening item
    refers("import_id", "imports"),
    refers("invoice_id", "invoices"),
    index("listed_invoices_key", "key"),
    index("listed_invoices_import", "import_id"),
    index("listed_invoices_reason", "reason"),
    index("listed_invoices_invoice", "invoice_id", where="invoice_id IS NOT NULL"),
)
