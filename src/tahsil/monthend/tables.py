from tahsil.db.columns import day, flag, instant, integer, json, text
from tahsil.db.schema import index, refers, tenant_table

# A balance confirmation (mutabakat). What it says is frozen when it is made.
letters = tenant_table(
    "letters",
    integer("customer_id"),
    day("first"),
    day("as_of"),
    json("balances"),  # by currency; positive where the customer owes
    json("statements"),
    text("state"),
    json("their_balances", null=True),
    text("answered_by", default=""),
    text("answer_note", default=""),
    text("recorded_by", null=True),  # null where the customer answered through the link
    instant("answered_at", null=True),
    instant("mailed_at", null=True),
    instant("created_at"),
    refers("customer_id", "customers"),
    index("letters_day", "as_of", "id", "state", "customer_id"),
    index("letters_state", "state", "as_of"),
    index("letters_customer", "customer_id", "as_of", "state"),
)

# Statements or letters for every customer, worked through in the background.
mailings = tenant_table(
    "mailings", text("kind"), day("first"), day("as_of"), text("author"), instant("created_at")
)
mailing_rows = tenant_table(
    "mailing_rows",
    integer("mailing_id"),
    integer("customer_id"),
    flag("is_done"),
    text("problem", default=""),
    refers("mailing_id", "mailings"),
    refers("customer_id", "customers"),
    index("mailing_rows_todo", "mailing_id", "is_done", "problem"),
)
