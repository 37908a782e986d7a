"""Metrics, logs, retention, and the service units."""

import configparser
import json
import plistlib
import shlex
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from gateway.cli.serve import command as serve
from tests.support.gateway import Gateway, start_practice_agents
from tests.support.tmux import wait_for

CONFIG = Path(__file__).parents[2] / "config"


def test_metrics_and_the_log_have_a_turns_figures_and_none_of_its_words(tmux):
    start_practice_agents(tmux, "yams")
    with Gateway(tmux, args=["--log-format", "json"]) as gateway:
        gateway.agent("yams", state="idle")
        turn = gateway.ask("Tell yams about marmalade.")
        gateway.http.post("/api/agents/nobody/send", json={"text": "More marmalade."})
        metrics = gateway.http.get("/metrics").text
    log = gateway.log.read_text()

    families = text_string_to_metric_families(metrics)
    samples = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}
    assert samples["murmux_turns_total", "answered", "send"] == samples["murmux_agents", "idle"] == 1
    assert samples["murmux_stage_seconds_sum", "watching"] == turn["timings"]["watching"] / 1000
    first, second = (json.loads(line) for line in log.splitlines() if '"turn ended"' in line)
    assert (first["turn"], first["ms"], second["code"]) == (turn["id"], turn["timings"], "unknown_agent")
    assert "marmalade" not in log + metrics and gateway.token not in log


def test_retention_drops_old_turns_keeps_open_ones_and_a_stale_cursor_gets_a_snapshot(tmux):
    start_practice_agents(tmux, "yams")
    with Gateway(tmux, "[journal]\nkeep_days = 0.0000001") as gateway:
        gateway.agent("yams", state="idle")
        gateway.ask("Help.", id="old")
        asking = gateway.ask("Tell yams to commit.")
        gateway.stop()
        gateway.start()
        wait_for(lambda: gateway.http.get("/api/turns/old").status_code == 404)
        prompt = gateway.agent("yams", state="waiting")["prompt"]

        for cursor in (1, 10**9):
            with gateway.socket(after=cursor) as client:
                snapshot = client.receive()
                gateway.ask("Mic test.", id=f"after{cursor}")
                assert client.receive()["seq"] == snapshot["seq"] + 1
            assert (snapshot["type"], snapshot["agents"]) == ("snapshot", {"yams": "waiting"})
            assert (snapshot["prompts"], snapshot["turns"][0]["id"]) == ({"yams": prompt}, asking["id"])


def test_the_service_units_run_serve_with_options_that_it_has():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(CONFIG / "murmux.service")
    script = plistlib.loads((CONFIG / "murmux.plist").read_bytes())["ProgramArguments"][-1]

    for line in (unit["Service"]["ExecStart"], script.removeprefix("exec ").partition(">>")[0]):
        program, name, *options = shlex.split(line)
        assert (Path(program).name, name) == ("murmux", "serve")
        assert serve.make_context(name, options).params["log_level"] == "info"
