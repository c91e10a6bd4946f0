"""Kills, freezes, floods and fails over at random. `./dev soak` is the long form."""

import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
from harness import (
    PAIRS,
    Fleet,
    attempt,
    map_content,
    open_connections,
    planted,
    run,
    run_csv,
    run_json,
    wait_for,
    write_training,
)
from postgres import Postgres

WORKERS, KILLS = (32, 200) if os.environ.get("BEZMAP_LONG") else (6, 20)
FEW_FILES = ("prlimit", "--nofile=1024")


def write_pairs(stubs, pb, prefix, done):
    """Sends each sample until it is acknowledged, and returns their ids."""
    acknowledged = []
    for turn in range(1_000_000):
        if done.wait(0.005):
            break
        name, w = f"{prefix}{len(acknowledged)}", len(acknowledged) % 10 / 10
        sample = {"id": name, "weight": [w, 1 - w], "solution": [w]}
        request = pb.SubmitSamplesRequest(session="pairs", samples=[sample])
        try:
            stubs[turn % 2].SubmitSamples(request, timeout=40)
            acknowledged.append(name)
        except grpc.RpcError as error:
            assert error.code() == grpc.StatusCode.UNAVAILABLE, error
    return acknowledged


class Cluster:
    """Two replicas, and workers that are split between them."""

    def __init__(self, folder, store):
        self.replicas = [Fleet(folder / name, store) for name in "ab"]
        self.workers = {}

    def start(self):
        for replica in self.replicas:
            replica.folder.mkdir()
            replica.serve(wrapper=FEW_FILES)
        for slot in range(WORKERS):
            self.start_worker(slot)

    def start_worker(self, slot):
        self.workers[slot] = self.replicas[slot % 2].worker("--threads", 1)

    def freeze_one(self, chance):
        server = chance.choice(self.replicas).server
        server.send_signal(signal.SIGSTOP)
        time.sleep(3)
        server.send_signal(signal.SIGCONT)

    def flood_one(self, chance):
        replica = chance.choice(self.replicas)
        for address in (replica.page, replica.address):
            for connection in open_connections(address, 1100):
                connection.close()

    def kill_one(self, chance):
        if chance.random() < 0.25:
            replica = chance.choice(self.replicas)
            replica.server.kill()
            replica.server.wait()
            replica.serve(wrapper=FEW_FILES)
        else:
            slot = chance.randrange(WORKERS)
            assert self.workers[slot].poll() is None, self.workers[slot].log.read_text()
            self.workers[slot].kill()
            self.start_worker(slot)


def test_chaos_loses_nothing_and_changes_no_map(tmp_path, pb, connect):
    tune = write_training(tmp_path / "data.csv", planted(60, 150, seed=4))
    tune += ("--tolerance", 0.02)
    run(*tune, "--out", tmp_path / "undisturbed")
    chance, done, runs = random.Random(1), threading.Event(), []
    with (
        Postgres() as database,
        Postgres(database) as standby,
        ThreadPoolExecutor(2) as pool,
    ):
        cluster = Cluster(tmp_path, database.beside(standby))
        first = cluster.replicas[0]

        def start_run():
            wait_for(
                lambda: attempt("status", "--server", first.address).returncode == 0
            )
            name = f"s{len(runs)}"
            runs.append(
                first.spawn(*tune, *first.session(name), "--out", tmp_path / name)
            )
            wait_for(lambda: f"{name}:" in run("status", "--server", first.address))

        try:
            cluster.start()
            stubs = [connect(replica.address) for replica in cluster.replicas]
            stubs[0].CreateSession(
                pb.CreateSessionRequest(session={"name": "pairs", "spec": PAIRS})
            )
            writers = [pool.submit(write_pairs, stubs, pb, p, done) for p in "ab"]
            for kill in range(KILLS):
                # Every blow falls while some session is at work.
                if not runs or runs[-1].poll() is not None:
                    start_run()
                time.sleep(chance.random() * 0.2)
                cluster.kill_one(chance)
                if kill % 20 == 3:
                    cluster.freeze_one(chance)
                if kill % 10 == 5:
                    cluster.flood_one(chance)
                if kill == KILLS // 3:
                    database.crash()
                    database.start()
                if kill == 2 * KILLS // 3:
                    database.crash()
                    standby.run("pg_ctl", "promote")
            done.set()
            acknowledged = {name for writer in writers for name in writer.result()}
            stored = [
                row["id"]
                for row in run_csv("status", *first.session("pairs"), "--samples")
            ]
            assert len(stored) == len(set(stored))
            assert len(stored) == run_json("status", *first.session("pairs"))["samples"]
            assert len(acknowledged) > KILLS
            # Each writer's last sample may have been stored, but not acknowledged.
            assert acknowledged <= set(stored)
            assert len(stored) <= len(acknowledged) + 2
            for i, process in enumerate(runs):
                assert process.wait(300) == 0, process.log.read_text()
                saved = map_content(tmp_path / f"s{i}")
                assert saved == map_content(tmp_path / "undisturbed")
            print(
                f"{KILLS} kills: {len(runs)} equal maps, {len(acknowledged)} pairs kept"
            )
        finally:
            done.set()
            for replica in cluster.replicas:
                replica.close()
