"""Checks the catalogue's tokens, property names and config keys against the published provider SDKs.

Run it with a Python that has the SDKs of `tests/toolchain/sdk-requirements.txt`. It reads their source, because
importing them all would take minutes.
"""

import fnmatch
import functools
import json
import re
import sys
import sysconfig
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent.parent / "core/data"
SITE = Path(sysconfig.get_paths()["purelib"])
# Their types are few and have no properties that the catalogue names, or they have no Python SDK of their own.
WITHOUT_SDK = {"command", "docker-build", "local", "mysql", "null", "pulumi", "time"}
# Keys of earlier major versions, which old states still hold.
FORMER_KEYS = {("aws", "assumeRole"), ("aws", "sharedCredentialsFile")}


def sdk(package: str) -> Path:
    return SITE / f"pulumi_{package.replace('-', '_')}"


@functools.cache
def modules(package: str) -> dict[str, str]:
    """The Python module of each type token, from the table that the SDK registers."""
    table = re.findall(r'resource_modules="""(.*?)"""', (sdk(package) / "__init__.py").read_text(), re.S)[0]
    return {token: module["fqn"] for module in json.loads(table) for token in module["classes"]}


def source_of(package: str, token: str) -> str | None:
    if token not in modules(package):
        return None
    wanted = token.rsplit(":", 1)[1].lower()
    files = (SITE / modules(package)[token].replace(".", "/")).glob("*.py")
    return next(file.read_text() for file in files if file.stem.replace("_", "").lower() == wanted)


def properties(source: str) -> set[str]:
    return {
        camel or plain
        for camel, plain in re.findall(r'@pulumi\.getter(?:\(name="(\w+)"\))?\s+(?:@.*\s+)*def (\w+)', source)
    }


def type_faults(token: str, spec: dict[str, Any]) -> Iterator[str]:
    package = token.split(":")[0]
    if "*" in token or ":" not in token or package in WITHOUT_SDK:
        return
    source = source_of(package, token)
    if source is None:
        yield f"{token} is not in the SDK"
        return
    named = [
        *spec.get("identity", []),
        *spec.get("owners", {}),
        *spec.get("loses_when", {}),
        *filter(None, [spec.get("overwrites_when")]),
    ]
    for spelled in named:
        if not {name.split(".")[0] for name in spelled.rstrip("?").split("|")} & properties(source):
            yield f"{token} has no property {spelled}"


def provider_faults(package: str, spec: dict[str, Any]) -> Iterator[str]:
    known = properties((sdk(package) / "provider.py").read_text())
    targets = [key.split(".")[0] for target in spec["targets"].values() for key in target["keys"]]
    for key in [*targets, *spec["credentials"], *spec.get("selectors", []), *spec.get("keep_in_place_by_blanking", [])]:
        if not fnmatch.filter(known, key) and (package, key) not in FORMER_KEYS:
            yield f"the {package} provider has no key {key}"


def main() -> int:
    types = [
        entry
        for file in sorted((DATA / "types").iterdir())
        for entry in tomllib.loads(file.read_text())["types"].items()
    ]
    providers = tomllib.loads((DATA / "providers.toml").read_text())["providers"].items()
    faults = [fault for entry in types for fault in type_faults(*entry)]
    faults += [fault for entry in providers for fault in provider_faults(*entry)]
    print("\n".join(faults) or f"The catalogue agrees with the SDKs: {len(types)} entries, {len(providers)} providers.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
