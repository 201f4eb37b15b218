"""Writes large plans from a recorded one: a subnet whose edit replaces five resources, in many copies.

Each copy has its own module, ids and names. One copy in ten changes, unless the shape says otherwise.
"""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
RECORDED = json.loads((Path(__file__).parent.parent / "tests/plans/subnet_cidr_cascade/plan.json").read_text())
CHANGES: list[Json] = RECORDED["resource_changes"]
COPY = "@copy@"
UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
TOKENS = {
    "aws_ebs_volume": "aws:ebs/volume:Volume",
    "aws_instance": "aws:ec2/instance:Instance",
    "aws_subnet": "aws:ec2/subnet:Subnet",
}


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def template(values: Iterable[object], separator: str = ",", indent: int | None = None) -> str:
    """JSON in which every id and name waits for the number of its copy."""
    text = separator.join(json.dumps(value, indent=indent) if indent else compact(value) for value in values)
    return re.sub(r"\b(vpc|subnet|i|vol|vai|eni)-([0-9a-f]+)", rf"\1-{COPY}\2", text)


def copies(count: int, changed: str, unchanged: str, separator: str = ",") -> Iterator[str]:
    for number in range(-(-count // len(CHANGES))):
        yield (separator if number else "") + (unchanged if number % 10 else changed).replace(COPY, str(number))


def in_module(entry: Json) -> Json:
    return {**entry, "address": f"module.app{COPY}.{entry['address']}"}


def with_actions(entry: Json, action: str) -> Json:
    before, marks = entry["change"]["before"], entry["change"]["before_sensitive"]
    change = {
        "actions": [action],
        "before": None if action == "create" else before,
        "after": None if action == "delete" else before,
    }
    kept = {key: value for key, value in entry.items() if key != "action_reason"}
    reason = {"action_reason": "delete_because_no_module"} if action == "delete" else {}
    return {
        **kept,
        **reason,
        "change": {**change, "after_unknown": {}, "before_sensitive": marks, "after_sensitive": marks},
    }


def terraform(count: int, shape: str = "") -> Iterator[str]:
    def module(values: Json) -> str:
        return template(
            [
                {
                    "resources": [in_module(entry) for entry in values["root_module"]["resources"]],
                    "address": f"module.app{COPY}",
                }
            ]
        )

    changed = template(in_module(entry) for entry in CHANGES)
    unchanged = template(in_module(with_actions(entry, "no-op")) for entry in CHANGES)
    if shape == "all renamed":
        created = template(in_module(with_actions(entry, "create")) for entry in CHANGES).replace(
            "module.app", "module.new"
        )
        changed = template(in_module(with_actions(entry, "delete")) for entry in CHANGES) + "," + created
    before, after = module(RECORDED["prior_state"]["values"]), module(RECORDED["planned_values"])
    call = f'"app{COPY}":' + compact({"source": "./app", "module": RECORDED["configuration"]["root_module"]})
    yield '{"format_version":"1.2","terraform_version":"1.10.0","planned_values":{"root_module":{"child_modules":['
    yield from copies(count, after, before)
    yield ']}},"resource_changes":['
    yield from copies(count, changed, changed if shape else unchanged)
    yield '],"prior_state":{"format_version":"1.0","values":{"root_module":{"child_modules":['
    yield from copies(count, before, before)
    yield f']}}}}}},"configuration":{{"provider_config":{compact(RECORDED["configuration"]["provider_config"])},"root_module":{{"module_calls":{{'
    yield from copies(count, call, call)
    yield '}}},"errored":false}\n'


def step(entry: Json, changes: bool, name: str, needs: str = "") -> Json:
    token, change = TOKENS.get(entry["type"], f"aws:index:{entry['type']}"), entry["change"]
    urn, provider = (
        f"urn:pulumi:prod::shop::{token}::{name}",
        "urn:pulumi:prod::shop::pulumi:providers:aws::default_7_0_0::1",
    )
    forcing = [path[0] for path in change.get("replace_paths", [])] if changes else []
    inputs = {
        key: value for key, value in change["before"].items() if value and (key in change["after"] or key in forcing)
    }
    common = {"urn": urn, "custom": True, "type": token, "provider": provider}
    links = {"dependencies": [needs], "propertyDependencies": {key: [needs] for key in forcing}} if needs else {}
    old = {**common, **links, "id": f"{change['before']['id']}{name}", "inputs": inputs, "outputs": change["before"]}
    new = {**common, **links, "inputs": inputs | {key: change["after"].get(key) or UNKNOWN for key in forcing}}
    return {
        "op": "replace" if forcing else "same",
        "urn": urn,
        "provider": provider,
        "oldState": old,
        "newState": new,
        "replaceReasons": forcing,
    }


def steps(changes: bool) -> list[Json]:
    subnet = f"urn:pulumi:prod::shop::aws:ec2/subnet:Subnet::aws_subnet.app-{COPY}x"
    is_upstream = ("aws_subnet", "aws_vpc")
    return [
        step(entry, changes, f"{entry['address']}-{COPY}x", "" if entry["type"] in is_upstream else subnet)
        for entry in CHANGES
    ]


def digest(count: int, shape: str = "") -> Iterator[str]:
    yield '{"steps":['
    if shape:
        volume = next(entry for entry in CHANGES if entry["type"] == "aws_ebs_volume")
        for number in range(count):
            parent = f"urn:pulumi:prod::shop::aws:ebs/volume:Volume::v{number - 1 if shape == 'chain' else 0}x"
            yield ("," if number else "") + json.dumps(
                step(volume, True, f"v{number}x", parent if number else ""), indent=4
            )
    else:
        yield from copies(count, template(steps(True), indent=4), template(steps(False), indent=4))
    yield '],"changeSummary":{"same":1}}\n'


def events(count: int, shape: str = "") -> Iterator[str]:
    def lines(changes: bool) -> str:
        names = {"oldState": "old", "newState": "new", "replaceReasons": "keys"}
        renamed = [
            {"op": one["op"], "urn": one["urn"], "type": one["oldState"]["type"]}
            | {names.get(key, key): value for key, value in one.items()}
            for one in steps(changes)
        ]
        return template(
            (
                {"sequence": 0, kind: {"metadata": one}}
                for one in renamed
                for kind in ("resourcePreEvent", "resOutputsEvent")
            ),
            "\n",
        )

    yield from copies(count, lines(True), lines(False), "\n")
    yield '\n{"sequence":0,"summaryEvent":{"result":"succeeded"}}\n'


def write(path: Path, kind: str, count: int, shape: str = "") -> Path:
    with path.open("w") as file:
        file.writelines({"terraform": terraform, "digest": digest, "events": events}[kind](count, shape))
    return path
