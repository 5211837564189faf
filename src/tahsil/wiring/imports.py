from datetime import timedelta

from tahsil.core.i18n import N_
from tahsil.imports.kinds import Kind, Option, register
from tahsil.jobs.handlers import every, handle

RATE = Option(
    "rate",
    N_("Exchange rates"),
    N_("For rows in currency that have no rate, such as: USD=48,50 EUR=56,10"),
)
_AS_OF = Option(
    "as_of", N_("option|Day of the balances"), N_("The day that the sheet is for."), "day"
)
_DUE = Option(
    "due",
    N_("option|Due date of bare balances"),
    N_("For rows with no date. Default: the day of the balances."),
    "day",
)
_OTHERS = Option(
    "others",
    N_("option|Debts that the sheet leaves out"),
    N_("Invoices imported earlier, of customers or currencies not in the sheet: open or paid."),
    choices="tahsil.imports.opening_offsets:others_choices",
)
_KUR_FARKI = Option(
    "kur_farki",
    N_("option|Exchange difference invoices"),
    N_("Only if asked: their numbers, with commas between, or “none”."),
)

register(
    Kind(
        "opening",
        N_("import|Aging sheet"),
        N_("What each customer owes on the day that you move in."),
        "tahsil.imports.opening_import:OpeningImport",
        (_AS_OF, _DUE, _OTHERS, RATE),
    )
)
register(
    Kind(
        "customers",
        N_("import|Customer list"),
        N_("Customers with their codes, tax numbers, terms and contacts."),
        "tahsil.imports.customer_import:CustomerImport",
    )
)
register(
    Kind(
        "invoices",
        N_("Invoices"),
        N_("A list of sales invoices, or e-Fatura XML: single files, a folder or a zip."),
        "tahsil.imports.invoice_import:InvoiceImport",
        (RATE, _KUR_FARKI),
    )
)

handle("import", "tahsil.imports.uploads:advance_job", N_("job|File import"), attempts_max=3)
every(timedelta(hours=6), "tahsil.imports.uploads:discard_stale")
