"""Run inside a new network namespace: `agents_netns.py PORT SOCKET COMMAND...`.

Brings loopback up, forwards PORT to the scripted model's SOCKET, and becomes COMMAND.
"""

import contextlib
import fcntl
import os
import select
import socket
import struct
import sys
import threading

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def pump(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def forward(listener, path, agent):
    with contextlib.suppress(OSError):
        while True:
            os.kill(agent, 0)
            if not os.path.exists(path):  # noqa: PTH110 (pathlib is slow to import)
                return
            if select.select([listener], [], [], 1)[0]:
                near, _ = listener.accept()
                near.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                far = socket.socket(socket.AF_UNIX)
                far.connect(path)
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()


def main(port, path, *command):
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    listener = socket.create_server(("127.0.0.1", int(port)))
    agent = os.getpid()
    # Forked twice, so that the pane's process tree is the one a user would have.
    if not os.fork():
        os.setsid()
        if not os.fork():
            os.closerange(0, 3)
            forward(listener, path, agent)
        os._exit(0)
    os.wait()
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
