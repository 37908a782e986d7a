"""`murmux`, for which a note about "last night" is stale at once. A real sleep takes two minutes."""

import runpy

from gateway.turns.runner import Runner


async def send(runner, turn_id, *, stale, real=Runner._send):
    overslept = "last night" in runner.ledger.entry(turn_id).turn.transcript
    await real(runner, turn_id, stale=stale or overslept)


if __name__ == "__main__":
    Runner._send = send
    runpy.run_module("gateway", run_name="__main__")
