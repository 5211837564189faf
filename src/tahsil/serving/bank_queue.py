"""The queue's longer work, as the short writes that pages and the API both make."""

from functools import partial

from tahsil.banking import decisions, refreshing
from tahsil.serving.calls import Call


async def catch_up(call: Call, shown: refreshing.Shown) -> None:
    if await call.read(partial(refreshing.is_behind, shown=shown)):
        await call.write(partial(refreshing.catch_up_on, shown=shown))


async def catch_up_wholly(call: Call) -> None:
    more = await call.read(refreshing.is_behind)
    while more:
        more = await call.write(refreshing.catch_up)


async def accept_sure(call: Call, through: int) -> list[int]:
    accepted: list[int] = []
    after: int | None = 0
    while after is not None:
        batch = await call.write(partial(decisions.accept_sure, through=through, after=after))
        accepted, after = accepted + batch.accepted, batch.after
    return accepted
