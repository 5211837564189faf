from tahsil.core.i18n import N_
from tahsil.ledger import journal, kinds

kinds.LABELS |= {
    "doubtful": N_("entry|Moved to doubtful receivables"),
    "doubtful_restored": N_("entry|Moved back from doubtful receivables"),
    "provision": N_("entry|Provision"),
    "virman": N_("entry|Transfer between customers"),
    "netting": N_("entry|Netting"),
    "merge": N_("entry|Records merged"),
    "exchange_invoice": N_("entry|Exchange difference invoice"),
    "revaluation": N_("entry|Currency revaluation"),
}
journal.after_posting.add("tahsil.adjustments.doubtful:keep_provisions")
journal.after_posting.add("tahsil.adjustments.merging:carry_over_reopened")
