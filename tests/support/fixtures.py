import gc

import pytest

from tests.support.model import ScriptedModel
from tests.support.tmux import TmuxServer


@pytest.fixture(scope="module", autouse=True)
def nothing_left_open():
    """So that a ResourceWarning fails the file that caused it, and not one that happens to run later."""
    yield
    gc.collect()


@pytest.fixture
def tmux():
    with TmuxServer() as server:
        yield server


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted


def pytest_collection_finish():
    # What was imported stays, so each collection need not look through it again.
    gc.freeze()
