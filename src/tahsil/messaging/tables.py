from tahsil.db.columns import blob, flag, instant, integer, json, text
from tahsil.db.schema import index, refers, tenant_table

channel_accounts = tenant_table(
    "channel_accounts",
    text("channel"),
    text("sealed_account"),
    text("fault", default=""),  # why the service refused the account; nothing is sent meanwhile
    instant("resting_until", null=True),
    key=("channel",),
)

messages = tenant_table(
    "messages",
    integer("customer_id", null=True),
    text("purpose"),
    integer("document_id", null=True),  # the invoice or payment that it carries
    text("channel"),
    json("recipients"),
    text("subject"),
    text("body"),
    json("whatsapp", null=True),  # the approved template's name, language and parameters
    text("attachment_name", default=""),
    text("state"),
    text("problem", default=""),
    text("provider_id", null=True),
    text("author"),
    instant("created_at"),
    instant("sent_at", null=True),
    refers("customer_id", "customers"),
    index("messages_customer", "customer_id"),
    index("messages_state", "state", "channel"),
    index("messages_trouble", "created_at", where="state IN ('failed', 'unknown')"),
    index("messages_document", "document_id", where="document_id IS NOT NULL"),
    index("messages_provider", "provider_id", where="provider_id IS NOT NULL"),
)

# Apart from the messages, so that listing those never reads a PDF.
attachments = tenant_table("attachments", blob("content"), refers("id", "messages"))

webhook_endpoints = tenant_table(
    "webhook_endpoints",
    text("url"),
    text("sealed_secret"),
    json("events"),
    flag("is_active", default=True),
    text("problem", default=""),
    instant("called_at", null=True),
    instant("resting_until", null=True),
)
