from tahsil.cheques.states import UNCLEARED
from tahsil.db.columns import day, flag, instant, integer, text
from tahsil.db.schema import index, refers, tenant_table

_IS_UNCLEARED = f"state IN {tuple(map(str, UNCLEARED))}"

# The list that goes with cheques when they change hands.
bordros = tenant_table(
    "bordros",
    text("number"),
    text("step"),
    day("day"),
    integer("customer_id", null=True),  # set where they came from one customer or went back to one
    text("holder"),
    text("note"),
    day("invoices_due_on", null=True),  # ortalama vade of what they paid on that day
    refers("customer_id", "customers"),
)

# A row shares its id with the entry that took the cheque in and, unless `is_opening`, its payment.
cheques = tenant_table(
    "cheques",
    integer("customer_id"),
    text("kind"),
    text("serial"),
    text("serial_key"),
    text("bank"),
    text("branch"),
    text("account"),
    text("drawer"),
    text("drawer_tax_id"),
    flag("is_own"),
    flag("drawn_elsewhere"),
    text("search_text"),
    text("currency"),
    integer("amount"),
    integer("lira"),  # its value on the day it was taken
    day("maturity"),
    day("present_by"),
    day("received_on"),
    flag("is_opening"),  # in the drawer on moving in, with the balances already net of it
    # The next four repeat its latest event.
    text("state"),
    day("state_on"),
    text("holder"),
    integer("bank_account_id", null=True),
    integer("import_id", null=True),
    refers("id", "entries"),
    refers("customer_id", "customers"),
    refers("bank_account_id", "bank_accounts"),
    # It holds all that the drawer's counts and sums read.
    index(
        "cheques_state",
        *("state", "maturity", "present_by", "kind", "currency", "amount", "lira"),
        *("customer_id", "is_own"),
    ),
    index("cheques_uncleared", "maturity", "id", where=_IS_UNCLEARED),
    index("cheques_changed", "state_on"),
    index("cheques_customer", "customer_id"),
    index("cheques_serial", "serial_key"),
    index("cheques_import", "import_id", where="import_id IS NOT NULL"),
)

# A cheque's events never go back in `booked_on`, so its state on any day is its last one by then.
cheque_events = tenant_table(
    "cheque_events",
    integer("cheque_id"),
    integer("position"),
    text("step"),  # a `Step`, or "receive" or "undo"
    text("state"),
    day("day"),
    day("booked_on"),
    text("holder"),
    integer("bank_account_id", null=True),
    integer("paid"),  # the part that the bank paid of a bounced cheque
    integer("bordro_id", null=True),
    text("note"),
    flag("is_undone"),
    text("author"),
    instant("recorded_at"),
    refers("cheque_id", "cheques"),
    refers("bordro_id", "bordros"),
    index("cheque_events_order", "cheque_id", "position", unique=True),
    index("cheque_events_bordro", "bordro_id", where="bordro_id IS NOT NULL"),
)

# The standing journal entries of each event. They are reversed through the cheque or not at all.
cheque_entries = tenant_table(
    "cheque_entries",
    integer("event_id"),
    refers("id", "entries"),
    refers("event_id", "cheque_events"),
    index("cheque_entries_event", "event_id"),
)
