from tahsil.core.i18n import N_
from tahsil.imports.kinds import Kind, Option, register
from tahsil.ledger import journal, kinds, verify
from tahsil.wiring.imports import RATE as RATE

kinds.LABELS |= {
    "cheque_moved": N_("entry|Cheque or note moved"),
    "cheque_collected": N_("entry|Cheque or note collected"),
    "cheque_bounced": N_("entry|Cheque or note unpaid"),
    "cheque_returned": N_("entry|Cheque or note returned"),
}
journal.after_posting.add("tahsil.cheques.history:refuse_outside_reversal")
verify.more_checks.add("tahsil.cheques.portfolio:verify")

_NET = Option(
    "net",
    N_("option|Were the opening balances net of these cheques?"),
    N_("yes or no. Asked only for cheques that were in the portfolio on the opening day."),
    choices="tahsil.imports.cheque_import:net_choices",
)
register(
    Kind(
        "cheques",
        N_("import|Cheques and notes"),
        N_("The cheques and notes that you hold, with their maturities."),
        "tahsil.imports.cheque_import:ChequeImport",
        (_NET, RATE),
    )
)
