import pytest

from tests.support.model import ScriptedModel
from tests.support.tmux import TmuxServer


@pytest.fixture
def tmux():
    with TmuxServer() as server:
        yield server


@pytest.fixture
def model():
    with ScriptedModel() as scripted:
        yield scripted
