"""A request for help outlasts a restart, and so does its answer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.faults.rig import gateway_for_fakes
from tests.support.fakes import Fake
from tests.support.mcp import Agent
from tests.support.tmux import wait_for

# No call here gets as far as the driver.
CONFIG = '[desktop]\nallow = ["*"]\nwait_seconds = 0\n[desktop.driver]\ncommand = ["false"]\n'
CLICK = {"x": 1, "y": 1, "force": True}


def answer(gateway, name, prompt):
    body = {"prompt_id": prompt["id"], "choice": "Done"}
    return gateway.http.post(f"/api/agents/{name}/answer", json=body).status_code


def restart(gateway):
    gateway.kill()
    gateway.start(ready=False)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_the_agent_stays_paused_and_the_user_is_asked_again(tmux, end):
    with gateway_for_fakes(tmux, CONFIG) as gateway, ThreadPoolExecutor() as pool:
        robot = Agent(gateway, "robot")
        robot.call("request_help", reason="Log in to the shop", wait_seconds=0)
        before = gateway.agent("robot", state="waiting")["prompt"]
        pool.submit(robot.raw, "request_help", reason="Log in to the shop", wait_seconds=60)
        wait_for(lambda: gateway.get("/api/cua/status")["pending"], "the call to wait")
        getattr(gateway, end)()
        gateway.start(ready=False)

        assert "handed_off" in robot.refused("screenshot")
        after = gateway.agent("robot", state="waiting")["prompt"]
        assert after["detail"] == before["detail"]
        assert (answer(gateway, "robot", before), answer(gateway, "robot", after)) == (409, 200)
        assert "handed it back" in robot.call("request_help", reason="Log in to the shop")
        assert len(gateway.events(type="handoff.requested")) == 1


def test_an_answer_that_the_agent_has_not_heard_wakes_it_once(tmux):
    with gateway_for_fakes(tmux, CONFIG) as gateway:
        fake = Fake(tmux, "yams")
        fake.order(thinking=True, lines=["❯ use the desktop", ""])
        gateway.agent("yams", state="thinking")
        yams = Agent(gateway, "yams")
        yams.call("request_help", reason="Log in", wait_seconds=0)
        assert answer(gateway, "yams", gateway.agent("yams", state="waiting")["prompt"]) == 200
        wait_for(lambda: gateway.events(type="handoff.returned"), "the answer to be stored")
        gateway.kill()
        fake.order(finish="I am waiting for help.")
        gateway.start(ready=False)

        (ended,) = wait_for(lambda: gateway.events(type="mail.ended"), fake.screen)
        assert ended["outcome"] == "delivered"

        restart(gateway)
        gateway.agent("yams", state="idle", prompt=None)
        assert "observe_first" in yams.refused("desktop_click", **CLICK)
        (left,) = gateway.events(type="mail.left")
        assert "handed it back" in left["text"]


@pytest.mark.parametrize("meanwhile", ["its pane closes", "its time runs out"])
def test_a_request_that_is_out_of_date_is_withdrawn(tmux, meanwhile):
    with gateway_for_fakes(tmux, CONFIG) as gateway:
        fake, _other = Fake(tmux, "yams"), Fake(tmux, "docs")
        gateway.agent("yams", state="idle")
        Agent(gateway, "yams").call("request_help", reason="Log in", wait_seconds=0)
        gateway.kill()
        if meanwhile == "its pane closes":
            tmux.run("kill-pane", "-t", fake.pane)
        else:
            with (gateway.folder / "murmux" / "config.toml").open("a") as config:
                config.write("\n[turns]\nhold_seconds = 0.01\n")
        gateway.start(ready=False)

        (returned,) = wait_for(lambda: gateway.events(type="handoff.returned"), "the withdrawal")
        assert returned["text"] == "withdrawn"
        assert not any(agent["prompt"] for agent in gateway.get("/api/agents"))
