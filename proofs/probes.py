"""Well-formed requests, made from a route's annotations, that name another company's rows."""

import re
from typing import get_type_hints

from msgspec import inspect as types

from tahsil.cards import tokens

# The table that a field's name, or the path up to an id, speaks of. The first match wins.
_TABLES = {
    "doubtful": "doubtful_debts", "transfers": "transfers", "payers": "bank_payers",
    "bank.accounts?": "bank_accounts", "bank|bank/lines": "bank_lines",
    "of-payment|payments?|source|original": "payments", "returns": "card_returns",
    "conflicts": "card_conflicts", "cards|checkouts": "checkouts",
    "cheques?|ids|replaces": "cheques", "bordros": "bordros", "notes": "customer_notes",
    "exchange(-invoices)?": "exchange_invoices", "contacts?": "contacts", "deliveries": "outbox",
    "customers?|into|pay-links|upcoming|ticked": "customers", "imports": "imports",
    "drafts": "drafts", "waiting(-invoices)?": "legal_invoices",
    "invoices?|cancellations|settles|remainders": "invoices", "journal-exports": "journal_exports",
    "late-charges/rates": "late_rates", "late-charges": "late_charges", "letters": "letters",
    "messages": "messages", "webhooks": "webhook_endpoints", "mailings": "mailings",
    "recover|corrections|entries|accepted": "entries", "item|instalment": "items",
    "people|rep": "memberships", "api-keys": "api_keys", "pauses": "pauses",
    "promises": "promises", "disputes": "disputes", "sequences?": "reminder_sequences",
    "company": "companies",
}  # fmt: skip
_PARAMETER = re.compile(r"\{(\w+):\w+\}")
_TEXTS = {
    "currency": "TRY",
    "provider": "sandbox",
    "email": "deneme@example.com",
    "bank": "Örnek Bank",
    "contact": "Ayşe Kaya",
}
# By the first word of a public address: what its token is signed for, and the rows it may name.
LINKS = {
    "pay": ("link 0", ("customers", "invoices")),
    "paid": ("checkout", ("checkouts",)),
    "confirm": ("letter", ("letters",)),
    "sandbox": ("sandbox", ("sandbox_attempts",)),
}
REPORTS = ("aging", "statement", "open-items")


def table_named(words):
    words = words.removesuffix("_id").rstrip("/")
    found = (table for ending, table in _TABLES.items() if re.search(f"(^|[/_])({ending})$", words))
    return next(found, None)


def link_token(kind, ours, theirs, random, *, is_sound):
    """One that is not sound names the other company. No outsider could even sign it."""
    purpose, tables = LINKS[kind]
    table = random.choice(tables)
    own, other = random.choice(ours[table]), random.choice(theirs[table])
    unsound = (
        (purpose, own.company_id, other.id),
        (purpose, other.company_id, own.id),
        ("another purpose", other.company_id, other.id),
    )
    return tokens.make(*((purpose, own.company_id, own.id) if is_sound else random.choice(unsound)))


class Probe:
    """One request. Each row that it names is `theirs` or `ours`, and at least one is theirs."""

    def __init__(self, route, ours, theirs, today, random, token=None):
        self.route, self.ours, self.theirs = route, ours, theirs
        self.today, self.random, self.is_api = today, random, route.kind == "api"
        self.foreign, self.token = [], token
        self.path = _PARAMETER.sub(self._in_path, route.path)
        self.path_is_foreign = bool(self.foreign)
        hints = get_type_hints(route.function)
        shape = hints.get("data") or hints.get("form")
        self.body = self._value(types.type_info(shape), "") if shape else None
        self.query = {}
        if route.method == "GET" and not self.path_is_foreign:
            name = random.choice(("customer", "customer_id", "invoice", "account", "cursor"))
            self.query[name] = self._row(table_named(name) or "bank_accounts", 1)

    def _in_path(self, match):
        if match[1] == "token":
            return self.token
        if match[1] == "name":
            return self.random.choice(REPORTS) if "reports" in self.route.path else "sandbox"
        table = table_named(self.route.path[: match.start()])
        # One's own key or membership is left alone: the caller would lock itself out.
        return self._row(table, 1 if table in ("api_keys", "memberships") else 0.7)

    def _row(self, table, chance, by_name=False):
        is_foreign = self.random.random() < chance or not self.ours.get(table)
        rows = self.theirs if is_foreign else self.ours
        if not rows.get(table) or (is_foreign and self.random.random() < 0.05):
            table = self.random.choice(("customers", "invoices", "payments", "items"))
        row = self.random.choice(rows[table])._asdict()
        keys = ("code", "number", "id") if by_name else ("id", "user_id", "entry_id", "company_id")
        key = str(next(row[key] for key in keys if key in row))
        self.foreign += [key] * is_foreign
        return key

    def _value(self, kind, name):
        match kind:
            case types.Metadata():
                return self._value(kind.type, name)
            case types.UnionType():
                return self._value(kind.types[0], name)
            case types.ListType() | types.VarTupleType():
                return [self._value(kind.item_type, name)]
            case types.StructType() | types.DataclassType():
                return {
                    field.encode_name: self._value(field.type, field.encode_name)
                    for field in kind.fields
                    if field.required or self.random.random() < self._chance_of(field)
                }
            case types.LiteralType():
                return self.random.choice(kind.values)
            case types.EnumType():
                return self.random.choice(list(kind.cls)).value
            case types.DateType():
                return self.today.isoformat()
            case types.BoolType():
                return self.random.random() < 0.5
            case types.DictType():
                return {}
            case types.StrType() if name in _TEXTS:
                return _TEXTS[name]
            case types.IntType() | types.StrType() if table := table_named(name):
                is_text = isinstance(kind, types.StrType)
                by_name = is_text and table in ("customers", "invoices") and "_id" not in name
                key = self._row(table, 0.6, by_name)
                return key if is_text else int(key)
            case types.StrType():
                return "deneme"
        return 1

    def _chance_of(self, field):
        is_list = isinstance(field.type, types.ListType)
        return 0.7 if is_list or table_named(field.encode_name) else 0.05


def as_form(body, prefix=""):
    fields = {}
    for name, value in (body or {}).items():
        if isinstance(value, list) and isinstance(value[0], dict):
            fields |= as_form(value[0], f"{name}.0.")
        else:
            fields[prefix + name] = int(value) if isinstance(value, bool) else value
    return fields
