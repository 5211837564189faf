"""The sequences, and the editor of a step with its live preview."""

from typing import Literal

import msgspec

from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import LANGUAGES, _
from tahsil.messaging import accounts, trying
from tahsil.messaging.channels.sms_length import measure
from tahsil.people.roles import Permission
from tahsil.reminders import sequences, templates, wording
from tahsil.reminders.planner import Step
from tahsil.reminders.templates import Template
from tahsil.web.pages.reminders import reminders_view
from tahsil.web.routing import action, page, preview
from tahsil.web.visit import Done, View, Visit

Channel = Literal["email", "sms", "whatsapp"]
_HOME = "/reminders/sequences"
_NEW_STEP_AFTER = 7


class Name(msgspec.Struct):
    name: str


class Place(msgspec.Struct):
    at: int | None = None


class StepForm(msgspec.Struct):
    days: int
    side: Literal["before", "after"] = "after"
    channels: list[Channel] = []
    escalate: bool = False
    whatsapp_template: str = ""
    tr_subject: str = ""
    tr_body: str = ""
    tr_sms: str = ""
    en_subject: str = ""
    en_body: str = ""
    en_sms: str = ""
    at: int | None = None  # the step being changed
    language: Literal["tr", "en"] = "tr"
    test_channel: Channel = "email"
    to: str = ""

    def step(self) -> Step:
        """Wording that was left as Tahsil's own is not stored, so it keeps suiting the day."""
        typed = {
            "tr": Template(self.tr_subject, self.tr_body, self.tr_sms),
            "en": Template(self.en_subject, self.en_body, self.en_sms),
        }
        own = {code: text for code, text in typed.items() if not templates.is_standard(text, code)}
        offset = -abs(self.days) if self.side == "before" else self.days
        channels = tuple(dict.fromkeys(self.channels))
        step = Step(offset, channels, self.escalate, own, self.whatsapp_template)
        sequences.check_step(step)
        return step


@page(_HOME, Permission.READ)
def every(visit: Visit) -> View:
    tx = visit.tx

    def sample(step: Step) -> object:
        return wording.sample(tx, step, visit.language, step.channels[0])

    return reminders_view(
        visit,
        "reminders/sequences.html",
        sequences=sequences.every(tx).values(),
        default_id=sequences.default_id(tx),
        followers=sequences.count_followers(tx),
        step_label=sequences.step_label,
        sample=sample,
    )


@action(_HOME, Permission.MANAGE)
def create(visit: Visit, form: Name) -> Done:
    return Done(_("Saved."), f"{_HOME}#sequence-{sequences.create(visit.tx, form.name)}")


@action(_HOME + "/{id:int}/name", Permission.MANAGE)
def rename(visit: Visit, id: int, form: Name) -> Done:
    sequences.change(visit.tx, id, name=form.name)
    return Done(_("Saved."))


@action(_HOME + "/{id:int}/delete", Permission.MANAGE)
def delete(visit: Visit, id: int) -> Done:
    sequences.remove(visit.tx, id)
    return Done(_("The sequence is deleted. Its customers follow the default one."))


@page(_HOME + "/{id:int}/step", Permission.MANAGE)
def editor(visit: Visit, id: int) -> View:
    sequence, at = sequences.get(visit.tx, id), visit.filters(Place).at
    step = Step(sequence.steps[-1].offset + _NEW_STEP_AFTER) if at is None else sequence.step(at)
    values = msgspec.structs.asdict(step) | {"days": abs(step.offset), "language": visit.language}
    values["side"] = "before" if step.offset < 0 else "after"
    for language in LANGUAGES:
        parts = msgspec.structs.asdict(wording.template_of(step, language))
        values |= {f"{language}_{part}": text for part, text in parts.items()}
    return View(
        "reminders/step.html",
        title=_("New step") if at is None else sequences.step_label(at),
        sequence=sequence,
        at=at,
        values=values,
        fields=templates.FIELDS,
        channels={channel: _(label) for channel, label in accounts.LABELS.items()},
    )


@action(_HOME + "/{id:int}/step", Permission.MANAGE)
def save_step(visit: Visit, id: int, form: StepForm) -> Done:
    sequences.put_step(visit.tx, id, form.step(), form.at)
    return Done(_("Saved."), _HOME)


@action(_HOME + "/{id:int}/step/delete", Permission.MANAGE)
def delete_step(visit: Visit, id: int, form: Place) -> Done:
    if form.at is None:
        raise NotFound(_("The record was not found."))
    sequences.remove_step(visit.tx, id, form.at)
    return Done(_("The step is deleted."), _HOME)


@preview("/reminders/preview", Permission.MANAGE)
def preview_step(visit: Visit, form: StepForm) -> View:
    mail, sms = (
        wording.sample(visit.tx, form.step(), form.language, channel)
        for channel in (accounts.EMAIL, accounts.SMS)
    )
    return View("reminders/preview.html", mail=mail, sms=sms, length=measure(sms.body))


@action("/reminders/test", Permission.MANAGE)
async def send_test(visit: Visit, form: StepForm) -> View:
    """Answers a script with a notice, so that the editor keeps what was typed."""
    try:
        step, channel = form.step(), form.test_channel
        draft = await visit.read(lambda tx: wording.sample(tx, step, form.language, channel))
        text, tone = await trying.send_test(visit.write, draft, form.to), "good"
    except Refusal as refusal:
        text, tone = refusal.message, "bad"
    return View("reminders/test_result.html", text=text, tone=tone)
