"""UDP sockets, with the system's refusals put into words."""

import errno
import socket
from collections.abc import Iterable, Iterator
from contextlib import suppress

from seatloop.errors import InputError

Address = tuple[str, int]

LOOPBACK = "127.0.0.1"

_RECEIVE_BUFFER_BYTES = 1 << 20
_LARGEST_DATAGRAM = 65535
_MOST_PACKETS_AT_ONCE = 256  # so that a flood can't keep the receiver from its other work
# Windows says "access denied" for a port that another program holds exclusively.
_BUSY = (errno.EADDRINUSE, errno.EACCES)


class BusyPortError(InputError):
    """Another program is listening there."""


def split_address(text: str | None) -> tuple[str, int | None]:
    """`HOST:PORT`, or either one alone. With no host, it is this computer."""
    host, colon, port = (text or "").strip().rpartition(":")
    if (not colon and not port.isdecimal()) or (":" in host and not host.endswith("]")):
        return (host + colon + port).strip("[]") or LOOPBACK, None  # a name, or an IPv6 address
    if not (port.isascii() and port.isdecimal() and len(port) <= 5):
        raise InputError(f"{text!r} is not an address. Write HOST:PORT, such as 127.0.0.1:20778.")
    return host.strip("[]") or LOOPBACK, int(port)


def is_local(host: str) -> bool:
    return host.startswith("127.") or host == "::1"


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


def waiting_packets(udp: socket.socket) -> Iterator[tuple[bytes, Address]]:
    """What has come, with its sender. It ends if the socket is closed meanwhile."""
    for _ in range(_MOST_PACKETS_AT_ONCE):
        if udp.fileno() < 0:
            return
        try:
            packet, sender = udp.recvfrom(_LARGEST_DATAGRAM)
        except BlockingIOError:
            return
        except OSError:
            continue  # Windows reports a reset here when an earlier packet found no receiver
        yield packet, sender[:2]


def send(udp: socket.socket, packet: bytes | None, address: Address) -> None:
    """A receiver that is absent or slow must not hold up the rig."""
    if packet is not None:
        with suppress(OSError):
            udp.sendto(packet, address)


class Relay:
    """Passes packets on unchanged, to anywhere but the ports that they came in by."""

    def __init__(
        self,
        targets: Iterable[Address] = (),
        own_host: str = LOOPBACK,
        own_ports: Iterable[int] = (),
    ) -> None:
        resolved = [resolve(*target) for target in targets]
        own_host = resolve(own_host, 0)[1][0]
        for _, (host, port) in resolved:
            is_own = host == own_host or (own_host == "0.0.0.0" and is_local(host))
            if is_own and port in own_ports:
                raise InputError(
                    f"Packets forwarded to {host}:{port} would come straight back. "
                    "Move the other program to a port of its own, and forward to that."
                )
        self._outlets = [(open_socket(family), address) for family, address in resolved]

    def send(self, packet: bytes | None) -> None:
        for udp, address in self._outlets:
            send(udp, packet, address)

    def close(self) -> None:
        for udp, _ in self._outlets:
            udp.close()
