from tahsil.cheques.hooks import after_bounce
from tahsil.core.i18n import N_
from tahsil.jobs.handlers import handle
from tahsil.ledger import journal, settling
from tahsil.messaging.hooks import after_change, after_undelivered
from tahsil.reports import catalogue, hooks, registry
from tahsil.upkeep.hooks import after_restore

# Giving up on the wake-up would end a company's reminders for good, so it never does.
handle(
    "reminders.wake",
    "tahsil.reminders.waking:wake",
    N_("job|Planning reminders"),
    attempts_max=10**6,
)
handle("reminders.send", "tahsil.reminders.sending:send", N_("Reminder"))
journal.after_posting.add("tahsil.reminders.postings:after_posting")
settling.disputed_amounts.add("tahsil.reminders.disputes:by_invoice")
settling.mark_of_disputes.add("tahsil.reminders.disputes:mark_of")
after_restore.add("tahsil.reminders.restoring:after_restore")
after_bounce.add("tahsil.reminders.postings:after_bounce")
after_change.add("tahsil.reminders.policy:wake")
after_undelivered.add("tahsil.reminders.postings:after_undelivered")
hooks.promises.add("tahsil.reminders.promises:for_forecast")
hooks.disputes.add("tahsil.reminders.disputes:lira_by_customer")
registry.add(
    registry.Report(
        "reminders",
        "tahsil.reminders.results:answer",
        N_("What reminders brought in"),
        N_("How much was paid within a week of each step."),
        N_(
            "For each invoice that reached a step: the money applied to it in the seven days from "
            "the message, less any taken back, and at most what was asked for. Credit notes do not "
            "count."
        ),
        catalogue.PERFORMANCE,
        "bell-ring",
        covers=12,
    )
)
