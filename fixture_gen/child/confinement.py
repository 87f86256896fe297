"""Keeps the Python that runs Hermes on loopback and out of its own install."""

import ipaddress
import os
import socket
import sys
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
CHANGING_EVENTS = frozenset({"os.remove", "os.rename", "os.mkdir", "os.rmdir", "shutil.rmtree", "os.chmod"})
ADDRESSED_EVENTS = frozenset({"socket.connect", "socket.sendto"})


def confine(source: str) -> None:
    protected = (source + os.sep, sys.prefix + os.sep)

    def refuse_if_protected(path: Any) -> None:
        if isinstance(path, str | os.PathLike) and str(path).startswith(protected):
            raise PermissionError(13, "the sandbox does not let Hermes change its install", str(path))

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if arguments[2] & WRITING:
                refuse_if_protected(arguments[0])
        elif event in CHANGING_EVENTS:
            refuse_if_protected(arguments[0])
            if event == "os.rename":
                refuse_if_protected(arguments[1])
        elif event in ADDRESSED_EVENTS and isinstance(arguments[1], tuple) and not is_loopback(arguments[1][0]):
            raise ConnectionRefusedError(111, "the sandbox allows loopback only")

    sys.addaudithook(audit)
    _resolve_locally()


def is_loopback(name: Any) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return bool(name == "localhost")


def _resolve_locally() -> None:
    """Stand in for DNS: names under `.test` are loopback, and no other name is looked up."""
    resolve = socket.getaddrinfo

    def getaddrinfo(host: Any, *arguments: Any, **options: Any) -> Any:
        name = host.decode() if isinstance(host, bytes) else host
        if name and name.endswith(".test"):
            name = "127.0.0.1"
        if name and not is_loopback(name):
            raise socket.gaierror(socket.EAI_NONAME, "the sandbox resolves no outside name")
        return resolve(name, *arguments, **options)

    socket.getaddrinfo = getaddrinfo
