"""Each way of installing gives a package that blocks a real replacement, away from the checkout."""

import json
import shutil
import sys

import pytest
from harness.scenario import Player
from harness.stack import Stack
from harness.tools import ROOT, run, tool

pytestmark = [pytest.mark.real, pytest.mark.xdist_group("install")]
BLOCKED = {
    "resources": {"db": {"type": "aws:rds/instance:Instance", "props": {"zone": "a"}, "guard": True}},
    "steps": [{}, {"set": {"db.props.zone": "b"}, "expect": "block", "finding": "db: edit"}],
}
PLAN = ROOT / "tests/plans/tainted/plan.json"
BUILD_TIME_LIMIT = 1500


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, so that uncommitted changes are tested too."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run(
        ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], cwd=ROOT, check=True
    ).stdout.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Test"]):
        run(["git", *command], cwd=folder, check=True)
    return folder


@pytest.fixture(autouse=True)
def quick_builds(monkeypatch):
    """What is tested here is the packaging, so the compiler need not optimise."""
    monkeypatch.setenv("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0")
    monkeypatch.setenv("CARGO_PROFILE_RELEASE_LTO", "off")
    monkeypatch.setenv("CARGO_TARGET_DIR", str(ROOT / "target/installs"))


def build(*command, cwd):
    return run(command, cwd=cwd, check=True, timeout=BUILD_TIME_LIMIT)


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_pip(source, repository, tmp_path):
    stack, site = Stack(tmp_path, "python"), tmp_path / "site"
    package = f"git+{repository.as_uri()}"
    if source == "wheel":
        build(sys.executable, "-m", "maturin", "build", "--release", "--out", tmp_path / "wheels", cwd=repository)
        [package] = (tmp_path / "wheels").glob("*-abi3-*.whl")
    build(tool("program/bin/python"), "-m", "pip", "install", "--target", site, package, cwd=tmp_path)
    stack.environment["PYTHONPATH"] = str(site)

    Player(stack, BLOCKED).play()
    assert stack.run(site / "bin/replaceguard", "check", PLAN).code == 1
    assert (site / "replaceguard/py.typed").exists()


@pytest.mark.parametrize("source", ["git", "tarball"])
def test_npm(source, repository, tmp_path):
    stack, elsewhere = Stack(tmp_path, "node"), tmp_path / "elsewhere"
    elsewhere.mkdir()
    (elsewhere / "package.json").write_text("{}")
    package = f"git+{repository.as_uri()}"
    if source == "tarball":
        package = (
            tmp_path
            / json.loads(build("npm", "pack", "--json", "--pack-destination", tmp_path, cwd=repository).stdout)[0][
                "filename"
            ]
        )
    build("npm", "install", "--no-audit", "--no-fund", package, cwd=elsewhere)
    (stack.project / "node_modules/replaceguard").unlink()
    (stack.project / "node_modules/replaceguard").symlink_to(elsewhere / "node_modules/replaceguard")

    Player(stack, BLOCKED).play()
    assert stack.run(elsewhere / "node_modules/.bin/replaceguard", "check", PLAN).code == 1


def test_cargo(repository, tmp_path):
    build(
        "cargo",
        "install",
        "--locked",
        "--debug",
        "--git",
        repository.as_uri(),
        "--root",
        tmp_path,
        "replaceguard",
        cwd=tmp_path,
    )
    assert run([tmp_path / "bin/replaceguard", "check", PLAN]).returncode == 1


def test_the_demo_runs_from_a_fresh_clone(repository, tmp_path):
    build("git", "clone", "-q", repository, "clone", cwd=tmp_path)
    printed = build("make", "demo", cwd=tmp_path / "clone").stdout
    assert printed.index("THE CLUSTER IS GONE") < printed.index("replaceguard blocked") < printed.index("untouched")
