"""What all calls on a session share."""

import functools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from bezmap import _refits
from bezmap._answers import Model
from bezmap._channel import Channel, Error, FilePath

Rule = Literal["min", "1se", "aicc"]
_RULES = {"min": "RULE_MIN", "1se": "RULE_ONE_SE", "aicc": "RULE_AICC"}
# Numbers in one message: few enough to stay in the cache.
BATCH_VALUES = 250_000
_Method = TypeVar("_Method", bound=Callable[..., Any])


def model_fields(
    rule: Rule | None, lambda_: float | None, alpha: float | None
) -> dict[str, Any]:
    if rule is not None and rule not in _RULES:
        raise ValueError(f"rule is {rule!r} but must be 'min', '1se' or 'aicc'")
    return {"rule": rule and _RULES[rule], "lambda": lambda_, "alpha": alpha}


def write_file(path: FilePath, content: bytes) -> None:
    draft = Path(f"{path}.{time.time_ns()}.tmp")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def follows_alias(method: _Method) -> _Method:
    """Begins a method again if its alias has moved, so that one session answers it."""

    @functools.wraps(method)
    def follow(self: "Handle", *arguments: Any, **options: Any) -> Any:
        while True:
            before = self._found
            try:
                return method(self, *arguments, **options)
            except Error as error:
                before = before or self._found
                if error.code != "ABORTED" or not before or before.name == self.name:
                    raise
                self._found = self._channel.call("GetSession", name=self.name)
                if self._found.uid == before.uid:
                    raise

    return cast(_Method, follow)


class Handle:
    """Finds a session by its name or an alias, and holds to it."""

    def __init__(self, channel: Channel, name: str, found: Any = None) -> None:
        self._channel = channel
        self.name = name
        self._found = found

    @property
    def _described(self) -> Any:
        if self._found is None:
            self._found = self._channel.call("GetSession", name=self.name)
        return self._found

    @property
    def _pinned(self) -> str:
        """The name to read by, once the map has what this client has submitted."""
        _refits.settle(self._channel, self._described.uid)
        return f"{self.name}@{self._described.uid}"

    @property
    def objectives(self) -> list[str]:
        return list(self._described.objectives)

    @property
    def outputs(self) -> list[str]:
        """For an alias, those of the session that it last answered from."""
        return list(self._described.outputs)

    @property
    def classes(self) -> list[str]:
        return list(self._described.spec.builtin.classes)

    def _model(self, response: Any) -> Model:
        return Model.of(response.answer, self._described)
