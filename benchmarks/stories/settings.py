"""People, signing in, the company's settings and the addresses for machines."""

import os

from benchmarks.desk import PASSWORD
from tahsil.companies import service as companies
from tahsil.demo.cast import turkish_iban
from tahsil.people import links, totp
from tahsil.people.roles import Role


def company(desk):
    own = desk.books.ask(companies.current)
    details = {name: getattr(own, name) for name in ("name", "tax_id", "term_days")}
    details |= {"rounding_tolerance": 1, "applies_credit": int(own.applies_credit)}
    desk.form("/settings/company", **details, tax_office="Konak", address="Kordon 1", city="İzmir")
    number, name = turkish_iban("62", desk.serial()), f"Hesap {desk.serial()}"
    desk.form("/settings/bank-accounts", name=name, number=number, currency="EUR")
    desk.form(f"/settings/bank-accounts/{desk.newest('bank_accounts').id}", name=f"{name} EUR")
    page = desk.get("/settings/account-codes").tree()
    [form] = page.xpath("//form[@action='/settings/account-codes']")
    desk.form("/settings/account-codes", **dict(form.form_values()))
    desk.form("/settings/invoices", series="THS", credit_series="THI", daily_limit=30000)
    desk.form("/reports/aging/bands", bands="30,60,90")
    desk.form("/settings/api-keys", name="Deneme", role="viewer")
    desk.form(f"/settings/api-keys/{desk.newest('api_keys').id}/revoke")


def people(desk):
    email, visitor = f"yeni{desk.serial()}@example.com", desk.client()
    desk.form("/settings/people", email=email)
    desk.form("/settings/people/withdraw", email=email)
    link = desk.books.do(links.invite, email, Role.VIEWER)
    desk.get(link, visitor)
    desk.form(link, visitor, password=PASSWORD, name="Elif Koç")
    email, id, _browser = desk.person(Role.VIEWER)
    desk.form(f"/settings/people/{id}/role", role="accountant")
    desk.form(f"/settings/people/{id}/reset")
    desk.get("/forgotten-password", visitor := desk.client())
    desk.form("/forgotten-password", visitor, email=email)
    with desk.books.database.across_companies(write=True) as door:
        link = links.for_reset(door, email)
    desk.get(link, visitor)
    desk.form(link, visitor, password=PASSWORD)
    desk.form(f"/settings/people/{id}/remove")


def own_account(desk):
    (email, id, _browser), browser = desk.person(Role.VIEWER), desk.client()
    desk.get("/sign-in", browser)
    desk.form("/sign-in", browser, email=email, password=PASSWORD)
    desk.form("/switch-company", browser, company_id=desk.books.company_id)
    desk.form("/settings/account", browser, name="Elif Koç")
    desk.form("/settings/account/password", browser, password=PASSWORD, new_password=PASSWORD * 2)
    sealed = totp.new_sealed_secret(id)
    second_step = {"code": totp.generator(id, sealed).now(), "version": sealed}
    desk.form("/settings/account/two-step", browser, password=PASSWORD * 2, **second_step)
    desk.form("/settings/account/sessions/end", browser)
    desk.form("/sign-out", browser)


def for_machines(desk):
    for address in ("/healthz", "/api/v1/openapi.json", "/api/v1/docs"):
        desk.get(address)
    token = os.environ["TAHSIL_METRICS_TOKEN"]
    desk.get("/metrics", desk.client(headers={"Authorization": f"Bearer {token}"}))
    desk.get(desk.get("/sign-in", desk.client()).tree().xpath("//link[@rel='stylesheet']/@href")[0])
