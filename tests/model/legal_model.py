"""The model's rules for an e-Fatura whose amounts replace an invoice's. Nothing is Tahsil's."""

from dataclasses import dataclass

from tests.model.values import Entry, Refused, divide, oldest_first, spread


@dataclass(eq=False)
class Link:
    difference: tuple  # in the payable amount, in its lira, and in the lira of its KDV
    entry: Entry = None  # none if nothing differs


def link(model, invoice, totals, day):
    """An invoice that was typed in takes one e-Fatura, which is never refused for its day."""
    if (
        invoice.kind != "invoice"
        or invoice.is_imported
        or invoice.entry.is_reversed
        or invoice.link
    ):
        raise Refused
    made = Link(tuple(new - old for new, old in zip(totals, invoice.totals, strict=True)))
    amount, lira, vat = made.difference
    if any(made.difference):
        _require_room(invoice, amount, lira)
        day = max(day, invoice.day)
        # Money may stay where it is only if the debt grows by so many lira.
        paid = _release(model, invoice, day) if amount < 0 or lira != amount else []
        made.entry = model.begin("invoice", day, typed=False)
        _restate(model, made.entry, invoice, amount, lira, vat)
        _pay_again(model, invoice, paid, made.entry.day)
    invoice.link = made
    return invoice


def unlink(model, invoice, day=None):
    """The exact difference goes back, so it leaves no exchange gain or loss."""
    if (made := invoice.link) and made.entry:
        amount, lira, vat = (-each for each in made.difference)
        _require_room(invoice, amount, lira)
        entry = model.begin("reversal", day or made.entry.wanted_day, typed=day is not None)
        entry.day = max(entry.day, made.entry.day)
        paid = _release(model, invoice, day or made.entry.day)
        _restate(model, entry, invoice, amount, lira, vat)
        _pay_again(model, invoice, paid, entry.day)
    invoice.link = None


def _require_room(invoice, amount, lira):
    """What was written off, set off or taken to court cannot be taken off again."""
    shares = [share for share in invoice.shares.values() if share.debt.account == "120"]
    for part in (*(b for b in invoice.balances if b.account == "120"), *shares):
        amount, lira = amount + part.amount, lira + part.lira
    if min(amount, lira) < 0 or bool(amount) != bool(lira):
        raise Refused


def _release(model, invoice, day):
    shares = [share for share in invoice.shares.values() if share.amount]
    paid = [(share.credit, share.amount) for share in shares]
    if shares:
        entry = model.begin("reallocation", day, typed=False)
        for share in shares:
            entry.unpay(share, share.amount)
        model.book(entry)
    return paid


def _restate(model, entry, invoice, amount, lira, vat):
    """Over the open instalments by their size, or on the last if none is open."""
    debts = oldest_first(balance for balance in invoice.balances if balance.account == "120")
    debts = [debt for debt in debts if debt.amount] or debts[-1:]
    amounts = divide(amount + sum(d.amount for d in debts), [d.amount or 1 for d in debts])
    costs = divide(lira + sum(debt.lira for debt in debts), amounts)
    for debt, new, cost in zip(debts, amounts, costs, strict=True):
        entry.change(debt, new - debt.amount, cost - debt.lira)
    entry.accounts.update({"600": vat - lira, "391.10": -vat})
    model.book(entry)


def _pay_again(model, invoice, paid, day):
    """Whoever had paid it, as far as it still fits. After a virman that is another customer."""
    for freed, amount in paid:
        payer = model.kept(freed.customer)
        for credit in model.open_of(payer, "340"):
            if credit.document is freed.document:
                debts = model.debts(payer, invoice.currency, [invoice])
                parts = spread(min(amount, credit.amount), debts)
                amount -= sum(part for _debt, part in parts)
                model.apply(credit, parts, day)
