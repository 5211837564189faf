from tahsil.db.columns import decimal, flag, instant, integer, json, text
from tahsil.db.schema import index, refers, tenant_table
from tahsil.ledger.tables import lines

# What waits in account 108 is summed from this alone. Without `role`, SQLite reads each row too.
lines.append_constraint(
    index("lines_of_cards", "detail", "booked_on", "lira", "role", where="role = 'cards'")
)

provider_accounts = tenant_table(
    "provider_accounts",
    text("provider"),
    text("sealed_credentials"),
    integer("revision"),  # changes with the credentials
    # An account that is no longer offered still receives notifications and makes refunds.
    flag("is_offered", default=True),
    integer("amount_max", null=True),
    instant("saved_at"),
    index("provider_accounts_provider", "provider", unique=True),
)

# A link is signed, not stored. Revoking it advances the generation that its signature covers.
link_generations = tenant_table(
    "link_generations", integer("subject_id"), integer("generation"), key=("subject_id",)
)

checkouts = tenant_table(
    "checkouts",
    integer("customer_id"),
    json("invoice_ids", null=True),  # null: the oldest due
    text("description"),
    text("provider"),
    integer("amount"),
    text("currency"),
    decimal("rate", null=True),
    integer("link_subject_id", null=True),
    integer("link_generation", null=True),
    text("request_key", null=True),
    text("token", null=True),
    text("token_url", null=True),  # the provider's page
    # How it stands while it has no receipt: open, held, failed, expired or refused.
    text("state", default="open"),
    text("reason", default=""),
    instant("created_at"),
    instant("expires_at", null=True),
    instant("poll_at", null=True),
    refers("customer_id", "customers"),
    index("checkouts_customer", "customer_id"),
    index("checkouts_amount", "amount"),
    index("checkouts_token", "token", "provider", unique=True, where="token IS NOT NULL"),
    index("checkouts_request", "request_key", unique=True, where="request_key IS NOT NULL"),
    index("checkouts_poll", "poll_at", where="poll_at IS NOT NULL"),
)

# A receipt shares its id with its checkout.
receipts = tenant_table(
    "card_receipts",
    text("provider"),
    text("payment_key"),
    text("charge_key", null=True),  # null where it is the payment key
    integer("payment_id"),
    integer("charged"),  # the checkout's amount, plus any instalment surcharge
    integer("instalments", null=True),
    integer("fee", null=True),  # null until the provider has said
    text("card"),
    text("source"),  # what told us first: webhook, return or poll
    instant("received_at"),
    refers("id", "checkouts"),
    refers("payment_id", "payments"),
    index("card_receipts_payment", "payment_key", "provider", unique=True),
    index("card_receipts_charge", "charge_key", "provider", where="charge_key IS NOT NULL"),
)

events = tenant_table(
    "card_events",
    text("provider"),
    text("key"),
    text("type"),
    integer("checkout_id", null=True),
    text("charge_key", null=True),  # of a refund or dispute, whose payment may not be here yet
    instant("received_at"),
    refers("checkout_id", "checkouts"),
    index("card_events_checkout", "checkout_id", where="checkout_id IS NOT NULL"),
    index("card_events_charge", "charge_key", where="charge_key IS NOT NULL"),
    key=("key", "provider"),
)

# Refunds and chargebacks.
returns = tenant_table(
    "card_returns",
    text("provider"),
    text("charge_key"),
    text("kind"),
    text("state"),
    text("key", null=True),  # the provider's id
    text("request_key", null=True),
    integer("amount"),
    text("currency", null=True),
    integer("fee", default=0),
    integer("fee_booked", default=0),
    integer("payment_id", null=True),  # the part that is taken from the customer's account
    integer("surcharge", default=0),  # the rest
    integer("surcharge_entry_id", null=True),
    text("reason", default=""),
    text("author"),
    instant("created_at"),
    instant("sent_at", null=True),
    refers("payment_id", "payments"),
    refers("surcharge_entry_id", "entries"),
    index("card_returns_charge", "charge_key", "provider"),
    index("card_returns_key", "key", "provider", unique=True, where="key IS NOT NULL"),
    index("card_returns_request", "request_key", unique=True, where="request_key IS NOT NULL"),
)

conflicts = tenant_table(
    "card_conflicts",
    integer("checkout_id", null=True),  # null: lost with everything else after a backup
    text("fact"),
    text("ours"),
    text("theirs"),
    instant("created_at"),
    instant("resolved_at", null=True),
    text("resolution", default=""),
    refers("checkout_id", "checkouts"),
    index("card_conflicts_once", "checkout_id", "fact", "theirs", unique=True),
)

# The sandbox provider's own side of an attempt. A row shares its id with its checkout.
sandbox_attempts = tenant_table(
    "sandbox_attempts",
    integer("amount"),
    text("currency"),
    text("description"),
    integer("instalments_max"),
    flag("pass_on_cost"),
    text("state", default="open"),  # open, challenged, paid, held or failed
    text("card", default=""),
    integer("instalments", default=1),
    integer("charged", default=0),
    integer("fee", default=0),
    text("reason", default=""),
    json("refunds"),
    instant("changed_at"),
    instant("expires_at"),
)
