"""The ways in which money comes, and the account that each goes to."""

from tahsil.core.i18n import N_
from tahsil.ledger.accounts import Role

CASH, TRANSFER, POS, CARD, CHEQUE, NOTE = "cash", "transfer", "pos", "card", "cheque", "note"
# Cards come through a provider, and cheques and notes through the portfolio.
BY_HAND = (CASH, TRANSFER, POS)

ACCOUNTS = {
    CASH: Role.CASH,
    TRANSFER: Role.BANK,
    POS: Role.CARDS,
    CARD: Role.CARDS,
    CHEQUE: Role.CHEQUES,
    NOTE: Role.NOTES,
}
LABELS = {
    CASH: N_("method|Cash"),
    TRANSFER: N_("method|Bank transfer"),
    POS: N_("method|POS terminal"),
    CARD: N_("method|Card, by link"),
    CHEQUE: N_("Cheque"),
    NOTE: N_("Promissory note"),
}
