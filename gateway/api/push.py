"""The route that tries out the alerts' destinations."""

from litestar import post
from litestar.di import NamedDependency

from gateway.service import Gateway


@post("/api/alerts/test", status_code=200)
async def test_alerts(gateway: NamedDependency[Gateway]) -> dict[str, str | None]:
    """Send one alert to each destination. Each name maps to null, or to why it failed."""
    return await gateway.push.test()


ROUTES = [test_alerts]
