import pytest
import pytest_asyncio

from cua_client import Desktop, DriverSettings
from tests.support.desktop import Display, Site


@pytest.fixture(scope="module")
def display():
    with Display() as started:
        yield started


@pytest.fixture
def site():
    with Site() as served:
        yield served


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def desktop(display):
    shared = Desktop(DriverSettings(env=display.env, call_seconds=60), display.folder / "profiles")
    yield shared
    await shared.close()
