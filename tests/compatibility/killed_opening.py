"""`killed_opening JOURNAL N` opens the journal, and is killed before its Nth statement or file removal."""

import itertools
import os
import signal
import sqlite3
import sys
from pathlib import Path
from unittest import mock

from gateway.journal.store import Store


def main(path, last):
    steps, connect = itertools.count(1), sqlite3.connect

    def step(what):
        if next(steps) == last:
            print(what, flush=True)
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(*args, **options):
        connection = connect(*args, **options)
        connection.set_trace_callback(step)
        return connection

    sys.addaudithook(lambda event, args: event == "os.remove" and step(f"remove {Path(args[0]).name}"))
    with mock.patch.object(sqlite3, "connect", traced):
        Store(path).close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
