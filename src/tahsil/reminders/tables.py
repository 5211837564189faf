from tahsil.db.columns import day, flag, instant, integer, json, text
from tahsil.db.schema import index, refers, tenant_table

sequences = tenant_table("reminder_sequences", text("name"), json("steps"))

# Only the customers who do not follow the default sequence. A null sequence is none at all.
followers = tenant_table(
    "reminder_followers",
    integer("customer_id"),
    integer("sequence_id", null=True),
    refers("customer_id", "customers"),
    refers("sequence_id", "reminder_sequences"),
    key=("customer_id",),
)

reminders = tenant_table(
    "reminders",
    integer("customer_id"),
    day("day"),
    integer("message_id", null=True),  # null: there was no way to write, so a call was asked for
    text("call", null=True),
    flag("is_settled"),  # false while its message is on its way out
    refers("customer_id", "customers"),
    refers("message_id", "messages"),
    index("reminders_daily", "day", "customer_id"),
    index("reminders_unsettled", "customer_id", "is_settled"),
)

# The items that reached a step with a reminder, and what was asked for each.
reminded_items = tenant_table(
    "reminded_items",
    integer("reminder_id"),
    integer("item_id"),
    integer("invoice_id"),
    integer("step"),
    integer("lira"),
    refers("reminder_id", "reminders"),
    refers("item_id", "items"),
    key=("reminder_id", "item_id"),
)

# The last step sent for each item. Taking a payment back removes the row.
progress = tenant_table(
    "reminder_progress",
    integer("item_id"),
    integer("step"),
    day("day"),
    refers("item_id", "items"),
    key=("item_id",),
)

pauses = tenant_table(
    "pauses",
    integer("customer_id"),
    integer("invoice_id", null=True),
    day("through", null=True),
    text("reason"),
    text("author"),
    instant("created_at"),
    instant("ended_at", null=True),
    refers("customer_id", "customers"),
    refers("invoice_id", "invoices"),
    index("pauses_customer", "customer_id"),
    index("pauses_invoice", "invoice_id", where="invoice_id IS NOT NULL"),
)

disputes = tenant_table(
    "disputes",
    integer("customer_id"),
    integer("invoice_id"),
    integer("amount"),
    text("reason"),
    text("owner"),
    text("author"),
    instant("created_at"),
    text("outcome", null=True),
    instant("ended_at", null=True),
    refers("customer_id", "customers"),
    refers("invoice_id", "invoices"),
    index("disputes_customer", "customer_id"),
    index("disputes_open", "invoice_id", unique=True, where="ended_at IS NULL"),
)

promises = tenant_table(
    "promises",
    integer("customer_id"),
    integer("lira"),
    day("day"),
    text("contact"),
    text("note"),
    text("state"),
    text("author"),
    instant("created_at"),
    refers("customer_id", "customers"),
    index("promises_customer", "customer_id"),
    index("promises_state", "state", "id"),
)

call_tasks = tenant_table(
    "call_tasks",
    integer("customer_id"),
    text("reason"),
    text("note"),
    day("due_on"),
    instant("created_at"),
    day("closed_on", null=True),
    refers("customer_id", "customers"),
    index("call_tasks_customer", "customer_id", "closed_on"),
    index("call_tasks_open", "customer_id", unique=True, where="closed_on IS NULL"),
    index("call_tasks_due", "closed_on", "due_on", "customer_id"),
)

conversations = tenant_table(
    "conversations",
    integer("customer_id"),
    text("outcome"),
    text("note"),
    text("author"),
    instant("created_at"),
    refers("customer_id", "customers"),
    index("conversations_customer", "customer_id"),
)
