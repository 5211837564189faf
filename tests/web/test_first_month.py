"""A firm's first month as the user's guide tells it, through the pages' own forms."""

import pytest

from tahsil.people import links
from tests.support import bank
from tests.support.importing import ubl
from tests.support.jobs import run_jobs
from tests.support.sheets import xlsx, zipped

pytestmark = pytest.mark.parametrize("engine", ["sqlite"])

FIRM = ("Kordon Kumaş Ltd. Şti.", "3250418772")
OWNER = {"name": "Nur Ege", "email": "nur@example.com", "password": "uzun bir parola"}
TO = "finans@example.com"
AGING = [
    ["30.11.2026 İTİBARİYLE MÜŞTERİ ALACAKLARI"],
    [],
    ["S.No", "Müşteri", "Fat. No", "Fat. Tarihi", "Vade", "Tutar", "Ödenen", "Kalan", "Mail"],
    [1, "Yıldız Ltd.Şti.", "KRD2026000000411", "14.09.2026", "14.10.2026", 48000, 20000, 28000],
    [2, None, "KRD2026000000458", "20.10.2026", "19.11.2026", "36.450,50 TL", None, "36.450,50 TL"],
    [None, "Yıldız Toplam", None, None, None, None, None, 64450.5],
    [3, "ÖZ-IŞIK TEKSTİL A.Ş. ", "KRD2026000000470", "2.11.26", "60 gün", 120000, "-", 120000, TO],
    [4, "Menderes Ev Tekstili", None, None, None, None, None, -3000],
    [None, "GENEL TOPLAM", None, None, None, None, None, 181450.5],
]
E_FATURA = {
    "Giden/470.xml": ubl(
        "KRD2026000000470",
        FIRM,
        ("Öz-Işık Tekstil A.Ş.", "4540536920"),
        on="2026-11-02",
        payable="120000",
    ),
    "Giden/503.xml": ubl("KRD2026000000503", FIRM, ("Bornova Üniforma Ltd. Şti.", "1800556673")),
    "Giden/503.pdf": b"%PDF-1.4",
}
STATEMENT = bank.sheet(
    ("2026-12-04", 28_000_00, "GELEN EFT YILDIZ LTD KRD2026000000411 NOLU FT"),
    ("2026-12-10", -14_200_00, "SGK PRIM ODEMESI"),
    ("2026-12-18", 20_000_00, "FAST OZ ISIK TEKSTIL AS CARI HESABA"),
    ("2026-12-31", 36_450_50, "CEK TAHSILATI 0045123"),
)


def send(client, page, action=None, /, **fields):
    answer = client.submit(page, action, **fields)
    assert answer.status_code == 200, client.text(page)[:200] + answer.text[-3000:]
    return answer


def link_to(client, page, text):
    return client.page(page).xpath("//main//a[contains(., $text)]/@href", text=text)[0]


def bring_in(client, name, content):
    preview = send(client, "/imports", files={"files": (name, content)}).url.path
    send(client, preview, f"{preview}/check", run="1")
    return client.text(preview)


def set_up(site, database, tax_id):
    owner = site.visitor()
    assert "Henüz firma kurulmadı" in owner.text("/")
    with database.across_companies(write=True) as door:
        link = links.for_setup(door)
    return owner, send(owner, link, company=FIRM[0], tax_id=tax_id, **OWNER).text


def take_a_cheque(owner):
    customer_id = link_to(owner, "/customers", "Yıldız").rpartition("/")[2]
    paper = {"serial": "0045123", "maturity": "28.12.2026", "amount": "36.450,50", "bank": "Akbank"}
    row = {f"cheques.0.{name}": value for name, value in paper.items()}
    fields = {"customer_id": customer_id, "date": "9.12.26", "invoices": "KRD2026000000458"}
    send(owner, "/cheques/new", **fields, **row)


def take_a_card_payment(site, owner, provider):
    send(owner, "/settings/cards", "/settings/cards/iyzico/credentials", **provider.credentials)
    customer = link_to(owner, "/customers", "Bornova")
    assert all("TAHSIL_PUBLIC_URL" in owner.text(page) for page in (customer, "/settings/cards"))
    pay_page = link_to(owner, customer, "Ödeme sayfasını aç").removeprefix(site.url).split("?")[0]
    payer = site.visitor()
    payer.post(pay_page, data=payer.fields(pay_page) | {"email": "a@example.com"})
    attempt = provider.pay(*provider.attempts, instalments=3, fee=36_00)
    back = payer.post(
        attempt.request["callbackUrl"], data={"token": attempt.token}, follow_redirects=True
    )
    assert "Ödemeniz alındı" in back.text


def switch_reminders_on(owner, mail):
    server = {name: getattr(mail, name) for name in ("host", "port", "username", "password")}
    send(owner, "/settings/channels", "/settings/channels/email", sender=mail.sender, **server)
    send(owner, "/reminders/upcoming", "/reminders/switch-on")


def test_from_an_aging_sheet_to_a_closed_month_and_its_backup(
    site, database, outside, stand_in, tahsil, tmp_path, monkeypatch
):
    owner, welcome = set_up(site, database, "325 041 8772")
    assert "Hoş geldiniz" in welcome
    send(owner, "/settings/bank-accounts", number=bank.IBAN, name="Garanti Konak")
    assert "₺184.450,50" in bring_in(owner, "alacaklar kasım.xlsx", xlsx(AGING))
    bring_in(owner, "giden.zip", zipped(E_FATURA))
    take_a_cheque(owner)
    take_a_card_payment(site, owner, stand_in("iyzico"))
    bring_in(owner, "HesapHareketleri.xlsx", xlsx(STATEMENT))
    send(owner, "/bank", "/bank/accept-sure")

    switch_reminders_on(owner, outside.mail.account)
    run_jobs(database)
    [reminder] = outside.texts
    assert outside.mail.envelopes == [[TO]]
    assert "KRD2026000000470" in reminder and "₺100.000,00" in reminder

    assert " bekliyor" not in owner.text("/month-end")
    send(owner, "/month-end", "/month-end/lock")
    assert "31.12.2026 tarihine kadar kilitli" in owner.text("/month-end")

    assert tahsil("backup", tmp_path / "yedek").status == 0
    monkeypatch.setenv("TAHSIL_DATA_DIR", str(tmp_path / "new computer"))
    assert tahsil("restore", tmp_path / "yedek").status == 0
    for day, total in (("2026-12-31", 101_200_00), ("2027-01-04", 100_000_00)):
        aging = tahsil("report", "aging", "--as-of", day, "--format", "json").json
        assert (aging["total"], aging["credit"]) == (total, 3_000_00)


def test_a_slip_in_the_firms_own_tax_number_is_pointed_out(site, database):
    owner, welcome = set_up(site, database, "3250418773")
    assert "kontrol hanesi" in welcome and "kontrol hanesi" in owner.text("/settings/company")
    preview = send(owner, "/imports", files={"files": ("giden.zip", zipped(E_FATURA))})
    assert "Ayarlardaki vergi numaranız: 3250418773" in preview.text
    send(owner, "/settings/company", tax_id=FIRM[1])
    assert "kontrol hanesi" not in owner.text("/settings/company")
