"""Tahsil's own reports, each with the formula that its page states."""

from tahsil.core.i18n import N_
from tahsil.reports.registry import ALL_TIME, TODAY, Report

RECEIVABLES = N_("reports|Who owes what")
PERFORMANCE = N_("reports|How collection is going")
ACCOUNTING = N_("reports|For the accountant")

REPORTS = [
    Report(
        "aging",
        "tahsil.reports.aging:answer",
        N_("report|Aging"),
        N_("Who owes how much and for how long, on any date."),
        N_(
            "Days past due are the report's date less the due date. Only entries booked up to "
            "that date count, so a past report never changes. Credit, uncleared cheques and "
            "doubtful debts stand beside the total. Foreign currency is at its booked lira value."
        ),
        RECEIVABLES,
        "hourglass",
        options=("bands",),
    ),
    Report(
        "open-items",
        "tahsil.reports.open_items:answer",
        N_("Open items"),
        N_("Each unpaid invoice and unused credit."),
        N_(
            "What was left of each invoice, instalment and credit on the report's date. "
            "Credit is shown with a minus."
        ),
        RECEIVABLES,
        "list-checks",
        options=("late",),
    ),
    Report(
        "statement",
        "tahsil.reports.statement:answer",
        N_("Statement of account"),
        N_("One customer's documents, with a running balance."),
        N_(
            "One row for each document, and one statement for each currency. The balance is "
            "the net of accounts 120, 128 and 340: Dr if the customer owes, Cr if you do."
        ),
        RECEIVABLES,
        "scroll-text",
        ALL_TIME,
        needs_customer=True,
    ),
    Report(
        "expected-cash",
        "tahsil.reports.expected_cash:answer",
        N_("Cash expected by week"),
        N_("What should come in over the next 13 weeks."),
        N_(
            "An open invoice is expected on its due date plus the customer's average delay over "
            "the last six whole months, or everyone's if they paid nothing then. A promise "
            "counts on its own day, in place of the oldest debts. Cheques and notes count at "
            "maturity, or this week while they can still be presented, and card money on its "
            "payout day. Credit, disputed amounts, doubtful "
            "debts and endorsed cheques are left out. Money whose expected day has passed is "
            "given no week."
        ),
        RECEIVABLES,
        "calendar-clock",
        TODAY,
        by_customer=False,
        options=("week",),
    ),
    Report(
        "collections",
        "tahsil.reports.collections:answer",
        N_("report|Collections"),
        N_("Money received, by day and method."),
        N_(
            "Payments on the day that they were booked. A refund, chargeback, bounced cheque or "
            "reversal is subtracted on its own day. A cheque counts when it is received. "
            "Credit notes are not collections."
        ),
        PERFORMANCE,
        "hand-coins",
        3,
    ),
    Report(
        "collection-rate",
        "tahsil.reports.collection_rate:answer",
        N_("Collection rate"),
        N_("How much of what fell due was collected."),
        N_(
            "Over the items due by the end of the period: payments put on them in the period, "
            "less reversals, divided by their opening amount plus new invoices less credit notes."
        ),
        PERFORMANCE,
        "percent",
        3,
    ),
    Report(
        "dso",
        "tahsil.reports.dso:answer_dso",
        N_("Days sales outstanding (DSO)"),
        N_("How many days of sales are waiting to be paid."),
        N_(
            "Simple: open items at the end ÷ the period's sales × its days. Count-back: each "
            "month's sales are taken off the open items, newest first, and its days are counted. "
            "Sales include KDV, are net of credit notes and leave out opening balances."
        ),
        PERFORMANCE,
        "timer",
        6,
    ),
    Report(
        "cei",
        "tahsil.reports.dso:answer_cei",
        N_("Collection effectiveness (CEI)"),
        N_("What was collected, out of all that could have been."),
        N_(
            "(Opening + sales − closing − written off or made doubtful) ÷ "
            "(opening + sales − closing not yet due). At 100% nothing is left overdue."
        ),
        PERFORMANCE,
        "gauge",
        6,
    ),
    Report(
        "days-to-pay",
        "tahsil.reports.days_to_pay:answer",
        N_("Average days to pay"),
        N_("How long each customer really takes."),
        N_(
            "Days from the invoice date to the payment, weighted by amount; days late count from "
            "the due date. A cheque counts at maturity. Credit notes, write-offs and reversed "
            "payments are left out."
        ),
        PERFORMANCE,
        "calendar-check",
        12,
    ),
    Report(
        "trial-balance",
        "tahsil.reports.trial_balance:answer",
        N_("report|Trial balance"),
        N_("Debits, credits and the balance of each account."),
        N_("The sums of the journal's lines, under the company's own account codes."),
        ACCOUNTING,
        "scale",
        ALL_TIME,
        by_customer=False,
        whole_books=True,
    ),
    Report(
        "vat",
        "tahsil.reports.vat:answer",
        N_("KDV by rate"),
        N_("Tax base, KDV, withholding and returns at each rate."),
        N_(
            "From the entries booked in the period, net of cancellations. Output KDV is account "
            "391, without the part that the buyer withholds. Deductible KDV is account 191."
        ),
        ACCOUNTING,
        "receipt-turkish-lira",
        1,
        by_customer=False,
        whole_books=True,
    ),
    Report(
        "journal",
        "tahsil.reports.journal:answer",
        N_("report|Journal"),
        N_("Every entry, line by line."),
        N_("Entries by booking date, numbered as they are listed. Debits come first."),
        ACCOUNTING,
        "book-open",
        ALL_TIME,
        by_customer=False,
        whole_books=True,
        options=("account", "kind"),
    ),
]
