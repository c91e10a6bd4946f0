"""Calls to a service, by the names that service.proto gives them."""

import functools
import os
from collections.abc import Iterator
from typing import Any, Protocol

from bezmap.v1 import service_pb2

FilePath = str | os.PathLike[str]
SERVICE = service_pb2.DESCRIPTOR.services_by_name["BezmapService"]


class Error(Exception):
    """A call that failed. `code` is gRPC's name for how, such as "NOT_FOUND"."""

    def __init__(self, message: str, code: str = "UNKNOWN") -> None:
        super().__init__(message)
        self.code = code


class InvalidArgument(Error, ValueError):
    """A call that was refused as wrong. It changed nothing."""


def error_of(message: str, code: str) -> Error:
    return (InvalidArgument if code == "INVALID_ARGUMENT" else Error)(message, code)


@functools.cache
def types_of(method: str) -> tuple[Any, Any]:
    """The classes of a call's request and response."""
    described = SERVICE.methods_by_name[method]
    return described.input_type._concrete_class, described.output_type._concrete_class


class Channel(Protocol):
    """Requests are given as their messages' fields."""

    def call(self, method: str, /, **fields: Any) -> Any: ...

    def receive(
        self, method: str, timeout: float | None = None, /, **fields: Any
    ) -> Iterator[Any]: ...

    def upload(self, method: str, content: bytes, /, **fields: Any) -> Any: ...

    def close(self) -> None: ...
