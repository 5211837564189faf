import re

import pyotp
import pytest

from tahsil.companies.tables import audit_log
from tahsil.people import links, passwords, throttling
from tahsil.people import service as people
from tahsil.people.roles import Role
from tahsil.people.tables import users

PASSWORD = "uzun bir parola"
ACCOUNT = "/settings/account"


@pytest.fixture
def user(web):
    with web.books.write() as tx:
        id = people.create_user(tx, "Ayse@Example.com", "Ayşe", passwords.hash_new(PASSWORD))
        people.add_member(tx, id, Role.OWNER)
    return id


def sign_in(client, password=PASSWORD, **more):
    return client.submit(
        f"/sign-in?next={ACCOUNT}", email="ayse@example.com ", password=password, **more
    )


def test_the_setup_link_makes_the_company_and_works_once(site, database):
    with database.across_companies(write=True) as door:
        link, spare = links.for_setup(door), links.for_setup(door)
    client = site.visitor()
    form = {
        "company": "Ege <b>",
        "tax_id": "123",
        "name": "A",
        "email": "a@b.co",
        "password": PASSWORD,
    }
    refused = client.submit(link, **form)
    assert refused.status_code == 422
    assert (
        "Ege &lt;b&gt;" in refused.text
        and "10 (VKN)" in refused.text
        and PASSWORD not in refused.text
    )
    client.submit(link, **form | {"tax_id": "1234567890"})
    assert "Ege <b>" in client.text(ACCOUNT)
    assert [client.get(each).status_code for each in (link, spare)] == [404, 404]


def test_signing_in_and_out_is_logged_and_the_session_dies_on_the_server(web, user):
    client = web.visitor()
    assert client.get(ACCOUNT).headers["location"] == "/sign-in?next=%2Fsettings%2Faccount"
    assert sign_in(client, "yanlış parola").status_code == 422
    assert sign_in(client).url.path == ACCOUNT
    stolen = web.visitor()
    stolen.cookies.update(client.cookies)
    client.submit(ACCOUNT, "/sign-out")
    assert stolen.get(ACCOUNT).status_code == 303
    logged = [row.action for row in web.books.ask(lambda tx: tx.find_all(audit_log))]
    assert logged[-3:] == ["Sign-in failed", "Signed in", "Signed out"]


def test_guessing_is_throttled_without_locking_the_person_out(web, user, clock):
    stranger = web.visitor()
    stranger.headers["X-Forwarded-For"] = "203.0.113.9"
    statuses = [sign_in(stranger, "tahmin").status_code for _ in range(throttling.FROM_ONE_PLACE)]
    assert [*statuses, sign_in(stranger).status_code] == [422] * 5 + [429]
    assert sign_in(web.visitor()).status_code == 200
    clock.advance(minutes=15)
    assert sign_in(stranger).status_code == 200


def test_a_form_without_its_token_is_refused_and_cookies_are_secure_behind_https(web, user):
    client = web.signed_in()
    for token in ("", web.signed_in().fields(ACCOUNT)["_csrf"]):
        assert client.post(ACCOUNT, data={"name": "X", "_csrf": token}).status_code == 403
    answer = web.visitor().get(
        "/sign-in", headers={"X-Forwarded-Proto": "https", "X-Forwarded-For": "203.0.113.9"}
    )
    assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
    assert "unsafe" not in answer.headers["content-security-policy"]


def test_a_two_step_code_is_needed_and_works_once(web, user, clock):
    client = web.visitor()
    sign_in(client)
    page = client.page(ACCOUNT)
    [form] = page.xpath("//form[contains(@action, 'two-step')]")
    codes = pyotp.TOTP(form.xpath(".//@data-copy")[0])
    filled = dict(form.form_values()) | {"password": PASSWORD, "code": codes.at(clock())}
    assert client.post(form.action, data=filled).status_code == 303
    clock.advance(minutes=1)
    tries = ["", codes.at(clock()), codes.at(clock())]
    assert [sign_in(web.visitor(), code=code).status_code for code in tries] == [422, 200, 422]
    logged = [row.action for row in web.books.ask(lambda tx: tx.find_all(audit_log))]
    assert logged[-3:] == ["Sign-in failed", "Signed in", "Sign-in failed"]


def test_an_invitation_never_opens_an_account_that_exists(web, user, other_books):
    link = other_books.do(links.invite, "ayse@example.com", Role.VIEWER)
    client = web.visitor()
    assert client.submit(link, password="davet edenin parolası").status_code == 422
    client.submit(link, password=PASSWORD)
    assert "Başka Firma" in client.page(ACCOUNT).findtext(".//title")
    client.submit(ACCOUNT, "/switch-company")
    assert "Deneme Tekstil" in client.page(ACCOUNT).findtext(".//title")
    assert client.get(link).status_code == 404


def test_a_reset_from_the_command_line_closes_the_sessions(web, user, tahsil, clock):
    clock.set("2020-01-01 10:00")  # the command runs on the real clock
    old, new = web.visitor(), web.visitor()
    sign_in(old)
    link = re.search(r"/reset/\S+", tahsil("user", "reset", "ayse@example.com").out)[0]
    new.submit(link, password="yepyeni bir parola")
    assert old.get(ACCOUNT).status_code == 303
    assert sign_in(new, "yepyeni bir parola").status_code == 200


def test_a_double_submit_is_carried_out_once(web):
    client = web.signed_in()
    fields = client.fields(ACCOUNT) | {"name": "Birinci"}
    client.post(ACCOUNT, data=fields)
    client.submit(ACCOUNT, name="İkinci")
    assert client.post(ACCOUNT, data=fields).status_code == 303
    assert web.books.ask(lambda tx: tx.get(users, client.user_id)).name == "İkinci"


def test_the_demo_sign_in_never_reaches_a_real_company(web):
    client = web.visitor()
    form = {"_csrf": client.fields("/sign-in")["_csrf"], "role": "owner"}
    for web.services.is_demo in (False, True):
        assert client.post("/sign-in/demo", data=form).status_code == 404


def test_an_unknown_address_and_the_health_check(web):
    client = web.signed_in()
    missing = client.get("/yok?lang=en", headers={"Accept": "text/html"})
    assert (missing.status_code, "nothing at this address" in missing.text) == (404, True)
    assert web.api().get("/yok").json()["code"] == "not_found"
    assert client.get("/healthz").status_code == 200
    assert client.get("/api/v1/openapi.json").json()["info"]["title"] == "Tahsil"


def test_taking_away_the_second_step_is_logged_in_each_company(web, user, other_books, tahsil):
    other_books.do(people.add_member, user, Role.VIEWER)
    assert tahsil("user", "reset", "ayse@example.com", "--remove-totp").status == 0
    for books in (web.books, other_books):
        with books.read() as tx:
            logged = {(row.action, row.actor) for row in tx.find_all(audit_log)}
        assert ("Two-step sign-in switched off", "cli") in logged
