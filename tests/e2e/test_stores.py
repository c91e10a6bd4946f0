"""SQLite and PostgreSQL as they are really run."""

import contextlib
import fcntl
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from harness import (
    BINARY,
    PAIRS,
    TUNE_DIABETES,
    Fleet,
    lacking,
    map_content,
    planted,
    refusal,
    run,
    run_json,
    wait_for,
    write_training,
)
from postgres import Postgres


@contextlib.contextmanager
def serving(folder, store, *flags, **options):
    folder.mkdir()
    fleet = Fleet(folder, store)
    try:
        fleet.serve(*flags, **options)
        yield fleet
    finally:
        fleet.close()


def writes(fleet, name):
    return (
        fleet.http("/v1/CreateSession", {"session": {"name": name, "spec": PAIRS}})[0]
        == 200
    )


def test_writes_find_the_primary_and_loaded_maps_need_none(tmp_path):
    with (
        Postgres() as primary,
        Postgres(primary) as standby,
        serving(
            tmp_path / "a", primary.beside(standby), "--workers", 2, "--idle-seconds", 2
        ) as fleet,
    ):
        run(*TUNE_DIABETES, *fleet.session("s"))
        query = ("query", *fleet.session("s"), "--lambda", 1, "--alpha", 0.5)
        before = run(*query)
        primary.crash()
        assert wait_for(lambda: "bezmap_store_up 0" in fleet.http("/metrics")[1])
        assert not writes(fleet, "a")
        run("health", "--server", fleet.address)
        assert run(*query) == before
        assert "unavailable" in run_json("status", *fleet.session("s"))["notice"]
        primary.start()
        wait_for(lambda: writes(fleet, "a"))
        # As in a switchover, it stays up but takes no more writes.
        standby.run("pg_ctl", "promote")
        primary.sql(
            "ALTER SYSTEM SET default_transaction_read_only = on",
            "SELECT pg_reload_conf()",
        )
        primary.wait_for_standby("")
        wait_for(
            lambda: (
                writes(fleet, "b")
                and "2" not in standby.sql("SELECT count(*) FROM bezmap.sessions")
            )
        )


def test_a_session_goes_on_from_a_standby_that_lags(tmp_path, diabetes_map):
    with (
        Postgres() as primary,
        Postgres(primary) as standby,
        serving(tmp_path / "a", primary.beside(standby)) as fleet,
    ):
        tune = fleet.spawn(*TUNE_DIABETES, *fleet.session("s"))
        wait_for(lambda: "waiting for workers" in tune.log.read_text())
        primary.wait_for_standby("")
        standby.run("pg_ctl", "promote")
        fleet.worker()
        assert tune.wait(60) == 0
        primary.crash()
        wait_for(lambda: fleet.server.log.read_text().count("finished with") == 2)
        run("export", *fleet.session("s"), "--out", tmp_path / "map.bezmap")
        assert map_content(tmp_path / "map.bezmap") == map_content(diabetes_map)


def test_another_replica_takes_over_a_frozen_ones_fit(tmp_path, pb, connect):
    with Postgres() as database:
        store = database.uri + "postgres"
        with serving(tmp_path / "a", store) as first:
            stub = connect(first.address)
            problem = {
                "objectives": list("abcd"),
                "outputs": ["x"],
                "fit": {"degree": 16},
            }
            stub.CreateSession(
                pb.CreateSessionRequest(
                    session={"name": "s", "spec": {"custom": problem}}
                )
            )
            weights = np.random.default_rng(0).dirichlet([1] * 4, 8000)
            samples = [{"weight": w, "solution": w[:1]} for w in weights]
            stub.SubmitSamples(pb.SubmitSamplesRequest(session="s", samples=samples))
            claimed = (
                "SELECT count(*) FROM bezmap.ledgers, bezmap.rosters "
                "WHERE position(server IN ledgers.record) > 0"
            )
            wait_for(lambda: "1" in database.sql(claimed))
            first.server.send_signal(signal.SIGSTOP)
            assert "1" in database.sql(claimed)
            with serving(tmp_path / "b", store) as second:
                wait_for(
                    lambda: run_json("status", *second.session("s"))["map_version"]
                )


def test_a_pooler_in_transaction_mode_works(tmp_path, diabetes_map):
    program = shutil.which("pgbouncer", path="/usr/sbin:/usr/bin") or lacking(
        "pgbouncer"
    )
    with Postgres() as database:
        settings = Path(database.folder, "pooler.ini")
        settings.write_text(
            f"[databases]\npostgres = host={database.folder} user=test\n[pgbouncer]\n"
            f"unix_socket_dir = {database.folder}\nlisten_port = 6432\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 3\n"
        )
        pooler = subprocess.Popen([*database.prefix, program, "-q", settings])
        try:
            wait_for(Path(database.folder, ".s.PGSQL.6432").exists)
            store = database.uri[:-1] + ":6432/postgres"
            with serving(tmp_path / "a", store, "--workers", 2) as fleet:
                run(*TUNE_DIABETES, *fleet.session("s"), "--out", tmp_path / "m.bezmap")
                run("backup", "--store", store, "--out", tmp_path / "copy.db")
        finally:
            pooler.kill()
            pooler.wait()
    assert map_content(tmp_path / "m.bezmap") == map_content(diabetes_map)


def test_a_backup_is_restored_from_a_read_only_folder(fleet):
    assert writes(fleet, "s")
    # Another user must reach it, since root may write anywhere.
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder, shelf = Path(name), Path(name, "shelf %3F?")
        shelf.mkdir()
        run("backup", "--store", fleet.store, "--out", shelf / "b.db")
        for path, mode in ((folder, 0o777), (shelf / "b.db", 0o444), (shelf, 0o555)):
            path.chmod(mode)
        user = ["setpriv", "--reuid=nobody"] if os.geteuid() == 0 else []
        restore = ["restore", shelf / "b.db", "--store", folder / "new.db"]
        subprocess.run(
            [*user, shutil.copy(BINARY, folder), *restore], check=True, cwd=name
        )
        with serving(folder / "run", folder / "new.db") as restored:
            run("status", *restored.session("s"))


def test_a_deletion_frees_its_room_on_a_full_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = f'mount -t tmpfs -o size=120m none {disk} && exec "$@"'
    wrapper = ("unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh")
    if subprocess.run([*wrapper, "true"]).returncode != 0:
        pytest.skip("this system allows no private mounts")
    tune = write_training(tmp_path / "d.csv", planted(200_000, 15, seed=1).round(1))
    with serving(
        tmp_path / "a", disk / "s.db", "--workers", 2, wrapper=wrapper
    ) as fleet:
        run(*tune, *fleet.session("large"))
        run(*TUNE_DIABETES, *fleet.session("kept"))
        inside = Path(f"/proc/{fleet.server.pid}/root{disk}")
        with pytest.raises(OSError, match="No space"):
            (inside / "filler").write_bytes(bytes(120 << 20))
        assert not all(writes(fleet, f"s{i}") for i in range(2000))
        before = (inside / "s.db").stat().st_size
        run("delete", *fleet.session("large"))
        assert (inside / "s.db").stat().st_size < before - 25e6
        assert writes(fleet, "after")
        run("select", *fleet.session("kept"), "--rule=min")


def test_a_store_is_held_by_a_lock_that_nfs_allows(fleet, tmp_path):
    inode = fleet.store.stat().st_ino
    locks = [
        line.split()
        for line in Path("/proc/locks").read_text().splitlines()
        if f":{inode} " in line
    ]
    assert ["OFDLCK", "ADVISORY", "WRITE"] in [lock[1:4] for lock in locks]
    assert "FLOCK" not in [lock[1] for lock in locks]
    with (tmp_path / "old.db").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert "another process" in refusal(
            "serve", "--store", file.name, "--listen=127.0.0.1:0"
        )
