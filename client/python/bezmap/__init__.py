"""A client for bezmap. The mathematics all happens in its library, or in a server."""

from bezmap._answers import Answers, Model, Status
from bezmap._channel import Error, InvalidArgument
from bezmap._client import Client, fit, load, local
from bezmap._session import Session
from bezmap._worker import Solution, Task

__all__ = [
    "Answers",
    "Client",
    "Error",
    "InvalidArgument",
    "Model",
    "Session",
    "Solution",
    "Status",
    "Task",
    "fit",
    "load",
    "local",
]
