from tahsil.db.columns import instant, integer, json, text
from tahsil.db.schema import index, tenant_table

outbox = tenant_table(
    "outbox",
    text("kind"),
    text("key"),
    json("payload"),
    text("state", default="pending"),  # pending, done or dead
    instant("run_at"),
    integer("attempts", default=0),
    # Counts reschedulings, so that a run which was under way does not mark the next one done.
    integer("revision", default=0),
    integer("lease", null=True),
    instant("lease_until", null=True),
    text("last_error", null=True),
    instant("planned_at"),  # what the clock said when `run_at` or the lease was last set
    index("outbox_key", "kind", "key", unique=True),
    index("outbox_due", "state", "run_at", across_companies=True),
)
