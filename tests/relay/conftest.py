import pytest

from tests.support.fakes import Fake, fake_profiles
from tests.support.relaying import Watching


@pytest.fixture
def fake(tmux):
    """A fake agent in the window `yams`."""
    return Fake(tmux)


@pytest.fixture
async def relay(tmux):
    async with Watching(tmux.socket, profiles=fake_profiles(), confirm_seconds=6) as running:
        yield running


@pytest.fixture
async def yams(fake, relay):
    return await relay.agent("yams")
