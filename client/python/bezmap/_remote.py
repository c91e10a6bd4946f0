"""Calls to a server, over gRPC."""

import contextlib
import ipaddress
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

from bezmap._channel import SERVICE, FilePath, error_of, types_of

_CHUNK_BYTES = 1 << 20
_OPTIONS = [
    ("grpc.max_receive_message_length", 64 << 20),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.keepalive_time_ms", 30000),
    ("grpc.http2.max_pings_without_data", 0),
    # A proxy that is set for the web must not get the data and the token.
    ("grpc.enable_http_proxy", 0),
]


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except grpc.RpcError as error:
        raise error_of(error.details(), error.code().name) from None


def _is_loopback(address: str) -> bool:
    host = address.rpartition(":")[0].strip("[]")
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def _token_of_environment() -> str:
    path = os.environ.get("BEZMAP_TOKEN_FILE")
    return Path(path).read_text() if path else os.environ.get("BEZMAP_TOKEN", "")


class RemoteChannel:
    def __init__(
        self,
        address: str,
        token: str | None,
        tls: bool,
        pem_files: tuple[FilePath | None, FilePath | None, FilePath | None],
        allow_plaintext: bool,
    ) -> None:
        token = (_token_of_environment() if token is None else token).strip()
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        if tls or any(pem_files):
            pems = [Path(path).read_bytes() if path else None for path in pem_files]
            credentials = grpc.ssl_channel_credentials(*pems)
            self._channel = grpc.secure_channel(address, credentials, _OPTIONS)
        elif token and not allow_plaintext and not _is_loopback(address):
            raise ValueError(
                f"the token would travel to {address} in plain text; "
                "pass tls=True, or allow_plaintext=True"
            )
        else:
            self._channel = grpc.insecure_channel(address, _OPTIONS)
        self._methods: dict[str, tuple[Any, Any]] = {}

    def close(self) -> None:
        self._channel.close()

    def _method(self, name: str, kind: str) -> tuple[Any, Any]:
        """What makes the call, and the class of its request."""
        if name not in self._methods:
            request, response = types_of(name)
            path = f"/{SERVICE.full_name}/{name}"
            call = getattr(self._channel, kind)(
                path, request.SerializeToString, response.FromString
            )
            self._methods[name] = call, request
        return self._methods[name]

    def call(self, method: str, /, **fields: Any) -> Any:
        call, request = self._method(method, "unary_unary")
        with _explained():
            return call(request(**fields), metadata=self._metadata)

    def receive(
        self, method: str, timeout: float | None = None, /, **fields: Any
    ) -> Iterator[Any]:
        call, request = self._method(method, "unary_stream")
        with _explained():
            yield from call(request(**fields), metadata=self._metadata, timeout=timeout)

    def upload(self, method: str, content: bytes, /, **fields: Any) -> Any:
        call, request = self._method(method, "stream_unary")
        requests = (
            request(content=content[start : start + _CHUNK_BYTES], **fields)
            for start in range(0, max(len(content), 1), _CHUNK_BYTES)
        )
        with _explained():
            return call(requests, metadata=self._metadata)
