"""UDP sockets, with the system's refusals put into words."""

import errno
import socket

from seatloop.errors import InputError

Address = tuple[str, int]

_RECEIVE_BUFFER_BYTES = 1 << 20
# Windows says "access denied" for a port that another program holds exclusively.
_BUSY = (errno.EADDRINUSE, errno.EACCES)


class BusyPortError(InputError):
    """Another program is listening there."""


def resolve(host: str, port: int) -> tuple[socket.AddressFamily, Address]:
    """Prefers IPv4, which is all that the games speak."""
    if not 0 <= port <= 65535:
        raise InputError(f"There is no port {port}. Ports run from 1 to 65535.")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Can't find the host {host!r}. Give its IP address.") from error
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, (str(address[0]), port)


def open_socket(family: socket.AddressFamily) -> socket.socket:
    udp = socket.socket(family, socket.SOCK_DGRAM)
    udp.setblocking(False)
    return udp


def listen(host: str, port: int) -> socket.socket:
    family, address = resolve(host, port)
    udp = open_socket(family)
    try:
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)
        udp.bind(address)
    except OSError as error:
        udp.close()
        if error.errno in _BUSY or isinstance(error, PermissionError):
            raise BusyPortError(
                f"UDP port {port} is busy, most likely with other telemetry software. Close that "
                "program, or move it to another port and relay the packets there with "
                "--forward 127.0.0.1:PORT."
            ) from error
        raise InputError(
            f"Can't listen on {host}:{port}: {error.strerror}. Give one of this computer's own "
            "addresses, or 0.0.0.0 for all of them."
        ) from error
    return udp
