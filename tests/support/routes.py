"""The gateway's own routes, built over parts that are never started."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.app import own_routes
from gateway.base.data_dir import DataDir
from gateway.service import Gateway
from gateway.settings.tables import Settings


def unstarted_routes():
    with TemporaryDirectory() as folder, closing(DataDir(Path(folder))) as data:
        return own_routes(Gateway(Settings(), data, {}))
