"""Every decision about a bank line."""

import time


def _line(desk, amount, description):
    line = {"date": desk.today, "amount": amount, "description": f"{description}-{desk.serial()}"}
    account = str(desk.first("bank_accounts").id)
    return desk.api("/bank/lines", account=account, lines=[line])["lines"][0]["id"]


def _version(desk, id):
    return desk.get(f"/api/v1/bank/lines/{id}", about="just after a decision").json()["version"]


def decisions(desk):
    customer, lira = desk.customer(), 7000 + desk.serial()
    invoice = desk.invoice(customer, lira)
    id = _line(desk, lira * 100 - 8_37, f"{customer['name'].upper()}-ödeme-FAST")
    page, api = f"/bank/{id}", f"/bank/lines/{id}"
    desk.get(page)
    part = {"parts__0__customer_id": customer["id"], "parts__0__invoice_id": invoice["id"]}
    part["parts__0__amount"] = f"{lira - 9},63"
    desk.form(f"{page}/rest", **part)
    for decision, fields in {
        "accept": {"rank": 0},
        "accept-with-fee": {"rank": 0},
        "assign": part,
        "credit": {"customer_id": customer["id"]},
        "park": {},
        "set-aside": {},
    }.items():
        seen = {"version": _version(desk, id)} if "rank" in fields else {}
        desk.form(f"{page}/{decision}", **fields, **seen)
        desk.form(f"{page}/undo")
    parts = [{"customer": customer["code"], "amount": lira * 100 - 8_37}]
    for decision, data in {"accept": {}, "assign": {"parts": parts}, "park": {}}.items():
        seen = {"version": _version(desk, id)} if decision == "accept" else {}
        desk.api(f"{api}/{decision}", **data, **seen)
        desk.api(f"{api}/undo")
    desk.api(f"{api}/set-aside")


def money_already_recorded(desk):
    customer, amount = desk.customer(), 3000_00 + desk.serial()
    id = _line(desk, amount, "NERMİN ALTAY-borç-FAST")
    payment = desk.pay(customer, amount, method="transfer", is_other_money=True)
    desk.form(f"/bank/{id}/link", entries=payment["id"])
    desk.form(f"/bank/{id}/undo")
    desk.api(f"/bank/lines/{id}/link", payments=[payment["id"]])
    desk.form(f"/bank/payers/{desk.newest('bank_payers').id}/forget")
    id = _line(desk, amount - 50_00, "NERMİN ALTAY-borç-FAST")
    desk.form(f"/bank/{id}/clear", entries=desk.pay(customer, amount)["id"])


def sure_lines(desk):
    """Of one line. A whole statement's worth is timed with the matcher."""
    customer, lira = desk.customer(), 9000 + desk.serial()
    desk.invoice(customer, lira)
    id = _line(desk, lira * 100, f"{customer['name'].upper()}-mal bedeli-FAST")
    since = time.time_ns() // 1000
    desk.form("/bank/accept-sure", through=id)
    desk.form(f"/bank/accepted/{since}/{time.time_ns() // 1000}/undo")
    desk.get("/bank/progress")
    desk.api("/bank/accept-sure")
