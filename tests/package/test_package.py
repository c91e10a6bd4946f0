"""The .deb files and the CMake package, used from outside the checkout."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import harness
import pytest
from harness import ROOT, Fleet, run_csv, run_json


def shell(*command, **options):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    packages = list((ROOT / "build/packages").glob("*.deb"))
    assert len(packages) == 2
    for package in packages:
        shell("dpkg-deb", "--extract", package, root)
    return root / "usr"


@pytest.fixture
def fleet(prefix, tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "BINARY", prefix / "bin/bezmap")
    monkeypatch.chdir(tmp_path)
    fleet = Fleet(tmp_path)
    fleet.serve()
    yield fleet
    fleet.close()


def test_it_tunes_alone_and_with_two_workers(prefix, fleet):
    data = prefix / "share/doc/bezmap/examples/diabetes.csv"
    tune = ("tune", data, "--target", "progression")
    alone = run_json(*tune)
    fleet.worker()
    fleet.worker()
    together = run_json(*tune, *fleet.session("d"))
    assert alone["converged"]
    assert together["selected"] == alone["selected"]


def test_it_runs_beside_debians_older_libstdcxx(prefix):
    files = map(Path, shell("dpkg-query", "--listfiles", "libstdc++6").splitlines())
    folder = next(file.parent for file in files if file.name == "libstdc++.so.6")
    data = prefix / "share/doc/bezmap/examples/diabetes.csv"
    tune = (prefix / "bin/bezmap", "tune", data, "--target", "progression", "--json")
    printed = shell(*tune, env={"LD_LIBRARY_PATH": str(folder)})
    assert json.loads(printed)["converged"]


# Each prints what its shell would offer for the words in $TYPED.
COMPLETERS = {
    "bash": """source $SHARE/bash-completion/completions/bezmap
        read -ra COMP_WORDS <<<"$TYPED"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _bezmap bezmap; printf '%s\\n' "${COMPREPLY[@]}" """,
    "fish": """source $SHARE/fish/vendor_completions.d/bezmap.fish
        complete --do-complete "$TYPED" """,
    "zsh": """words=(${=TYPED}); CURRENT=$#words; compadd() { print -l -- ${(P)2} }
        () { source $SHARE/zsh/vendor-completions/_bezmap }""",
}


@pytest.mark.parametrize("name", COMPLETERS)
def test_shells_complete_commands_flags_and_choices(prefix, name, tmp_path):
    environment = {
        "PATH": f"{prefix}/bin:{os.environ['PATH']}",
        "SHARE": f"{prefix}/share",
        "HOME": str(tmp_path),
    }
    for typed, expected in {
        "bezmap se": ["select", "serve"],
        "bezmap tune a.csv --fo": ["--fold-column", "--folds"],
        "bezmap tune a.csv --family g": ["gamma", "gaussian"],
    }.items():
        options = {"env": environment | {"TYPED": typed}, "cwd": tmp_path}
        offered = shell(name, "-c", COMPLETERS[name], **options)
        assert sorted(offered.split()) == expected


def commit_checkout(folder):
    """A repository of the files as they are now, whether committed or not."""
    listing = ("ls-files", "--cached", "--others", "--exclude-standard", "-z")
    for name in shell("git", "-C", ROOT, *listing).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@invalid")
    for step in (["init"], ["add", "."], ["commit", "--message=Copy"]):
        shell(*git, *step)
    return folder.as_uri()


@pytest.mark.parametrize("way", ["find_package", "FetchContent"])
def test_another_project_uses_the_libraries(prefix, fleet, way, tmp_path):
    setting = (
        f"-DCMAKE_PREFIX_PATH={prefix}"
        if way == "find_package"
        else f"-DBEZMAP_URL={commit_checkout(tmp_path / 'source')}"
    )
    project = prefix / "share/doc/bezmap/examples/library"
    shell("cmake", "-S", project, "-B", "out", "-G", "Ninja", setting)
    shell("cmake", "--build", "out", "--parallel", len(os.sched_getaffinity(0)))
    assert shell("out/fit_curve").split() == ["0.3", "0.09"]
    assert shell("out/tune_matrix").split() == ["2.00", "-1.00"]
    shell("out/location_worker", fleet.address, timeout=60)
    (row,) = run_csv("query", *fleet.session("location"), "--weight", "0.2,0.3,0.5")
    assert json.loads(row["value.x2"]) == pytest.approx(0.3)
