"""Getting rates from TCMB: when a person asks, or every morning where the company has chosen so."""

from datetime import date, time

import httpx

from tahsil import config
from tahsil.companies import service as companies
from tahsil.companies import settings
from tahsil.core.calendar import instant_at
from tahsil.core.days import ONE_DAY, require_plausible
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.db.running import Run
from tahsil.db.transaction import Tx
from tahsil.jobs import outbox
from tahsil.jobs.handlers import Job
from tahsil.rates import service, tcmb

DAILY_JOB, DAY_JOB = "rates.daily", "rates.fetch"
_MORNING = time(6)


class RateSettings(settings.Settings, frozen=True):
    stored_as = "exchange rates"
    fetches_daily: bool = False


def _require_fetchable(tx: Tx, day: date) -> None:
    require_plausible(day)
    if companies.current(tx).is_demo:
        raise Refusal(_("The demo never goes online. Enter the rate by hand."))
    if day > tx.today:
        raise Refusal(_("TCMB has not set the rates of a day that has not come."), field="date")


async def fetch(read: Run, write: Run, day: date) -> None:
    """For a person who waits. TCMB is asked between the two transactions."""
    await read(lambda tx: _require_fetchable(tx, day))
    await _fetch(write, day)


async def _fetch(write: Run, day: date) -> None:
    base_url = config.service_url("tcmb", "https://www.tcmb.gov.tr")
    async with httpx.AsyncClient() as client:
        bulletin = await tcmb.bulletin_for(client, base_url, day)
    await write(lambda tx: service.store_bulletin(tx, day, bulletin.day, bulletin.rates))


def fetch_daily(tx: Tx, is_on: bool) -> None:
    if is_on:
        _require_fetchable(tx, tx.today)
        outbox.schedule(tx, DAILY_JOB, tx.now)
    settings.save(tx, RateSettings(fetches_daily=is_on))


async def run_daily(job: Job) -> None:
    """Each day's fetch is a job of its own, so one that fails for good does not end the series."""

    def plan(tx: Tx) -> None:
        if settings.load(tx, RateSettings).fetches_daily:
            outbox.enqueue(tx, DAY_JOB, key=tx.today.isoformat())
            outbox.schedule(tx, DAILY_JOB, instant_at(tx.today + ONE_DAY, _MORNING))

    await job.write(plan)


async def run_for_day(job: Job) -> None:
    await _fetch(job.write, date.fromisoformat(job.key))
