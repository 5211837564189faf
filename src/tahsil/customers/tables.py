from tahsil.db.columns import flag, instant, integer, text
from tahsil.db.schema import index, refers, tenant_table

customers = tenant_table(
    "customers",
    text("code"),
    text("code_key"),
    flag("code_is_generated"),
    text("name"),
    text("name_key"),
    text("sort_key"),
    text("search_text"),
    text("tax_id", null=True),
    text("tax_office", default=""),
    text("address", default=""),
    text("district", default=""),
    text("city", default=""),
    text("country", default=""),
    text("language", default="tr"),
    integer("term_days", null=True),  # null: the company's
    integer("credit_limit", null=True),
    integer("rep_id", null=True),  # the sales rep's user id
    text("reference"),  # what a payer writes on a transfer for the whole balance
    integer("merged_into_id", null=True),
    integer("import_id", null=True),
    instant("created_at"),
    refers("merged_into_id", "customers"),
    index("customers_code", "code_key", unique=True),
    index("customers_reference", "reference", unique=True),
    # A search reads this index alone.
    index("customers_sorted", "sort_key", "id", "search_text", "merged_into_id", "rep_id"),
    index("customers_merged", "merged_into_id", where="merged_into_id IS NOT NULL"),
    index("customers_rep", "rep_id", where="rep_id IS NOT NULL"),
)
customers.info["customer"] = "id"

contacts = tenant_table(
    "contacts",
    integer("customer_id"),
    text("name", default=""),
    text("title", default=""),
    text("email", null=True),
    text("phone", null=True),  # E.164 where it could be read
    flag("gets_email", default=True),
    flag("gets_sms", default=True),
    flag("gets_whatsapp"),  # needs the person's opt-in
    refers("customer_id", "customers"),
    index("contacts_customer", "customer_id"),
)

notes = tenant_table(
    "customer_notes",
    integer("customer_id"),
    text("text"),
    text("author"),
    instant("at"),
    refers("customer_id", "customers"),
    index("customer_notes_customer", "customer_id"),
)
