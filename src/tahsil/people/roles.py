"""The one table of who may do what, for the pages and the API alike."""

from enum import Enum, StrEnum

from tahsil.core.i18n import N_


class Role(StrEnum):
    OWNER = "owner"
    MANAGER = "manager"
    ACCOUNTANT = "accountant"
    SALES = "sales"
    VIEWER = "viewer"

    @property
    def label(self) -> str:
        return _DESCRIPTIONS[self][0]

    @property
    def summary(self) -> str:
        return _DESCRIPTIONS[self][1]

    def may(self, permission: "Permission") -> bool:
        return self in _HOLDERS[permission]


class Permission(Enum):
    PUBLIC = "needs no sign-in"
    READ = "read customers and their documents; a sales rep reads only their own"
    READ_COMPANY = "read what belongs to no one customer: the bank, the journal, imports, settings"
    READ_AUDIT = "read the audit log"
    NOTE = "add notes, promises and call outcomes, and share pay links"
    IMPORT = "import, and undo an import"
    RECORD_PAYMENTS = "record, match, allocate and reverse payments and cheques"
    LOCK = "lock a period, and hand the journal to the accountant"
    MANAGE = "the other daily work: customers, invoices, refunds, write-offs, limits, reminders"
    OWN = "people, the company's details, providers, channels, API keys and unlocking a period"


_O, _M, _A, _S, _V = Role
_HOLDERS = {
    Permission.PUBLIC: {_O, _M, _A, _S, _V},
    Permission.READ: {_O, _M, _A, _S, _V},
    Permission.READ_COMPANY: {_O, _M, _A, _V},
    Permission.READ_AUDIT: {_O, _A},
    Permission.NOTE: {_O, _M, _S},
    Permission.IMPORT: {_O, _M, _A},
    Permission.RECORD_PAYMENTS: {_O, _M, _A},
    Permission.LOCK: {_O, _M, _A},
    Permission.MANAGE: {_O, _M},
    Permission.OWN: {_O},
}
_DESCRIPTIONS = {
    _O: (N_("role|Owner"), N_("Everything, including people, providers and API keys.")),
    _M: (N_("role|Manager"), N_("All daily work, refunds, write-offs, limits and reminders.")),
    _A: (N_("role|Accountant"), N_("Reads and exports, imports, records payments, locks periods.")),
    _S: (N_("Sales rep"), N_("Own customers only: notes, promises and payment links.")),
    _V: (N_("role|Viewer"), N_("Only reads.")),
}
