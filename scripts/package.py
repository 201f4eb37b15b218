"""Builds the release files into `dist/`.

`platform NAME` builds this machine's wheel, npm addon package, and archive of the command and the C library.
`common` builds the source distribution and the main npm package, which picks its addon as an optional dependency.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent.resolve()
DIST = ROOT / "dist"
PLATFORMS = ("linux-x64", "linux-arm64", "darwin-arm64", "win32-x64")
MANIFEST = json.loads((ROOT / "package.json").read_text())
NATIVE_FILES = (
    "replaceguard",
    "replaceguard.exe",
    "libreplaceguard.a",
    "libreplaceguard.so",
    "libreplaceguard.dylib",
    "replaceguard.dll",
    "replaceguard.dll.lib",
    "replaceguard.lib",
)


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    subprocess.run([shutil.which(command[0]) or command[0], *command[1:]], cwd=cwd, check=True)


def gather(folder: Path, files: list[Path]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in [*files, ROOT / "LICENSE", ROOT / "README.md"]:
        shutil.copy2(file, folder)


def pack(folder: Path, manifest: dict[str, object]) -> None:
    (folder / "package.json").write_text(json.dumps(manifest, indent=2))
    (DIST / "npm").mkdir(parents=True, exist_ok=True)
    run("npm", "pack", "--pack-destination", DIST / "npm", cwd=folder)


def platform(scratch: Path, name: str) -> None:
    run(sys.executable, "-m", "maturin", "build", "--release", "--out", DIST / "wheels")
    run("node", "bindings-node/build.js")
    system, processor = name.split("-")
    gather(scratch / "addon", [ROOT / "bindings-node/replaceguard.node"])
    about = {key: MANIFEST[key] for key in ("version", "description", "license")}
    libc = {"libc": ["glibc"]} if system == "linux" else {}
    pack(
        scratch / "addon",
        {
            "name": f"replaceguard-{name}",
            **about,
            "main": "replaceguard.node",
            "os": [system],
            "cpu": [processor],
            **libc,
        },
    )

    run("cargo", "build", "--release", "--locked", "-p", "replaceguard", "-p", "replaceguard-capi")
    built = [ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / file for file in NATIVE_FILES]
    folder = f"replaceguard-{MANIFEST['version']}-{name}"
    gather(scratch / folder, [ROOT / "include/replaceguard.h", *filter(Path.exists, built)])
    shutil.make_archive(str(DIST / "archives" / folder), "zip" if system == "win32" else "gztar", scratch, folder)


def common(scratch: Path) -> None:
    run(sys.executable, "-m", "maturin", "sdist", "--out", DIST / "wheels")
    gather(scratch, [])
    shutil.copytree(ROOT / "bindings-node/lib", scratch / "bindings-node/lib")
    shutil.copy2(ROOT / "bindings-node/cli.js", scratch / "bindings-node")
    # Only here, so that an install from git never asks the registry for these.
    addons = {f"replaceguard-{name}": MANIFEST["version"] for name in PLATFORMS}
    pack(scratch, {**MANIFEST, "scripts": {}, "optionalDependencies": addons})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        if sys.argv[1] == "platform":
            platform(Path(temporary), sys.argv[2])
        else:
            common(Path(temporary))
