"""Damage to a store is repaired or named, and never becomes an answer."""

import contextlib
import re
import shutil
import sqlite3
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from harness import (
    Fleet,
    attempt,
    columns,
    planted,
    refusal,
    run,
    run_csv,
    run_json,
    wait_for,
    write_training,
)
from postgres import Postgres
from test_formats import VERSIONS, assert_answers

import bezmap

OF_A = "uid = (SELECT uid FROM sessions WHERE name = 'a')"
AT = ("--lambda", 0.05, "--alpha", 0.4)


class Site(Fleet):
    """A fleet whose store can be changed behind the server's back."""

    def __init__(self, folder: Path, postgres: Postgres | None) -> None:
        super().__init__(folder, postgres and postgres.uri + "postgres")
        self.postgres = postgres

    def sql(self, script: str) -> None:
        if self.postgres:
            psql = [self.postgres.tools / "psql", "-qv", "ON_ERROR_STOP=1", self.store]
            script = f"SET search_path = bezmap; {script}"
            subprocess.run(psql, input=script, text=True, check=True)
            return
        with contextlib.closing(sqlite3.connect(self.store)) as store:
            store.create_function("get_byte", 2, lambda data, at: data[at])
            store.create_function(
                "set_byte",
                3,
                lambda data, at, to: data[:at] + bytes([to]) + data[at + 1 :],
            )
            # Names are blobs, which SQLite never finds equal to text.
            store.executescript(re.sub(r"'[^']*'", r"CAST(\g<0> AS BLOB)", script))

    def flip(self, table: str, column: str, where: str = OF_A) -> None:
        """Restarts the server with one bit changed in the middle of a column."""
        self.stop()
        at = f"length({column}) / 2"
        byte = f"get_byte({column}, {at})"
        flipped = f"set_byte({column}, {at}, {byte} + 1 - 2 * ({byte} % 2))"
        self.sql(f"UPDATE {table} SET {column} = {flipped} WHERE {where}")
        self.serve()

    def stop(self) -> None:
        self.server.terminate()
        self.server.wait()

    def tuning(self, name: str) -> tuple[Any, ...]:
        data = planted(70, 6, seed=ord(name))
        return (*write_training(self.folder / f"{name}.csv", data), *self.session(name))

    def tune(self, *names: str) -> None:
        worker = self.worker()
        for name in names:
            run(*self.tuning(name))
        worker.terminate()
        worker.wait()

    def start_unsolved(self, *names: str) -> None:
        for name in names:
            tune = self.spawn(*self.tuning(name))
            wait_for(lambda log=tune.log: "waiting for workers" in log.read_text())
            tune.kill()

    def query(self, name: str) -> str:
        return run("query", *self.session(name), *AT)

    def status(self, name: str) -> Any:
        return run_json("status", *self.session(name))

    def listing(self) -> str:
        return run("status", "--server", self.address)

    def backup(self) -> tuple[Any, ...]:
        return ("backup", "--store", self.store, "--out", self.folder / "backup.db")


@pytest.fixture(params=["sqlite", "postgres"])
def idle_site(request: Any, tmp_path: Path) -> Iterator[Site]:
    with Postgres() if request.param == "postgres" else contextlib.nullcontext() as pg:
        site = Site(tmp_path, pg)
        yield site
        site.close()


@pytest.fixture
def site(idle_site: Site) -> Site:
    idle_site.serve()
    return idle_site


def test_a_damaged_map_is_refitted(site: Site, tmp_path: Path) -> None:
    site.tune("a")
    answer, before = site.query("a"), site.status("a")
    site.flip("maps", "record")
    assert "map of session 'a' is damaged" in attempt(*site.backup()).stderr

    run("export", *site.session("a"), "--out", tmp_path / "a.bezmap")
    assert run("query", tmp_path / "a.bezmap", *AT) == site.query("a") == answer
    assert "session a: the stored map is damaged" in site.server.log.read_text()
    for key in ("converged", "error", "selected"):
        assert site.status("a")[key] == before[key]

    site.stop()
    site.serve()
    assert site.query("a") == answer
    assert "damaged" not in site.server.log.read_text()

    site.stop()
    site.store = tmp_path / "restored.db"
    run("restore", tmp_path / "backup.db", "--store", site.store)
    site.serve()
    assert site.query("a") == answer


def test_a_damaged_map_without_samples_is_named(site: Site) -> None:
    site.tune("b")
    client = bezmap.Client(site.address)
    client.upload_map("a", client.session("b").to_bytes())
    site.flip("maps", "record")
    for command in (("query", *site.session("a"), *AT), site.backup()):
        assert "map of session 'a' is damaged" in refusal(*command)


@pytest.mark.parametrize("role", ["node", "audit", "selection"])
def test_a_damaged_sample_is_named_and_solved_again(site: Site, role: str) -> None:
    site.tune("a")
    samples = ("status", *site.session("a"), "--samples")
    before = run_csv(*samples)
    victim = [row["id"] for row in before if row["role"] == role][-1]
    site.flip("samples", "record", f"id = '{victim}'")
    site.flip("maps", "record")

    named = f"sample '{victim}' of session 'a' is damaged"
    for command in (("query", *site.session("a"), *AT), samples, site.backup()):
        done = attempt(*command)
        assert done.returncode > 0 and named in done.stderr
    assert not list(site.folder.glob("backup.db*"))
    assert named in site.listing()
    assert site.server.log.read_text().count(named) == 1

    run("delete", *site.session("a"), "--sample", victim)
    run("worker", *site.session("a"), "--until-finished")
    after, status = run_csv(*samples), site.status("a")
    assert status["converged"] and not status["notice"]
    assert status["samples"] == sum(row["role"] != "selection" for row in after)

    def nodes(rows: list[dict[str, str]]) -> set[tuple[str, ...]]:
        names = [name for name in rows[0] if name.startswith("w.")]
        return {tuple(map(row.get, names)) for row in rows if row["role"] == "node"}

    assert nodes(before) <= nodes(after)
    run(*site.backup())


@pytest.mark.parametrize("table", ["specs", "states", "ledgers"])
def test_a_damaged_session_takes_no_other_down(site: Site, table: str) -> None:
    site.start_unsolved("a", "b")
    site.flip(table, "record")
    site.tune("b")

    named = f"{table[:-1]} of session 'a' is damaged"
    assert named in refusal("query", *site.session("a"), *AT)
    assert named in refusal(*site.backup())
    assert re.search(f"^a: .*{named}.*\nb: converged", site.listing())
    assert named in site.server.log.read_text()
    assert site.http("/metrics")[0] == 200

    run("delete", *site.session("a"))
    site.tune("a")
    assert "damaged" not in site.listing()
    run(*site.backup())


def test_a_record_under_another_key_is_damaged(site: Site) -> None:
    site.tune("a", "b")
    answer = site.query("a")
    run("alias", "live", *site.session("a"))
    site.stop()
    other = "FROM maps AS other WHERE other.uid <> maps.uid"
    site.sql(f"UPDATE maps SET (record, checksum) = (SELECT record, checksum {other})")
    site.sql("UPDATE aliases SET session = 'b'")
    site.sql("UPDATE sessions SET name = 'c' WHERE name = 'b'")
    site.serve()
    assert site.query("a") == answer
    assert "alias 'live' is damaged" in refusal("query", *site.session("live"), *AT)
    assert "name of session 'c' is damaged" in refusal("status", *site.session("c"))
    run("alias", "live", *site.session("a"))
    assert site.query("live") == answer


@pytest.mark.parametrize("lost", [False, True], ids=["flipped", "lost"])
def test_damaged_data_is_named_and_uploaded_again(site: Site, lost: bool) -> None:
    site.start_unsolved("a")
    site.flip("data", "content", "position = 0")
    assert "training data" in refusal(*site.backup())
    if lost:
        site.sql("DELETE FROM data")
    workers = [site.worker(), site.worker("--session", "a")]
    wait_for(lambda: "upload it again" in (site.status("a")["notice"] or ""))
    for process in (site.server, *workers):
        wait_for(lambda log=process.log: "training data" in log.read_text())

    run(*site.tuning("a"))
    assert site.status("a")["converged"] and not site.status("a")["notice"]
    assert [worker.poll() for worker in workers] == [None, None]
    run(*site.backup())


def test_restore_refuses_a_backup_with_a_flipped_bit(
    site: Site, tmp_path: Path
) -> None:
    site.tune("a")
    run(*site.backup())
    backup = tmp_path / "backup.db"
    with contextlib.closing(sqlite3.connect(backup)) as store:
        name, record = store.execute("SELECT id, record FROM samples").fetchone()
    content = backup.read_bytes()
    backup.write_bytes(content.replace(record, record[:-1] + bytes([record[-1] ^ 4])))
    restored = tmp_path / "restored.db"
    assert f"sample '{name.decode()}'" in refusal(
        "restore", backup, "--store", restored
    )
    backup.write_bytes(content)
    run("restore", backup, "--store", restored)


def load_into_postgres(site: Site, path: Path, version: str) -> None:
    """The tables of an SQLite store, as that version made them in PostgreSQL."""
    script = ["CREATE SCHEMA bezmap", "CREATE TABLE bezmap_format (version BIGINT)"]
    script.append(f"INSERT INTO bezmap_format VALUES ({version})")
    with contextlib.closing(sqlite3.connect(path)) as store:
        schema = "SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL"
        for kind, name, sql in store.execute(schema).fetchall():
            script.append(sql.replace("BLOB", "BYTEA").replace("INTEGER", "BIGINT"))
            for row in (
                store.execute(f"SELECT * FROM {name}") if kind == "table" else ()
            ):
                cells = [c if isinstance(c, int) else f"'\\x{c.hex()}'" for c in row]
                script.append(
                    f"INSERT INTO {name} VALUES ({','.join(map(str, cells))})"
                )
    site.sql(";".join(script))


@pytest.mark.parametrize(
    ("folder", "restored"),
    [(folder, False) for folder in VERSIONS] + [(old, True) for old in VERSIONS[1:]],
    ids=lambda value: getattr(value, "name", "backup" if value else "store"),
)
def test_old_stores_and_backups_gain_checks(
    idle_site: Site, folder: Path, restored: bool
) -> None:
    site = idle_site
    old = Path(shutil.copyfile(folder / "store.db", site.folder / "old.db"))
    if restored:
        run("restore", old, "--store", site.store)
    elif site.postgres:
        load_into_postgres(site, old, folder.name)
    else:
        site.store = old
    site.serve()
    run(*site.backup())
    site.flip(
        "specs", "record", "uid = (SELECT uid FROM sessions WHERE name = 'waiting')"
    )
    assert "is damaged" in refusal("status", *site.session("waiting"))

    def answers(name: str) -> list[dict[str, str]]:
        return run_csv(
            "query", *site.session(name), "--weights", folder / "weights.csv"
        )

    for name in ("finished", "pairs"):
        assert_answers(answers(name), folder / f"{name}-answers.csv")
    before = columns(answers("pairs"), "value.")
    site.flip("maps", "record", "1 = 1")
    assert columns(answers("pairs"), "value.") == pytest.approx(before)
    assert "map is damaged" in site.server.log.read_text()
