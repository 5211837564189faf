import asyncio
import socket
from contextlib import ExitStack
from unittest.mock import AsyncMock, Mock

import pytest
from litestar import Request

from tahsil.serving import problems, rates


def test_a_flood_on_one_public_page_stops_only_that_page_for_that_address(web, monkeypatch):
    monkeypatch.setattr(rates, "BURST", 5)
    monkeypatch.setattr(rates, "PER_SECOND", 0)
    flooder, neighbour, owner = web.visitor(), web.visitor(), web.signed_in()
    neighbour.headers["X-Forwarded-For"] = "203.0.113.9"
    assert [flooder.get("/reset/x").status_code for _ in range(7)] == [404] * 5 + [429] * 2
    others = [
        neighbour.get("/reset/x"),
        flooder.get("/sign-in"),
        flooder.get("/healthz"),
        owner.get("/"),
    ]
    assert [answer.status_code for answer in others] == [404, 200, 200, 200]


def test_bodies_that_never_end_stop_neither_staff_nor_a_provider(web, open_till, monkeypatch):
    till, port = open_till("paytr"), int(web.url.rpartition(":")[2])
    delivery = till.provider.notification(till.provider.pay(till.checkout()))

    def stall(stack, n):
        sender = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60))
        head = f"POST /sign-in HTTP/1.1\r\nHost: a\r\nX-Forwarded-For: 203.0.113.{n}\r\n"
        sender.sendall(f"{head}Content-Length: 99\r\n\r\nemail=".encode())
        return sender

    with ExitStack() as stack:
        monkeypatch.setattr(rates, "BODY_SECONDS", 0.01)
        assert stall(stack, 0).recv(12) == b"HTTP/1.1 429"
        monkeypatch.setattr(rates, "BODY_SECONDS", 60)
        for n in range(rates.AT_ONCE + 8):
            stall(stack, n)
        hook = f"/webhooks/paytr/{till.books.company_id}"
        assert web.visitor().post(hook, content=delivery.body).text == "OK"
        assert web.visitor().get("/sign-in").status_code == 200
        assert web.signed_in().get("/customers").status_code == 200
    assert till.owed() == 0


def test_a_sender_who_hangs_up_is_not_our_error():
    async def hang_up():
        return {"type": "http.disconnect"}

    route = Mock(resolve_request_max_body_size=lambda: 100)
    scope = {"type": "http", "headers": [], "route_handler": route, "litestar_app": Mock()}
    with pytest.raises(Exception, match="disconnected") as raised:
        asyncio.run(Request(scope, hang_up).body())
    assert problems.as_refusal(raised.value).status == 400


def test_neither_one_address_nor_slow_senders_take_the_places_of_others():
    async def story():
        limits, never, inside = rates.PublicLimits(), asyncio.Event(), []

        async def hold(address, arrival=None):
            async with limits.admit("sign-in", address, arrival):
                inside.append(address)
                await never.wait()

        async def enter(address):
            await asyncio.sleep(0)
            async with limits.admit("sign-in", address):
                return len(inside)

        held = [asyncio.create_task(hold(f"2001:db8::{n}")) for n in range(100)]
        held += [asyncio.create_task(hold(f"198.51.100.{n}", never.wait)) for n in range(100)]
        assert await enter("203.0.113.9") == rates.TURNS

        held += [asyncio.create_task(hold(f"192.0.2.{n}")) for n in range(28)]
        with pytest.raises(rates.TooManyRequests):
            await enter("203.0.113.9")
        limits.note_staff("203.0.113.9")
        assert await enter("203.0.113.9") == rates.AT_ONCE

    asyncio.run(story())


def test_wrong_keys_stop_their_address_but_not_a_key_that_has_worked(web, monkeypatch):
    monkeypatch.setattr(rates, "WRONG_KEY_BURST", 3)
    monkeypatch.setattr(rates, "PER_SECOND", 0)
    monkeypatch.setattr(rates, "HELD_SECONDS", 0)
    good = [web.api() for _ in range(5)]
    assert [each.get("/payments").status_code for each in good] == [200] * 5

    def guess(address):
        headers = {"Authorization": "Bearer tahsil_guess", "X-Forwarded-For": address}
        return web.visitor().get("/api/v1/payments", headers=headers).status_code

    assert [guess("127.0.0.1") for _ in range(5)] == [401] * 3 + [429] * 2
    assert (guess("203.0.113.9"), good[0].get("/payments").status_code) == (401, 200)


def test_each_key_has_an_allowance_of_its_own(web, monkeypatch):
    monkeypatch.setattr(rates, "KEY_BURST", 3)
    monkeypatch.setattr(rates, "KEY_PER_SECOND", 0)
    busy, other = web.api(), web.api()
    answers = [busy.get("/payments") for _ in range(4)]
    assert [answer.status_code for answer in answers] == [200] * 3 + [429]
    assert (answers[-1].json()["code"], answers[-1].headers["retry-after"]) == (
        "too_many_requests",
        "60",
    )
    assert other.get("/payments").status_code == 200


def test_forged_notifications_are_held_back_and_a_good_one_is_not(web, open_till, monkeypatch):
    monkeypatch.setattr(rates, "BURST", 2)
    monkeypatch.setattr(rates, "PER_SECOND", 0)
    held = AsyncMock()
    monkeypatch.setattr(rates, "asyncio", Mock(wraps=asyncio, sleep=held))
    till, sender = open_till("paytr"), web.visitor()
    good = till.provider.notification(till.provider.pay(till.checkout())).body
    bodies = [good.replace(b"hash=", b"hash=x")] * 5 + [good]
    answers = [sender.post(f"/webhooks/paytr/{till.books.company_id}", content=b) for b in bodies]
    assert [answer.status_code for answer in answers] == [400] * 5 + [200]
    assert held.await_count == 3
