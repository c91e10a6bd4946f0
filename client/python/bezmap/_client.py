"""Makes and finds sessions, on a given server or on a private one."""

import contextlib
import functools
import os
import secrets
import subprocess
import tempfile
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bezmap._channel import Channel, Error, FilePath, InvalidArgument
from bezmap._server import BINARY, start_private_server
from bezmap._session import Session, Status
from bezmap._tables import code_classes, encode_data, names_of, number_folds


def _penalties(
    terms: Sequence[str], groups: Sequence[Any] | None, **each: Any
) -> dict[str, Any]:
    if isinstance(terms, str):
        raise ValueError(
            f"penalties are a list of terms, such as ('l1', 'l2'), not {terms!r}"
        )
    names = {
        label: i
        for i, label in enumerate(dict.fromkeys(() if groups is None else groups))
    }
    return {
        "terms": [
            {"kind": "KIND_GROUPS" if term == "group" else f"KIND_{term.upper()}"}
            for term in terms
        ],
        "group_names": [str(label) for label in names],
        "groups": None if groups is None else [names[label] for label in groups],
    } | each


def _deal_folds(y: Any, count: int, seed: int, stratified: bool) -> Any:
    order = np.random.default_rng(seed).permutation(len(y))
    if stratified:
        order = order[np.argsort(y[order], kind="stable")]
    return np.argsort(order) % count


class Client:
    """A connection to a server. The token defaults to BEZMAP_TOKEN."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        token: str | None = None,
        tls: bool = False,
        tls_ca: FilePath | None = None,
        tls_cert: FilePath | None = None,
        tls_key: FilePath | None = None,
        allow_plaintext: bool = False,
    ) -> None:
        self._channel = Channel(
            address, token, tls, (tls_ca, tls_key, tls_cert), allow_plaintext
        )

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self._channel.close()

    def __deepcopy__(self, _: object) -> "Client":
        """scikit-learn copies parameters, and a connection can be shared."""
        return self

    def session(self, name: str) -> Session:
        return Session(self._channel, name)

    def sessions(self) -> dict[str, Status]:
        found: dict[str, Status] = {}
        token = ""
        while True:
            page = self._channel.call("ListSessions", page_size=1000, page_token=token)
            found |= {
                session.name: Status.of(session.status) for session in page.sessions
            }
            if not (token := page.next_page_token):
                return found

    def _create(self, name: str, **spec: Any) -> Session:
        made = self._channel.call("CreateSession", session={"name": name, "spec": spec})
        return Session(self._channel, name, made)

    def create(
        self,
        name: str,
        objectives: Sequence[str],
        outputs: Sequence[str],
        *,
        penalties: Sequence[str] = (),
        groups: Sequence[Any] | None = None,
        lambda_max: Sequence[float] = (),
        curvature: float | None = None,
        fit: dict[str, Any] | None = None,
        **settings: Any,
    ) -> Session:
        """A custom session, or the one that exists with this spec.

        The arguments are CustomProblem's in spec.proto. `settings` are SessionSpec's:
        tolerance, max_samples, seed, alpha and data_version.
        """
        custom = {
            "objectives": objectives,
            "outputs": outputs,
            "lambda_max": lambda_max,
        }
        declared = _penalties(penalties, groups) if penalties else None
        return self._create(
            name,
            custom=custom | {"penalties": declared, "curvature": curvature, "fit": fit},
            **settings,
        )

    def tune(
        self,
        name: str,
        x: Any,
        y: ArrayLike,
        *,
        family: str = "gaussian",
        penalties: Sequence[str] = ("l1", "l2"),
        groups: Sequence[Any] | None = None,
        factors: ArrayLike | None = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        folds: int | ArrayLike = 10,
        measure: str = "deviance",
        standardize: bool = True,
        **settings: Any,
    ) -> Session:
        """Uploads numeric data, dense or sparse, and starts a built-in session on it.

        `folds` is their number, or each row's fold. The rest is as in `bezmap tune`.
        """
        matrix = x if hasattr(x, "tocsc") else np.asarray(x, dtype=float)
        if matrix.ndim != 2:
            raise ValueError(
                f"x needs rows and columns, but has the shape {matrix.shape}"
            )
        classes, target = (
            code_classes(y, sample_weight is not None)
            if family == "binomial"
            else ([], np.asarray(y))
        )
        if isinstance(folds, int | np.integer):
            folds = _deal_folds(
                target, int(folds), settings.get("seed", 0), family == "binomial"
            )
        each = {
            field: np.broadcast_to(np.asarray(value, float), matrix.shape[1]).tolist()
            for field, value in (
                ("factors", factors),
                ("lower", lower),
                ("upper", upper),
            )
            if value is not None
        }
        builtin = {
            "family": f"FAMILY_{family.upper()}",
            "measure": None
            if measure == "deviance"
            else f"MEASURE_{measure.upper().replace('-', '_')}",
            "penalties": _penalties(penalties, groups, **each),
            "features": names_of(x, matrix.shape[1]),
            "classes": classes,
            "standardize": standardize,
        }
        parts = encode_data(matrix, target, number_folds(folds), sample_weight)
        version = self._channel.upload("UploadData", parts).data_version
        return self._create(name, builtin=builtin, data_version=version, **settings)

    def upload_map(self, name: str, content: bytes) -> Session:
        """A finished session from the bytes of a map file."""
        parts = [memoryview(content or b"\0")]
        made = self._channel.upload("ImportMap", parts, name=name)
        return Session(self._channel, name, made)


_starting = threading.Lock()


@functools.cache
def _client_of(_process: int) -> Client:
    address, token = start_private_server()
    return Client(address, token=token)


def local() -> Client:
    """A private server with workers on all cores, which ends with this process."""
    with _starting:
        return _client_of(os.getpid())


def fresh_name() -> str:
    return f"python-{secrets.token_hex(8)}"


def _discard(channel: Channel, name: str, process: int) -> None:
    def delete() -> None:
        with contextlib.suppress(Error):
            channel.call("DeleteSession", name=name)

    # The collector may run inside another gRPC call on this thread.
    if process == os.getpid():
        threading.Thread(target=delete, daemon=True).start()


class _PrivateSession(Session):
    """Ends with the object, and is pickled as its map."""

    def __init__(self, session: Session) -> None:
        super().__init__(session._channel, session.name, session._found)
        finalizer: Any = weakref.finalize(
            self, _discard, self._channel, self.name, os.getpid()
        )
        finalizer.atexit = False

    def __reduce__(self) -> tuple[Any, ...]:
        return load_bytes, (self.to_bytes(),)


def load_bytes(content: bytes) -> Session:
    return _PrivateSession(local().upload_map(fresh_name(), content))


def load(path: FilePath) -> Session:
    """A callable model, from a map file or from PyTorch-BSF's control points."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "map.bezmap")
        source = Path(path).resolve(strict=True)
        done = subprocess.run(
            [BINARY, "export", source, "--out", saved], capture_output=True, text=True
        )
        if done.returncode != 0:
            raise InvalidArgument(
                done.stderr.strip().removeprefix("bezmap: "), "INVALID_ARGUMENT"
            )
        return load_bytes(saved.read_bytes())


def fit(
    params: Any, values: Any, *, degree: int | None = None, **settings: Any
) -> Session:
    """A callable model, fitted to weights and their solutions as `bezmap fit` does it.

    `settings` are further fields of FitSettings in spec.proto.
    """
    width = 1 if np.ndim(values) == 1 else np.shape(values)[-1]
    objectives = [
        name.removeprefix("w.") for name in names_of(params, np.shape(params)[-1])
    ]
    settings |= {"degree": degree, "design": "DESIGN_NONE"}
    model = _PrivateSession(
        local().create(fresh_name(), objectives, names_of(values, width), fit=settings)
    )
    model.submit(np.asarray(params), np.asarray(values))
    if notice := model.status().notice:
        raise InvalidArgument(notice, "INVALID_ARGUMENT")
    return model
