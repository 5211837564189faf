"""Cheques, doubtful debts, transfers, vade farkı and currencies."""

from datetime import timedelta

from tahsil.core.calendar import is_business_day


def cheques(desk):
    today, maturity = desk.today, desk.today + timedelta(60)
    paper = {"serial": desk.serial(), "amount": 500, "maturity": maturity, "bank": "Akbank"}
    typed = {f"cheques__0__{name}": value for name, value in paper.items()}
    typed |= {"customer_id": desk.largest.id, "date": today, "allow_repeats": 1}
    desk.form("/cheques/new/preview", **typed)
    desk.form("/cheques/new", **typed)
    id, step = desk.newest("cheques").id, {"step": "endorse", "date": today, "holder": "Gediz"}
    desk.get(f"/cheques/steps?ids={id}&step=endorse")
    desk.form("/cheques/steps", ids=id, **step)
    desk.form(f"/cheques/{id}/undo", events=2)
    paper |= {"serial": str(desk.serial()), "amount": 500_00}
    desk.api("/bordros", customer=desk.largest.code, date=today, cheques=[paper])
    desk.api("/cheque-steps", cheques=[str(id)], **step)
    desk.api(f"/cheques/{id}/undo")


def doubtful_debts(desk):
    today, grounds = desk.today, {"reason": "İcra takibi", "evidence": "4182"}
    desk.get(f"/doubtful/new?customer_id={desk.largest.id}")
    desk.form("/doubtful/new", date=today, invoices=desk.invoice()["id"], **grounds)
    id = desk.newest("doubtful_debts").id
    desk.form(f"/doubtful/{id}/provision", date=today, is_provided_for=1)
    desk.form(f"/doubtful/{id}/recover", date=today, amount=10, method="pos")
    desk.form(f"/doubtful/{id}/lose", date=today, amount=10, evidence="Aciz belgesi")
    desk.form(f"/doubtful/{id}/restore", date=today)
    desk.api("/doubtful-debts", invoices=[desk.invoice()["number"]], **grounds)
    id = desk.newest("doubtful_debts").id
    desk.api(f"/doubtful-debts/{id}/provision", secured=100_00)
    desk.api(f"/doubtful-debts/{id}/loss", evidence="Aciz belgesi", amount=10_00)
    desk.api(f"/doubtful-debts/{id}/restore")


def transfers(desk):
    facts = {"kind": desk.first("transfers").kind, "date": desk.today}
    desk.form("/transfers/new", customer_id=desk.largest.id, amount=10, **facts)
    desk.form(f"/transfers/{desk.newest('transfers').id}/reverse")
    transfer = desk.api("/transfers", customer=desk.largest.code, amount=10_00, **facts)
    desk.api(f"/transfers/{transfer['id']}/reverse")


def _old_number(desk):
    return f"ESK{desk.today.year}{desk.serial():09}"


def _late_charge(desk):
    """(a customer who paid late, the fields of its proposal)"""
    customer, long_ago = desk.customer(), desk.today - timedelta(40)
    desk.invoice(customer, issued_on=long_ago, due_on=long_ago, number=_old_number(desk))
    desk.pay(customer, 1000_00)
    address = f"/api/v1/late-charges?customer={customer['code']}&through={desk.today}"
    [proposal] = desk.get(address, about="of one customer").json()["items"]
    return customer, {"through": desk.today, "interest": proposal["interest"], "since": long_ago}


def late_charges(desk):
    since = desk.today - timedelta(500)
    desk.form("/late-charges/rates", since=since, percent=40)
    desk.form(f"/late-charges/rates/{desk.newest('late_rates').id}/remove")
    desk.api("/late-rates", "PUT", since=since, percent=40)
    desk.api(f"/late-rates/{desk.newest('late_rates').id}", "DELETE")
    customer, seen = _late_charge(desk)
    typed = {"customer_id": customer["id"], "currency": "TRY", **seen}
    desk.form("/late-charges/waive", **typed)
    desk.form(f"/late-charges/{desk.newest('late_charges').id}/withdraw")
    desk.api("/late-charges", customer=customer["code"], waive=True, **seen)
    desk.api(f"/late-charges/decisions/{desk.newest('late_charges').id}", "DELETE")
    desk.form("/late-charges/invoice", **typed, vat_rate=10)


def rates(desk):
    days = (desk.today - timedelta(back) for back in range(100, 120))
    day = next(filter(is_business_day, days))
    desk.form("/rates", date=day, currency="GBP", rate="60,5")
    desk.api("/rates", "PUT", date=day, currency="GBP", rate="60.6")
    desk.form("/rates/fetch", date=day)
    desk.api("/rates/fetch", date=day)
    desk.form("/rates/daily")


def exchange_differences(desk):
    customer, today = desk.customer(), desk.today
    line = {"description": "Kumaş", "unit_price": 100, "vat_rate": 10}
    desk.api("/invoices", customer=customer["code"], lines=[line], currency="USD", rate=40)
    desk.pay(customer, 110_00 * 41, settles="USD", rate=41)
    typed = {"customer_id": customer["id"], "side": "gain"}
    sent = {"customer": customer["code"], "is_gain": True, "amount": 110_00}

    def newest():
        return desk.newest("exchange_invoices").id

    desk.form("/exchange/dismiss", **typed, seen=110_00)
    desk.form(f"/exchange/{newest()}/cancel")
    desk.api("/exchange-differences/dismiss", **sent)
    desk.api(f"/exchange-invoices/{newest()}/cancel")
    desk.form("/exchange", **typed, date=today, number=_old_number(desk), amount=110)
    desk.form(f"/exchange/{newest()}/cancel")
    desk.api("/exchange-invoices", **sent, date=today, number=_old_number(desk))


def revaluation(desk):
    day, rate = desk.today.replace(day=1) - timedelta(1), 50 + desk.serial() % 40
    desk.form("/revaluation", as_of=day, rates__0__currency="USD", rates__0__rate=rate)
    desk.api("/revaluations", date=day, rates={"USD": rate + 1})
