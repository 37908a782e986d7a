"""The route that tries out the alerts' destinations."""

from litestar import post
from litestar.di import NamedDependency

from gateway.updates.push.service import Push


@post("/api/alerts/test", status_code=200)
async def test_alerts(push: NamedDependency[Push]) -> dict[str, str | None]:
    """Send one alert to each destination. Each name maps to null, or to why it failed."""
    return await push.test()


ROUTES = [test_alerts]
