"""Lets a submission return at once, and the next reader wait for its refit."""

import contextlib
import weakref
from dataclasses import dataclass, field

from bezmap._channel import Channel, Error


@dataclass
class _Backlog:
    session: str
    data_version: str
    # A mark for each submission. Other threads may add some during a wait.
    submissions: set[object] = field(default_factory=set)


# By uid, so that all of a client's names for a session share one.
_BACKLOGS: weakref.WeakKeyDictionary[Channel, dict[str, _Backlog]] = (
    weakref.WeakKeyDictionary()
)


def expect(channel: Channel, name: str, uid: str, data_version: str) -> None:
    """Notes that a session has stored samples that its map may lack."""
    backlog = _Backlog(f"{name}@{uid}", data_version)
    _BACKLOGS.setdefault(channel, {}).setdefault(uid, backlog).submissions.add(object())


def settle(channel: Channel, uid: str) -> None:
    """Waits until the map has taken in all that this channel has submitted."""
    backlog = _BACKLOGS.get(channel, {}).get(uid)
    if backlog is None or not (awaited := backlog.submissions.copy()):
        return
    try:
        channel.call(
            "SubmitSamples",
            session=backlog.session,
            data_version=backlog.data_version,
            await_refit=True,
        )
    except Error as error:
        # That refit will not come, and the last map can still be read.
        if error.code == "DATA_LOSS":
            backlog.submissions -= awaited
        raise
    backlog.submissions -= awaited


def settle_all(channel: Channel) -> None:
    for uid in list(_BACKLOGS.get(channel, {})):
        # Another client may have deleted the session.
        with contextlib.suppress(Error):
            settle(channel, uid)


def forget(channel: Channel, uid: str) -> None:
    _BACKLOGS.get(channel, {}).pop(uid, None)
