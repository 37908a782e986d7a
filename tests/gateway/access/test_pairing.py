import asyncio

import pytest

from gateway.access.pairing import CODE_SECONDS, FAILURE_SECONDS, MAX_FAILURES, Pairing
from gateway.access.tokens import Tokens
from gateway.base.errors import Conflict, NotFound, TooOften, Unauthorized
from gateway.journal.journal import Journal


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
async def parts(tmp_path):
    journal, clock = Journal(tmp_path / "journal"), Clock()
    await journal.open()
    tokens = Tokens(journal, "owner")
    yield Pairing(tokens, clock), tokens, clock
    await journal.close()


async def test_a_code_becomes_one_token_however_many_ask_at_once(parts):
    pairing, tokens, _ = parts
    code, offer = pairing.offer(None)

    won, *lost = await asyncio.gather(
        *(pairing.redeem(code, "Pixel") for _ in range(3)), return_exceptions=True
    )

    assert tokens.holders() == [tokens.holder(won[0])] == [pairing.find(offer.id).holder]
    assert (won[1].name, won[1].role) == ("Pixel", "device")
    assert [type(error) for error in lost] == [Unauthorized] * 2


async def test_a_code_may_be_typed_loosely(parts, monkeypatch):
    pairing, _, _ = parts
    glyphs = iter("0011ABCD")
    monkeypatch.setattr("secrets.choice", lambda _: next(glyphs))
    pairing.offer("Kitchen")

    assert (await pairing.redeem("oO Il abcd", "Pixel"))[1].name == "Kitchen"


async def test_an_expired_or_withdrawn_code_is_refused(parts):
    pairing, _, clock = parts
    old, old_offer = pairing.offer(None)
    clock.now += CODE_SECONDS
    withdrawn, offer = pairing.offer(None)
    pairing.withdraw(offer.id)

    for code in (old, withdrawn, ""):
        with pytest.raises(Unauthorized):
            await pairing.redeem(code, "Pixel")
    with pytest.raises(NotFound, match="expired"):
        pairing.find(old_offer.id)


@pytest.mark.parametrize("relief", ["time", "a new code"])
async def test_wrong_codes_shut_out_even_the_right_one_for_a_while(parts, relief):
    pairing, _, clock = parts
    code, _ = pairing.offer(None)
    for _ in range(MAX_FAILURES):
        with pytest.raises(Unauthorized):
            await pairing.redeem("wrong", "Pixel")
    with pytest.raises(TooOften, match="60 s"):
        await pairing.redeem(code, "Pixel")

    if relief == "time":
        clock.now += FAILURE_SECONDS
    else:
        code, _ = pairing.offer(None)

    assert await pairing.redeem(code, "Pixel")


async def test_a_code_is_not_spent_by_a_failure_of_the_gateway(parts, monkeypatch):
    pairing, _, _ = parts
    code, _ = pairing.offer(None)
    with monkeypatch.context() as patch, pytest.raises(Conflict):
        patch.setattr("gateway.access.tokens.MAX_TOKENS", 0)
        await pairing.redeem(code, "Pixel")

    assert await pairing.redeem(code, "Pixel")
