import pytest

from tests.support.gateway import Gateway, start_practice_agents
from tests.support.tmux import TmuxServer


@pytest.fixture(scope="module")
def practice():
    """A gateway with three idle practice agents, shared by a module's tests."""
    with TmuxServer() as tmux:
        panes = start_practice_agents(tmux, "yams", "life_manager", "docs")
        with Gateway(tmux) as gateway:
            gateway.tmux, gateway.panes = tmux, panes
            for name in panes:
                gateway.agent(name, state="idle")
            yield gateway
