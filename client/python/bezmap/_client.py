"""Makes and finds sessions, on a server or in this process."""

import contextlib
import functools
import os
import secrets
import sys
import weakref
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bezmap import _refits, _tuning
from bezmap._answers import Status
from bezmap._channel import Channel, Error, FilePath, InvalidArgument
from bezmap._local import LocalChannel, invoke
from bezmap._session import Session
from bezmap._tables import columns_of, is_sparse, names_of, pack_sparse, sparse_features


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
        # Work in this process needs no gRPC, which may not survive a fork.
        from bezmap._remote import RemoteChannel

        self._channel: Channel = RemoteChannel(
            address, token, tls, (tls_ca, tls_key, tls_cert), allow_plaintext
        )

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        try:
            if kind is None:
                _refits.settle_all(self._channel)
        finally:
            self._channel.close()

    def __deepcopy__(self, _: object) -> "Client":
        """scikit-learn copies parameters, and a connection can be shared."""
        return self

    def session(self, name: str) -> Session:
        return Session(self._channel, name)

    def sessions(self) -> dict[str, Status]:
        _refits.settle_all(self._channel)
        found: dict[str, Status] = {}
        token = ""
        while True:
            page = self._channel.call("ListSessions", page_size=1000, page_token=token)
            found |= {
                session.name: Status.of(session.status) for session in page.sessions
            }
            if not (token := page.next_page_token):
                return found

    def _create(self, session: Any) -> Session:
        made = self._channel.call("CreateSession", session=session)
        return Session(self._channel, made.name, made)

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
        labels: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> Session:
        """A custom session, or the one that exists with this spec.

        The arguments are CustomProblem's in spec.proto. `settings` are SessionSpec's:
        tolerance, max_samples, seed, alpha and data_version.
        """
        custom: dict[str, Any] = {
            "objectives": objectives,
            "outputs": outputs,
            "lambda_max": lambda_max,
        }
        declared = _penalties(penalties, groups) if penalties else None
        custom |= {"penalties": declared, "curvature": curvature, "fit": fit}
        spec = {"custom": custom, "provenance": {"labels": labels}}
        return self._create({"name": name, "spec": spec | settings})

    def tune(
        self,
        name: str,
        x: Any,
        y: Any = None,
        *,
        target: Any = None,
        family: str = "gaussian",
        huber_delta: float | None = None,
        event_column: Any = None,
        strata_column: Any = None,
        ties: str = "breslow",
        positive: Any = None,
        class_weight: str | None = None,
        sample_weight: ArrayLike | None = None,
        weight_column: str | None = None,
        offset: ArrayLike | None = None,
        offset_column: str | None = None,
        feature_names: Sequence[str] | None = None,
        exclude: str | Iterable[str] = (),
        categorical: str | Iterable[str] = (),
        all_levels: bool = False,
        drop_missing: bool = False,
        impute: bool = False,
        penalty: str = "elastic-net",
        penalties: Sequence[str] = (),
        groups: Any = None,
        per_group: bool = False,
        penalty_factors: Any = None,
        factors: Any = None,
        unpenalized: str | Iterable[str] = (),
        lower: Any = None,
        upper: Any = None,
        intercept: bool = True,
        standardize: bool = True,
        measure: str = "deviance",
        alpha: float | None = None,
        folds: Any = 10,
        fold_column: str | None = None,
        cv_group: Any = None,
        repeats: int = 1,
        time_column: Any = None,
        holdout: Any = None,
        tolerance: float | None = None,
        max_samples: int | None = None,
        seed: int = 0,
        skip_map: bool = False,
        labels: Mapping[str, str] | None = None,
        upload: bool = True,
        out: FilePath | None = None,
        report: FilePath | None = None,
        verbose: bool = False,
    ) -> Session:
        """Starts a built-in session on a frame, an array or a sparse matrix.

        The options are those of `bezmap tune`; docs/python.md has the differences.
        """
        if isinstance(penalties, str):
            raise ValueError(
                f"penalties are a list of terms; give penalty={penalties!r}"
            )
        if class_weight not in (None, "balanced"):
            raise ValueError("class_weight takes only 'balanced'; give sample_weight")
        if ties not in ("breslow", "efron"):
            raise ValueError(f"ties is {ties!r} but must be 'breslow' or 'efron'")
        texts = _tuning.listed(categorical)
        columns = (
            []
            if is_sparse(x)
            else columns_of(x, {*texts, cv_group if isinstance(cv_group, str) else ""})
        )
        if feature_names is not None and columns:
            named = zip(columns, feature_names, strict=True)
            columns = [column._replace(name=str(own)) for column, own in named]
        texts += [column.name for column in columns if column.is_category]
        roles = _tuning.Roles(
            columns, len(columns[0].values) if columns else x.shape[0]
        )
        has_classes = family.lower() in ("binomial", "multinomial")
        if (y is None) == (target is None):
            raise ValueError("give the target as y: its values, or its column's name")
        roles.add_target(target if y is None else y, "biu" if has_classes else "")
        roles.add("event_column", event_column, "(event)", "b")
        for role, given, label in (
            ("weight_column", sample_weight, "(weight)"),
            ("weight_column", weight_column, "(weight)"),
            ("offset_column", offset, "(offset)"),
            ("offset_column", offset_column, "(offset)"),
            ("strata_column", strata_column, "(stratum)"),
            ("fold_column", fold_column, "(fold)"),
            ("time_column", time_column, "(time)"),
        ):
            roles.add(role, given, label)
        roles.validate(x, folds, cv_group, holdout)

        builtin: dict[str, Any] = {
            "family": _tuning.enum_name("FAMILY", family),
            "measure": None
            if measure == "deviance"
            else _tuning.enum_name("MEASURE", measure),
            "huber_delta": huber_delta,
            "standardize": standardize,
            "efron": ties == "efron",
            "no_intercept": not intercept,
            "recipe": roles.recipe
            | {
                "drop_missing": drop_missing,
                "impute": impute,
                "repeats": repeats if repeats != 1 else None,
                "positive": None if positive is None else str(positive),
                "balanced": class_weight is not None,
            },
        }
        if is_sparse(x):
            x, described = sparse_features(x, feature_names)
            builtin |= described
        spec = {
            "builtin": builtin,
            "alpha": alpha,
            "tolerance": tolerance,
            "max_samples": max_samples,
            "seed": seed,
            "skip_map": skip_map,
            "provenance": {"labels": labels},
        }
        remote = not isinstance(self._channel, LocalChannel)
        made, data = _tuning.send(
            roles,
            session={"name": name, "spec": spec},
            sparse=pack_sparse(x) if is_sparse(x) else None,
            excluded=_tuning.listed(exclude),
            categorical=texts,
            all_levels=all_levels,
            keep_ids=feature_names is not None,
            penalty=",".join(penalties) or penalty,
            per_group=per_group,
            factors=_tuning.values_of(
                factors if penalty_factors is None else penalty_factors
            ),
            lower=_tuning.values_of(lower),
            upper=_tuning.values_of(upper),
            unpenalized=_tuning.listed(unpenalized),
            no_upload=not upload,
            remote=remote,
            **_tuning.groups_of(groups),
        )
        if data:
            self._channel.upload("UploadData", data)
        session = self._create(made) if remote else Session(self._channel, name, made)
        if out or report or verbose:
            session.wait()
        if out:
            session.save(out)
        if report:
            session.save_report(report)
        if verbose:
            print(session.solver_steps(), file=sys.stderr)
        return session

    def upload_map(self, name: str, content: bytes) -> Session:
        """A finished session from the bytes of a map file."""
        made = self._channel.upload("ImportMap", content, name=name)
        return Session(self._channel, name, made)


class _LocalClient(Client):
    def __init__(self) -> None:
        self._channel = LocalChannel()


_local_client = functools.cache(_LocalClient)


def local(threads: int | None = None) -> Client:
    """The service in this process. It solves on all cores unless, before its first
    use, it is given fewer `threads`."""
    if threads is not None:
        invoke("SetThreads", str(threads).encode())
    return _local_client()


def fresh_name() -> str:
    return f"python-{secrets.token_hex(8)}"


def _discard(session: Session) -> None:
    with contextlib.suppress(Error):
        session.delete()


class _PrivateSession(Session):
    """Ends with the object, and is pickled as its map."""

    def __init__(self, session: Session) -> None:
        super().__init__(session._channel, session.name, session._found)
        finalizer: Any = weakref.finalize(self, _discard, session)
        finalizer.atexit = False

    def __reduce__(self) -> tuple[Any, ...]:
        return load_bytes, (self.to_bytes(),)


def load_bytes(content: bytes) -> Session:
    return _PrivateSession(local().upload_map(fresh_name(), content))


def load(path: FilePath) -> Session:
    """A callable model, from a map file or from PyTorch-BSF's control points."""
    return load_bytes(
        invoke("LoadMap", os.fsencode(Path(path).resolve(strict=True)))[0]
    )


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
