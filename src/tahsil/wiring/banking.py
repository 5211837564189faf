from datetime import timedelta

from tahsil.core.i18n import N_
from tahsil.imports import hooks, kinds
from tahsil.jobs.handlers import every, handle
from tahsil.ledger import journal
from tahsil.ledger.kinds import LABELS
from tahsil.wiring.imports import RATE

LABELS["unknown_money"] = N_("entry|Money from an unknown sender")
LABELS["cash_deposit"] = N_("entry|Cash paid into the bank")
journal.after_posting.add("tahsil.banking.reversals:notice")
hooks.after_import.add("tahsil.banking.after_import:match_concerned")
every(timedelta(minutes=1), "tahsil.banking.upkeep:refresh_every_company")
handle("banking.bulk", "tahsil.banking.bulk:finish", N_("Deciding many bank lines"))

_ACCOUNT = kinds.Option(
    "account",
    N_("Bank account"),
    N_("Its name or IBAN, for a file that does not say."),
    choices="tahsil.banking.accounts:choices",
)
kinds.register(
    kinds.Kind(
        "bank",
        N_("Bank statement"),
        N_("A bank's spreadsheet, MT940 or CAMT.053."),
        "tahsil.banking.statement_import:StatementImport",
        options=(_ACCOUNT,),
    )
)
kinds.register(
    kinds.Kind(
        "payments",
        N_("import|List of collections"),
        N_("Cash, transfers and POS payments, as an accounting program lists them."),
        "tahsil.banking.payment_import:PaymentImport",
        options=(RATE,),
    )
)
