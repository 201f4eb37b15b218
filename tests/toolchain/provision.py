"""Installs the tools that the tests need, and links each under `.tools/`. The product itself needs none of them.

Each part is built once, into a cache outside the checkout, under a name that changes with its recipe.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).parent.resolve()
ROOT = HERE.parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "replaceguard"
VERSION_SYMBOL = "github.com/pulumi/pulumi/sdk/v3/go/common/version.Version"
OLDEST_ENGINE = (3, 231)
CONDA_PACKAGES = [
    "actionlint",
    "conftest",
    "etcd",
    "kubernetes-server",
    "opentofu",
    "pulumi-core=3.125.0",
    "pulumi-sdk-python=3.125.0",
    "terraform-provider-aws=6.46",
]


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    if not shutil.which(command[0]):
        sys.exit(f"{command[0]} is needed and is not on the PATH. See the README.")
    process, start = subprocess.Popen(command, cwd=cwd), time.monotonic()
    while True:
        try:
            if process.wait(30):
                sys.exit(f"{command[0]} failed.")
            return
        except subprocess.TimeoutExpired:
            print(f"  still working, {time.monotonic() - start:.0f} s", flush=True)


def link(path: Path, target: Path) -> None:
    if path.is_symlink() and path.readlink() == target:
        return
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)


def provide(name: str, recipe: str, build: Callable[[Path], None]) -> None:
    folder = CACHE / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    if not (folder / ".complete").exists():
        print(f"Installing {name} into {folder} (once)", flush=True)
        shutil.rmtree(folder, ignore_errors=True)
        CACHE.mkdir(parents=True, exist_ok=True)
        build(folder)
        (folder / ".complete").touch()
    link(ROOT / ".tools" / name, folder)


def go_program(name: str, package: str, output: str, version: str = "", optimised: bool = False) -> None:
    # Without optimisation these build a third faster. Only the engine's speed matters.
    flags = [f"-ldflags=-s -w -X {VERSION_SYMBOL}={version}", *([] if optimised else ["-gcflags=all=-N -l"])]
    sources = "".join(file.read_text() for file in sorted((HERE / name).iterdir()))
    provide(name, sources, lambda folder: run("go", "build", *flags, "-o", folder / output, package, cwd=HERE / name))


def engine(name: str, optimised: bool = False) -> None:
    version = re.findall(r"pulumi/pkg/v3 (v\S+)", (HERE / name / "go.mod").read_text())[0]
    go_program(name, "github.com/pulumi/pulumi/pkg/v3/cmd/pulumi", "pulumi", version, optimised)


def any_engine() -> None:
    """The user's own Pulumi, if it is new enough."""
    own = shutil.which("pulumi")
    environment = {**os.environ, "PULUMI_SKIP_UPDATE_CHECK": "true"}
    printed = subprocess.run([own, "version"], capture_output=True, text=True, env=environment).stdout if own else ""
    if own and tuple(map(int, re.findall(r"\d+", printed)[:2])) >= OLDEST_ENGINE:
        print(f"Using your Pulumi {printed.strip()}")
        link(ROOT / ".tools/any-pulumi", Path(own).parent)
    else:
        print("No recent Pulumi is on the PATH, so one is built with Go. The first time, that takes about 5 minutes.")
        engine("pulumi", optimised=True)
        link(ROOT / ".tools/any-pulumi", ROOT / ".tools/pulumi")


def virtual_environment(name: str, requirements: list[str]) -> None:
    def build(folder: Path) -> None:
        run(sys.executable, "-m", "venv", folder)
        run(
            folder / "bin/pip",
            "install",
            "--quiet",
            "--disable-pip-version-check",
            *(["--no-compile"] if name == "sdks" else []),
            *requirements,
        )

    provide(name, f"{sys.version} {requirements}", build)


def listed(file: str) -> list[str]:
    return [line for line in (HERE / file).read_text().splitlines() if not line.startswith("#")]


def node_packages() -> None:
    def build(folder: Path) -> None:
        shutil.copytree(HERE / "node", folder)
        run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error", cwd=folder)

    provide("node", (HERE / "node/package-lock.json").read_text(), build)
    link(ROOT / "node_modules", (ROOT / ".tools/node/node_modules").resolve())


def conda_programs() -> None:
    create = ("micromamba", "create", "--yes", "--quiet", "--channel=conda-forge", "--prefix")
    provide("conda", str(CONDA_PACKAGES), lambda folder: run(*create, folder, *CONDA_PACKAGES))


def rust_program(name: str, version: str) -> None:
    install = ("cargo", "install", "--quiet", "--debug", "--locked", f"{name}@{version}", "--root")
    provide(name, version, lambda folder: run(*install, folder))


PARTS: dict[str, Callable[[], None]] = {
    "any-pulumi": any_engine,
    "program": lambda: virtual_environment(
        "program", [line for line in listed("requirements.txt") if "pulumi" in line]
    ),
    "python": lambda: virtual_environment("python", listed("requirements.txt")),
    "sdks": lambda: virtual_environment("sdks", listed("sdk-requirements.txt")),
    "node": node_packages,
    "conda": conda_programs,
    "cbindgen": lambda: rust_program("cbindgen", "0.29.4"),
    "cargo-fuzz": lambda: rust_program("cargo-fuzz", "0.13.2"),
    "pulumi": lambda: engine("pulumi", optimised=True),
    "pulumi-previous": lambda: engine("pulumi-previous"),
    "kubernetes-provider": lambda: go_program("kubernetes-provider", ".", "pulumi-resource-kubernetes"),
    "terraform-bridge": lambda: go_program(
        "terraform-bridge", "github.com/pulumi/pulumi-terraform-bridge/v3/dynamic", "pulumi-resource-terraform-provider"
    ),
}

if __name__ == "__main__":
    for part in sys.argv[1:] or [name for name in PARTS if name not in ("any-pulumi", "cargo-fuzz")]:
        PARTS[part]()
