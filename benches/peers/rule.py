"""The gate that teams write by hand: deny any replacement of a listed type."""

import json
import sys
from collections.abc import Iterator

STATEFUL = {"aws_ebs_volume", "aws_db_instance", "aws:ebs/volume:Volume", "aws:rds/instance:Instance"}


def replaced(kind: str, path: str) -> Iterator[tuple[str, str]]:
    with open(path) as file:
        if kind == "terraform":
            changes = json.load(file)["resource_changes"]
            yield from (
                (one["address"], one["type"]) for one in changes if {"create", "delete"} <= {*one["change"]["actions"]}
            )
        elif kind == "digest":
            yield from (
                (one["urn"], one["oldState"]["type"]) for one in json.load(file)["steps"] if one["op"] == "replace"
            )
        else:
            steps = (json.loads(line).get("resourcePreEvent", {}).get("metadata", {}) for line in file)
            yield from ((one["urn"], one["type"]) for one in steps if one.get("op") == "replace")


denied = [address for address, type_name in replaced(*sys.argv[1:]) if type_name in STATEFUL]
print("\n".join(denied))
sys.exit(bool(denied))
