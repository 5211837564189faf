"""Trying a channel out while a person waits for the answer."""

from tahsil.companies import service as companies
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.db.ids import new_id
from tahsil.db.running import Run
from tahsil.db.transaction import Tx
from tahsil.messaging import accounts, delivery, messages
from tahsil.messaging.channels.outcomes import NotSent
from tahsil.messaging.messages import Draft


async def send_test(write: Run, draft: Draft, address: str) -> str:
    """Says where it went. A sandbox company without that channel gets it in its inbox."""
    draft = delivery.readdressed(draft, address)

    def pack(tx: Tx) -> delivery.Parcel | None:
        if companies.current(tx).is_sandbox and draft.channel not in accounts.stored(tx):
            messages.queue(tx, messages.add(tx, draft, messages.TEST))
            return None
        return delivery.pack(tx, draft, new_id())

    if (parcel := await write(pack)) is None:
        return _("The test is in the inbox, under Sent.")
    failure = None
    try:
        await delivery.transmit(parcel)
    except NotSent as error:
        failure = error
    await write(lambda tx: accounts.note_outcome(tx, draft.channel, failure))
    if failure:
        raise Refusal(str(failure))
    return _("The test was sent to {address}.", address=draft.recipients[0])
