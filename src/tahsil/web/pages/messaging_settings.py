"""Settings: channels, the calendar and outgoing webhooks. And where WhatsApp reports statuses."""

from datetime import date, timedelta
from typing import Any, Literal

import msgspec
from litestar import Response

from tahsil import config
from tahsil.companies import service as companies
from tahsil.companies import settings
from tahsil.core.calendar import eves_of, holidays_of
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.messaging import accounts, hours, paying, statuses, trying, webhooks
from tahsil.messaging.channels import network, webhook
from tahsil.messaging.channels.netgsm import SmsAccount
from tahsil.messaging.channels.outcomes import NotSent
from tahsil.messaging.channels.smtp import MailAccount
from tahsil.messaging.channels.whatsapp import WhatsAppAccount
from tahsil.people.roles import Permission
from tahsil.reminders import wording
from tahsil.reminders.planner import Step
from tahsil.serving.calls import Call, parse_id
from tahsil.serving.routes import raw
from tahsil.web import slots
from tahsil.web.forms import Secret
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

Channel = Literal["email", "sms", "whatsapp"]
_WHATSAPP_HOOK = "/hooks/whatsapp/"
_WHATSAPP_BYTES_MAX = 3 * 1024 * 1024  # Meta's own limit

slots.settings_section(50, "/settings/channels", N_("settings|Channels"))
slots.settings_section(55, "/settings/calendar", N_("Calendar"))
slots.settings_section(75, "/settings/webhooks", N_("settings|Webhooks"))


class MailForm(msgspec.Struct):
    host: str
    sender: str
    port: int
    security: Literal["starttls", "tls", "none"]
    username: str = ""
    password: Secret = ""
    reply_to: str = ""


class SmsForm(msgspec.Struct):
    username: str
    sender: str
    password: Secret = ""


class WhatsAppForm(msgspec.Struct):
    phone_number_id: str
    template: str
    access_token: str = ""
    app_secret: str = ""
    verify_token: str = ""


class OneChannel(msgspec.Struct):
    channel: Channel
    to: str = ""


class Hour(msgspec.Struct):
    hour: int


class Closure(msgspec.Struct):
    first: date
    last: date | None = None
    reason: str = ""


class Endpoint(msgspec.Struct):
    url: str
    events: list[str] = []


@page("/settings/channels", Permission.OWN)
def channels(visit: Visit) -> View:
    tx = visit.tx
    shown, kept = {}, {}
    for channel in accounts.KINDS:
        if account := accounts.load_to_edit(tx, channel):
            shown[channel] = values = msgspec.structs.asdict(account)
            kept[channel] = [name for name in accounts.SECRET_FIELDS if values.pop(name, None)]
    return View(
        "messaging/channels.html",
        shown=shown,
        kept_secrets=kept,
        stored=accounts.stored(tx),
        has_address=paying.has_public_address(tx),
        callback=f"{config.public_url() or ''}{_WHATSAPP_HOOK}{tx.company_id}",
    )


def _saved(visit: Visit, channel: str, account: accounts.Account) -> Done:
    accounts.save(visit.tx, channel, account)
    return Done(_("Saved. Send a test to be sure that it works."))


@action("/settings/channels/email", Permission.OWN)
def save_mail(visit: Visit, form: MailForm) -> Done:
    return _saved(visit, accounts.EMAIL, MailAccount(**msgspec.structs.asdict(form)))


@action("/settings/channels/sms", Permission.OWN)
def save_sms(visit: Visit, form: SmsForm) -> Done:
    return _saved(visit, accounts.SMS, SmsAccount(**msgspec.structs.asdict(form)))


@action("/settings/channels/whatsapp", Permission.OWN)
def save_whatsapp(visit: Visit, form: WhatsAppForm) -> Done:
    return _saved(visit, accounts.WHATSAPP, WhatsAppAccount(**msgspec.structs.asdict(form)))


@action("/settings/channels/remove", Permission.OWN)
def remove_channel(visit: Visit, form: OneChannel) -> Done:
    accounts.remove(visit.tx, form.channel)
    return Done(_("The channel is removed."))


@action("/settings/channels/test", Permission.OWN)
async def try_channel(visit: Visit, form: OneChannel) -> Done:
    draft = await visit.read(lambda tx: wording.sample(tx, Step(0), "tr", form.channel))
    return Done(await trying.send_test(visit.write, draft, form.to))


@page("/settings/calendar", Permission.READ_COMPANY)
def calendar(visit: Visit) -> View:
    today, own = visit.tx.today, settings.load(visit.tx, hours.Hours)
    official = {
        day: name
        for year in (today.year, today.year + 1)
        for day, name in (eves_of(year) | holidays_of(year)).items()
        if today <= day < today + timedelta(365)
    }
    return View(
        "messaging/calendar.html",
        hour=own.hour,
        hours={hour: f"{hour:02}:00" for hour in hours.HOURS},
        closed={day: reason for day, reason in own.closed_days.items() if day >= today},
        official=sorted(official.items()),
    )


@action("/settings/calendar", Permission.MANAGE)
def set_hour(visit: Visit, form: Hour) -> Done:
    hours.set_hour(visit.tx, form.hour)
    return Done(_("Saved."))


@action("/settings/calendar/close", Permission.MANAGE)
def close_days(visit: Visit, form: Closure) -> Done:
    hours.close_days(visit.tx, form.first, form.last or form.first, form.reason)
    return Done(_("Saved."))


@action("/settings/calendar/reopen", Permission.MANAGE)
def reopen_day(visit: Visit, form: Closure) -> Done:
    hours.reopen_day(visit.tx, form.first)
    return Done(_("Saved."))


@page("/settings/webhooks", Permission.OWN)
def endpoints(visit: Visit) -> View:
    every = [(row, webhooks.secret_of(visit.tx, row.id)) for row in webhooks.every(visit.tx)]
    events = [(event, _(label), event) for event, label in webhooks.EVENTS.items()]
    return View("messaging/webhooks.html", endpoints=every, events=events)


@action("/settings/webhooks", Permission.OWN)
async def add_endpoint(visit: Visit, form: Endpoint) -> Done:
    await visit.read(companies.refuse_in_demo)
    try:
        await webhook.checked_addresses(network.configured(), webhook.parse_url(form.url))
    except NotSent as failure:
        raise Refusal(str(failure), field="url") from failure
    await visit.write(lambda tx: webhooks.add(tx, form.url, form.events))
    return Done(_("Saved. Copy the signing secret into the other system."))


@action("/settings/webhooks/{id:int}/test", Permission.OWN)
def ping(visit: Visit, id: int) -> Done:
    webhooks.ping(visit.tx, id)
    return Done(_("A test event is on its way. Reload the page to see how it went."))


@action("/settings/webhooks/{id:int}/remove", Permission.OWN)
def remove_endpoint(visit: Visit, id: int) -> Done:
    webhooks.remove(visit.tx, id)
    return Done(_("The webhook is removed."))


@raw("GET", _WHATSAPP_HOOK + "{company:str}")
async def whatsapp_handshake(call: Call, company: str) -> Response[Any]:
    call.company_id, query = parse_id(company), call.request.query_params
    token, challenge = query.get("hub.verify_token", ""), query.get("hub.challenge", "")
    answer = await call.read(lambda tx: statuses.answer_handshake(tx, token, challenge))
    return Response(answer, media_type="text/plain")


@raw("POST", _WHATSAPP_HOOK + "{company:str}", body_bytes_max=_WHATSAPP_BYTES_MAX)
async def whatsapp_statuses(call: Call, company: str) -> Response[Any]:
    call.company_id, body = parse_id(company), await call.request.body()
    signature = call.request.headers.get("x-hub-signature-256", "")
    if news := await call.read(lambda tx: statuses.authentic_statuses(tx, body, signature)):
        await call.write(lambda tx: statuses.apply_statuses(tx, news))
    return Response("", status_code=200, media_type="text/plain")
