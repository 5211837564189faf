"""Mail to the company's own people. It may hold a sign-in link, so no page ever shows it."""

from tahsil import config
from tahsil.companies import secrets
from tahsil.core.i18n import _
from tahsil.db.transaction import Door, Tx
from tahsil.jobs import outbox
from tahsil.jobs.handlers import GiveUp, Job
from tahsil.messaging import accounts, delivery
from tahsil.messaging.channels.outcomes import NotSent, TryLater
from tahsil.messaging.messages import Draft
from tahsil.people import links, throttling
from tahsil.people import service as people

JOB = "message.staff"


def can_mail(tx: Tx) -> bool:
    account = accounts.stored(tx).get(accounts.EMAIL)
    return account is not None and not account.fault


def mail(tx: Tx, address: str, subject: str, body: str) -> bool:
    """False, with nothing queued, unless the company has a mail server that works."""
    if not can_mail(tx):
        return False
    return outbox.enqueue(
        tx, JOB, {"sealed": secrets.seal(tx.company_id, [address, subject, body])}
    )


def mail_reset_link(door: Door, email: str, client_address: str) -> None:
    """Whoever asks is told nothing: not even whether the address is known."""
    throttling.count_attempt(door, f"reset {email}", client_address)
    user = people.by_email(door, email)
    # A company controls its mail server, so it must not carry another company's reset.
    if user and len(own := people.companies_of(door, user.id)) == 1:
        tx = door.enter(own[0].id)
        if can_mail(tx):
            url = f"{config.public_url()}{links.for_reset(door, user.email, tx.company_id)}"
            body = _("Open this link within two hours to choose a new password: {url}", url=url)
            mail(tx, user.email, _("Your Tahsil password"), body)


async def send(job: Job) -> None:
    address, subject, body = secrets.unseal(job.company_id, job.payload["sealed"])
    draft = Draft(accounts.EMAIL, [address], subject, body)
    try:
        await delivery.transmit(await job.write(lambda tx: delivery.pack(tx, draft, job.id)))
    except TryLater as failure:
        raise delivery.retry(job, failure) from failure
    except NotSent as failure:
        raise GiveUp(str(failure)) from failure
