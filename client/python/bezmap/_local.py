"""The service in this process, through the library that the package carries."""

import atexit
import ctypes
import functools
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bezmap._channel import Error, error_of, types_of

# As gRPC numbers them.
_CODES = (
    "OK CANCELLED UNKNOWN INVALID_ARGUMENT DEADLINE_EXCEEDED NOT_FOUND ALREADY_EXISTS "
    "PERMISSION_DENIED RESOURCE_EXHAUSTED FAILED_PRECONDITION ABORTED OUT_OF_RANGE "
    "UNIMPLEMENTED INTERNAL UNAVAILABLE DATA_LOSS UNAUTHENTICATED"
)
# A wait comes back this often, so that Ctrl-C can end it.
_WAIT_SECONDS = 0.2


@functools.cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(__file__).with_name("libbezmap.so")))
    library.bezmap_part.restype = ctypes.POINTER(ctypes.c_char)
    atexit.register(library.bezmap_stop)
    return library


def invoke(method: str, request: bytes, seconds: float = math.inf) -> list[bytes]:
    """The parts of the response to a call of embedded/calls.cc."""
    library = _library()
    handle, count, size = ctypes.c_void_p(), ctypes.c_size_t(), ctypes.c_size_t()
    try:
        code = library.bezmap_call(
            method.encode(),
            request,
            ctypes.c_size_t(len(request)),
            ctypes.c_double(seconds),
            ctypes.byref(handle),
            ctypes.byref(count),
        )
        parts = [
            library.bezmap_part(handle, ctypes.c_size_t(i), ctypes.byref(size))[
                : size.value
            ]
            for i in range(count.value)
        ]
    finally:
        library.bezmap_free(handle)
    if code != 0:
        raise error_of(parts[0].decode(errors="replace"), _CODES.split()[code])
    return parts


class LocalChannel:
    def call(self, method: str, /, **fields: Any) -> Any:
        request, response = types_of(method)
        return response.FromString(
            invoke(method, request(**fields).SerializeToString())[0]
        )

    def receive(
        self, method: str, timeout: float | None = None, /, **fields: Any
    ) -> Iterator[Any]:
        request, response = types_of(method)
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            seconds = min(_WAIT_SECONDS, end - time.monotonic())
            try:
                parts = invoke(method, request(**fields).SerializeToString(), seconds)
                return map(response.FromString, parts)
            except Error as error:
                if error.code != "DEADLINE_EXCEEDED" or time.monotonic() >= end:
                    raise

    def upload(self, method: str, content: bytes, /, **fields: Any) -> Any:
        return self.call(method, content=content, **fields)

    def close(self) -> None:
        """Others may be using the service, which ends with the process."""
