"""One desktop and one browser, shared by several agents through the Cua driver."""

from cua_client.conduct import Conduct
from cua_client.desktop import Desktop
from cua_client.errors import ActionUncertain, CuaError, DriverUnavailable, Refused
from cua_client.sessions import PALETTE, Colour, Cursor
from cua_client.settings import DriverSettings
from cua_client.views import Glance, Screenshot

__all__ = [
    "PALETTE",
    "ActionUncertain",
    "Colour",
    "Conduct",
    "CuaError",
    "Cursor",
    "Desktop",
    "DriverSettings",
    "DriverUnavailable",
    "Glance",
    "Refused",
    "Screenshot",
]
