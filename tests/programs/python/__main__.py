"""Builds the program that `program.json` describes. `../node/index.js` is its twin."""

import asyncio
import importlib
import json
import os
import re
import signal
import sys
import time

import pulumi

with open("program.json") as file:
    PROGRAM = json.load(file)
if PROGRAM.get("imports", True):
    import replaceguard

OUTPUTS = ("endpoint", "name", "host", "kubeconfig", "zone")
made = {}


def camel(key):
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), key)


def value(given):
    if isinstance(given, list):
        return [value(item) for item in given]
    if isinstance(given, dict):
        if "$secret" in given:
            return pulumi.Output.secret(value(given["$secret"]))
        return {key: value(item) for key, item in given.items()}
    if given == "${now}":
        return str(time.time())
    if isinstance(given, str) and (match := re.fullmatch(r"\$\{(.+)\.(\w+)\}", given)):
        return getattr(resource(match[1]), match[2])
    return given


def pasted(snippet):
    return eval(f"dict({', '.join(snippet.splitlines())})") if snippet else {}


def options(spec):
    given = spec.get("options", {})
    is_local_component = spec.get("kind") == "component"
    return pulumi.ResourceOptions.merge(
        pulumi.ResourceOptions(
            parent=resource(given.get("parent")),
            provider=resource(given.get("provider")),
            deleted_with=resource(given.get("deletedWith")),
            depends_on=[resource(key) for key in given.get("dependsOn", [])],
            replace_with=[resource(key) for key in given.get("replaceWith", [])],
            aliases=[pulumi.Alias(name=name) for name in given.get("aliases", [])],
            delete_before_replace=given.get("deleteBeforeReplace"),
            retain_on_delete=given.get("retainOnDelete"),
            replace_on_changes=given.get("replaceOnChanges"),
            replacement_trigger=value(given.get("replacementTrigger")),
            ignore_changes=given.get("ignoreChanges"),
            import_=given.get("import"),
            id=value(given.get("id")),
            version=None
            if is_local_component
            else given.get("version", PROGRAM["versions"].get(package(spec), "1.0.0")),
        ),
        pulumi.ResourceOptions(**pasted(spec.get("pasted_options"))),
    )


def package(spec):
    return spec["type"].removeprefix("pulumi:providers:").split(":")[0]


def package_reference(spec):
    bridged = PROGRAM.get("bridged", {}).get(package(spec))
    return bridged and pulumi.runtime.settings.register_package(
        "terraform-provider", bridged["base"], "", package(spec), bridged["version"], bridged["parameter"]
    )


class Custom(pulumi.CustomResource):
    """Like a provider SDK's class, so that the SDK finds the source position."""

    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)


def construct(name, spec):
    props = value(spec.get("props", {}))
    for path, snippet in spec.get("pasted_props", {}).items():
        holder = props
        for key in filter(None, path.split(".")):
            holder = holder.setdefault(camel(key), {})
        holder.update({camel(key): item for key, item in pasted(snippet).items()})
    if spec["type"].startswith("pulumi:providers:"):
        return pulumi.ProviderResource(package(spec), name, props, options(spec), package_ref=package_reference(spec))
    if spec.get("kind"):
        return pulumi.ComponentResource(spec["type"], name, props, options(spec), remote=spec["kind"] == "remote")
    return Custom(
        spec["type"], name, dict.fromkeys(OUTPUTS) | props, options(spec), package_ref=package_reference(spec)
    )


def resource(key):
    if key is not None and key not in made:
        spec = PROGRAM["resources"][key]
        made[key] = new = construct(spec.get("name", key), spec)
        if spec.get("guard") == "late":
            new.urn.apply(lambda _: importlib.import_module("replaceguard").assert_no_replace(new).urn)
        elif spec.get("guard"):
            assert replaceguard.assert_no_replace(new, guard_deletes=spec["guard"] != "replacements") is new
        if spec.get("safe"):
            assert replaceguard.safe_provider(new, target=value(spec.get("target"))) is new
    return made.get(key)


async def own_transform(args):
    await asyncio.sleep(PROGRAM.get("transform_seconds", {}).get(args.name, 0))
    return pulumi.ResourceTransformResult(args.props, args.opts)


if "invoke" in PROGRAM:
    pulumi.runtime.invoke(PROGRAM["invoke"], {}, pulumi.InvokeOptions(version="1.0.0"))
for call in PROGRAM.get("calls", []):
    targets = [replaceguard.STATEFUL if call["target"] == "STATEFUL" else call["target"]] if "target" in call else []
    replaceguard.assert_no_replace(
        *targets, exclude=call.get("exclude", []), guard_deletes=call.get("guardDeletes", True)
    )
if PROGRAM.get("safe_providers"):
    replaceguard.safe_provider()
if PROGRAM.get("own_transform"):
    pulumi.runtime.register_resource_transform(own_transform)
if PROGRAM.get("crashes"):
    raise RuntimeError("a fault of the program's")
if PROGRAM.get("exits_early"):
    sys.exit(0)
for key, spec in PROGRAM["resources"].items():
    if "inside_apply" in spec:
        value(spec["inside_apply"]).apply(lambda _, key=key: resource(key).urn)
    else:
        resource(key)
if "dies_after" in PROGRAM:
    resource(PROGRAM["dies_after"]).urn.apply(lambda _: os.kill(os.getpid(), signal.SIGKILL))


async def interrupt_after(key):
    await asyncio.wait([resource(key).urn._data])
    signal.raise_signal(signal.SIGINT)


if "interrupted_after" in PROGRAM:
    made["interruption"] = asyncio.ensure_future(interrupt_after(PROGRAM["interrupted_after"]))
