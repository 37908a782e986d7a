"""Metrics and log lines about turns. They hold figures and names, never anyone's words."""

import json
import logging
from collections import Counter as Tally
from collections.abc import Callable
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

from gateway.fleet.fleet import Fleet
from gateway.protocol.events import Event, TurnEnded
from gateway.protocol.records import Turn
from relay import State

BUCKETS = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)

log = logging.getLogger(__name__)


class Telemetry:
    def __init__(self, fleet: Fleet, open_turns: Callable[[], float]) -> None:
        self._fleet = fleet
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._stages = Histogram(
            "murmux_stage_seconds",
            "Time in each stage of a turn.",
            ["stage"],
            buckets=BUCKETS,
            registry=registry,
        )
        self._turns = Counter("murmux_turns", "Turns that ended.", ["intent", "outcome"], registry=registry)
        self._agents = Gauge("murmux_agents", "Agents in each state.", ["state"], registry=registry)
        Gauge("murmux_open_turns", "Turns with no outcome yet.", registry=registry).set_function(open_turns)

    def hear(self, event: Event, turn: Turn | None) -> None:
        if not (isinstance(event, TurnEnded) and turn):
            return
        self._turns.labels(turn.intent or "none", event.outcome.value).inc()
        for stage, milliseconds in turn.timings.items():
            self._stages.labels(stage).observe(milliseconds / 1000)
        code = turn.problem.code if turn.problem else None
        fields = {
            "turn": turn.id,
            "intent": turn.intent,
            "agent": turn.agent,
            "outcome": event.outcome,
            "code": code,
        }
        log.info("turn ended", extra={"fields": fields | {"ms": turn.timings}})

    def exposition(self) -> bytes:
        states = Tally(agent.state for agent in self._fleet.agents())
        for state in State:
            self._agents.labels(state.value).set(states[state])
        return generate_latest(self._registry)


class LogLines(logging.Formatter):
    """One line for each record, as JSON or as `key=value` pairs."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).astimezone().isoformat(timespec="milliseconds")
        fields = {key: value for key, value in getattr(record, "fields", {}).items() if value is not None}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            head = {
                "at": at,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": record.getMessage(),
            }
            return json.dumps(head | fields | ({"exception": trace} if trace else {}))
        pairs = "".join(f" {key}={json.dumps(value, separators=(',', ':'))}" for key, value in fields.items())
        return f"{at} {record.levelname} {record.name}: {record.getMessage()}{pairs}\n{trace}".rstrip()


def start_logging(level: str, *, as_json: bool) -> None:
    """Libraries stay at warnings, since their own lines can hold addresses with tokens in them."""
    handler = logging.StreamHandler()
    handler.setFormatter(LogLines(as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    for package in ("gateway", "relay", "memory", "cua_client"):
        logging.getLogger(package).setLevel(level.upper())
