"""Keeps a Python process of the test cluster from other hosts and from the folder HIDDEN, and notes any attempt."""

import os
import socket
import sys

HIDDEN, NOTES = os.environ.get("HIDDEN"), os.environ["ATTEMPTS"]
OWN = (None, "", "localhost", "127.0.0.1", "::1", "0.0.0.0", "::", socket.gethostname())


def guard(event, arguments):
    if event in ("open", "os.listdir", "os.scandir", "os.mkdir"):
        allowed = not (HIDDEN and str(arguments[0]).startswith(HIDDEN))
    elif event in ("socket.connect", "socket.sendto"):
        allowed = not isinstance(arguments[1], tuple) or arguments[1][0] in OWN
    else:
        allowed = event not in ("socket.getaddrinfo", "socket.gethostbyname") or arguments[0] in OWN
    if not allowed:
        with open(NOTES, "a") as notes:  # noqa: PTH123
            print(event, arguments, file=notes)
        raise PermissionError(f"{event} {arguments}")


sys.addaudithook(guard)
