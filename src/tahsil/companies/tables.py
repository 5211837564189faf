from sqlalchemy import PrimaryKeyConstraint

from tahsil.db.columns import day, flag, instant, integer, json, text
from tahsil.db.guards import Guard, guard
from tahsil.db.schema import index, shared_table, tenant_table

companies = shared_table(
    "companies",
    integer("id"),
    text("name"),
    text("tax_id"),
    text("tax_office", default=""),
    text("address", default=""),
    text("district", default=""),
    text("city", default=""),
    text("email", default=""),
    text("phone", default=""),
    flag("is_sandbox"),
    flag("is_demo"),
    integer("term_days", default=30),
    flag("applies_credit"),  # by itself, to each new invoice
    integer("rounding_tolerance", default=100),
    flag("has_webhooks"),  # spares every posting a look at the subscriptions
    day("locked_through", null=True),
    integer("locked_entry_count", default=0),  # lets `verify` see that the locked days stood still
    instant("created_at"),
    PrimaryKeyConstraint("id"),
    info={"tenant": "id"},
)

settings = tenant_table("settings", text("name"), json("value"), key=("name",))

counters = tenant_table("counters", text("name"), integer("value"), key=("name",))

bank_accounts = tenant_table(
    "bank_accounts",
    text("name"),
    text("number"),  # the IBAN without spaces, or what a statement gives in its place
    text("currency"),
    text("account_code", default=""),
    flag("is_shown_to_payers"),
    index("bank_accounts_number", "number", "currency", unique=True),
)

audit_log = tenant_table(
    "audit_log",
    instant("at"),
    text("actor"),
    text("action"),
    integer("subject_id", null=True),
    json("details"),
    index("audit_log_actor", "actor", "id"),
)

# A demo's journal may be purged, so nothing may turn a real company into a demo.
_STAYS = "a company stays what it was created as"
guard(
    companies,
    Guard(
        "no_change",
        "BEFORE UPDATE OF id, is_demo, is_sandbox",
        (
            (
                "(NEW.id, NEW.is_demo, NEW.is_sandbox) <> (OLD.id, OLD.is_demo, OLD.is_sandbox)",
                _STAYS,
            ),
        ),
    ),
    Guard("no_delete", "BEFORE DELETE", (("NOT OLD.is_demo", _STAYS),)),
    Guard(
        "no_replace",
        "BEFORE INSERT",
        (("EXISTS (SELECT 1 FROM companies WHERE id = NEW.id)", _STAYS),),
        only_on="sqlite",
    ),
)
