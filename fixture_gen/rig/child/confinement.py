"""Keeps the Python that runs Hermes on loopback, out of its own install, and away from the keys kept there."""

import builtins
import io
import ipaddress
import os
import socket
import sys
from pathlib import Path
from typing import Any

WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
CHANGING_EVENTS = frozenset({"os.remove", "os.rename", "os.mkdir", "os.rmdir", "shutil.rmtree", "os.chmod"})
ADDRESSED_EVENTS = frozenset({"socket.connect", "socket.sendto"})


def confine(source: str) -> None:
    # First, because an editable install in the same environment may point at another copy.
    if source not in sys.path:
        sys.path.insert(0, source)
    protected = (source + os.sep, sys.prefix + os.sep)

    def refuse_if_protected(path: Any) -> None:
        if isinstance(path, str | os.PathLike) and str(path).startswith(protected):
            raise PermissionError(13, "the sandbox does not let Hermes change its install", str(path))

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if arguments[2] & WRITING:
                refuse_if_protected(arguments[0])
            elif _holds_keys(arguments[0], source):
                raise FileNotFoundError(2, "the sandbox hides this file", str(arguments[0]))
        elif event in CHANGING_EVENTS:
            refuse_if_protected(arguments[0])
            if event == "os.rename":
                refuse_if_protected(arguments[1])
        elif event in ADDRESSED_EVENTS and isinstance(arguments[1], tuple) and not is_loopback(arguments[1][0]):
            raise ConnectionRefusedError(111, "the sandbox allows loopback only")

    sys.addaudithook(audit)
    _resolve_locally()
    _read_keys_as_empty(source)


def _holds_keys(path: Any, source: str) -> bool:
    return isinstance(path, str | os.PathLike) and str(path).endswith(".env") and str(path).startswith(source + os.sep)


def _read_keys_as_empty(source: str) -> None:
    """Every build loads its checkout's `.env` if there is one, and some crash if it then cannot be opened."""
    real_open = io.open

    def open_without_keys(file: Any, *arguments: Any, **options: Any) -> Any:
        return real_open(os.devnull if _holds_keys(file, source) else file, *arguments, **options)

    if any(Path(source).glob("*.env")):
        io.open = builtins.open = open_without_keys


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
