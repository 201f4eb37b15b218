"""Runs a scenario of `tests/scenarios`, whose README describes the format."""

import copy
import json
import re
import shlex
from collections import Counter

import yaml

from .tools import COMMAND, ROOT

STEP_KEYS = {"run", "set", "env", "cloud", "approve", "paste", "expect", "finding", "findings", "says", "never_says"}
STEP_KEYS |= {"replaced", "gone", "created", "systems", "guarded", "check", "before", "file"}
CANARY = "CANARY"


def load(pattern):
    """The scenarios in the matching files, one for each of their cases."""
    for file in sorted((ROOT / "tests/scenarios").glob(pattern)):
        for title, scenario in yaml.safe_load(file.read_text()).items():
            if not title.startswith("_"):
                for case, changes in scenario.pop("cases", {"": {}}).items():
                    yield f"{file.stem}: {title}{case and f' ({case})'}", edited(scenario, changes)


def edited(original, changes):
    """A copy with each dotted path set. Null removes it."""
    result = json.loads(json.dumps(original, default=str))
    for path, new in changes.items():
        *parents, last = path.split(".")
        holder = result
        for key in parents:
            holder = holder[int(key)] if isinstance(holder, list) else holder.setdefault(key, {})
        if isinstance(holder, list):
            holder[int(last)] = new
        elif new is None:
            holder.pop(last, None)
        else:
            holder[last] = copy.deepcopy(new)
    return result


class Player:
    def __init__(self, stack, scenario, objects=None):
        self.stack, self.steps = stack, scenario["steps"]
        self.world = {key: value for key, value in scenario.items() if key != "steps"}
        self.objects = objects or stack.objects
        self.offered = []

    def play(self):
        for number, step in enumerate(self.steps):
            assert step.keys() <= STEP_KEYS, step.keys() - STEP_KEYS
            self.prepare(step)
            before = self.objects()
            environment = step.get("env", {}) | self.approvals(step.get("approve"))
            outcome = self.execute(step.get("run", "up --skip-preview"), environment)
            try:
                self.verify(step, outcome, before, is_first=number == 0)
                if step.get("check"):
                    self.compare_with_check(step, outcome, environment)
            except AssertionError as error:
                raise AssertionError(f"step {number} {step}\n{error}\n{outcome.output[-6000:]}") from None
            if outcome.report and step.get("expect") in ("block", "warning") and not step.get("approve"):
                self.offered = outcome.report["findings"]

    def prepare(self, step):
        known = {
            *self.world.get("resources", {}),
            *(path for path, new in step.get("set", {}).items() if isinstance(new, dict) and "type" in new),
        }
        self.world = edited(
            self.world,
            {
                f"resources.{path}" if path.split(".")[0] in known else path: new
                for path, new in step.get("set", {}).items()
            },
        )
        if "paste" in step:
            self.paste(**step["paste"])
        self.stack.set_program(self.world)
        self.stack.set_quirks(self.world.get("quirks", {}))
        self.stack.set_config(self.world.get("config", {}))
        for name, text in step.get("file", {}).items():
            (self.stack.project / name).write_text(text)
        for label, changes in step.get("cloud", {}).items():
            [(file, found)] = [item for item in self.stack.object_files().items() if item[1]["label"] == label]
            file.unlink() if changes is None else file.write_text(
                json.dumps(found | {"outputs": edited(found["outputs"], changes)})
            )

    def paste(self, into, fix=0):
        """Puts the snippet of a printed fix into the program, as the user would."""
        finding, spec = self.offered[0], self.world["resources"][into]
        snippet = finding["fixes"][fix]["snippet"]
        assert finding["fixes"][fix]["checked"] is not False, finding["fixes"]
        if re.match("ignore|aliases", snippet):
            spec["pasted_options"] = snippet
        else:
            spec["pasted_props"] = {finding["cause"]["changes"][0]["path"].rpartition(".")[0]: snippet}

    def approvals(self, means):
        codes = [offer["code"] for finding in self.offered for offer in finding["approvals"] if offer["means"] == means]
        assert bool(codes) == bool(means), f"no code for {means} was offered"
        return {"REPLACEGUARD_ALLOW": ",".join(codes)} if codes else {}

    def execute(self, line, environment):
        def urn(match):
            spec = self.world["resources"][match[1]]
            return f"urn:pulumi:dev::shop::{spec['type']}::{spec.get('name', match[1])}"

        if line.startswith("$ "):
            return self.stack.run(
                "bash",
                "-eo",
                "pipefail",
                "-c",
                line[2:],
                env={"PATH": f"{COMMAND.parent}:{self.stack.environment['PATH']}"},
            )
        if line == "the printed command":
            return self.execute("$ " + self.offered[0]["fixes"][0]["snippet"], environment)
        return self.stack.pulumi(*shlex.split(re.sub(r"<(\S+)>", urn, line)), env=environment)

    def verify(self, step, outcome, before, is_first):
        expected = step.get("expect", "silence")
        assert (outcome.code != 0) == (expected in ("block", "error")), f"exit code {outcome.code}"
        assert CANARY not in json.dumps(outcome.report) and CANARY not in outcome.output, "a secret was printed"
        assert "panicked" not in outcome.output, "a thread of the guard panicked"
        verdict = outcome.report and outcome.report["verdict"]
        if expected == "silence":
            assert "replaceguard" not in outcome.output.lower(), "the guard spoke"
        elif expected == "block":
            assert verdict == "block" and "replaceguard blocked" in outcome.output, f"verdict {verdict}"
            assert not re.search("unhandled exception|Traceback", outcome.output), "a block ended in a traceback"
        elif expected != "error" and outcome.report:
            assert verdict == {"pass": "allow", "warning": "warn"}[expected], f"verdict {verdict}"
        for text in step.get("says", []):
            assert self.spelled(text) in " ".join(outcome.output.split()), f"it does not say {self.spelled(text)!r}"
        for text in step.get("never_says", []):
            assert self.spelled(text) not in outcome.output, f"it says {text!r}"
        if "finding" in step or "findings" in step:
            found = [f"{finding['name']}: {finding['cause']['kind']}" for finding in outcome.report["findings"]]
            assert sorted(found) == sorted(step.get("findings") or [step["finding"]]), f"findings {found}"
        if "guarded" in step:
            assert sorted(urn.split("::", 3)[3] for urn in outcome.report["guarded"]) == sorted(step["guarded"]), (
                outcome.report["guarded"]
            )
        if "before" in step:
            first, second = (re.search(pattern, outcome.output) for pattern in step["before"])
            assert first and second and first.start() < second.start(), f"not in the order {step['before']}"
        self.verify_cloud(step, before, is_first)

    def spelled(self, text):
        """`{python|node}` picks by language."""
        return re.sub(
            r"\{([^{}|]*)\|([^{}|]*)\}", lambda match: match[1 if self.stack.language == "python" else 2], text
        )

    def verify_cloud(self, step, before, is_first):
        """Every object must be the very same afterwards, unless the step says otherwise."""
        after = self.objects()
        lost = Counter(label for serial, (label, _) in before.items() if serial not in after)
        new = Counter(label for serial, (label, _) in after.items() if serial not in before)
        assert lost == Counter(step.get("replaced", []) + step.get("gone", [])), f"objects lost: {lost}"
        if is_first and step.get("expect", "silence") == "silence" and "run" not in step:
            assert new, "the first run created nothing"
        else:
            assert new == Counter(step.get("replaced", []) + step.get("created", [])), f"objects created: {new}"
        for label, system in step.get("systems", {}).items():
            assert [place for name, place in after.values() if name == label] == [system], f"objects: {after}"

    def compare_with_check(self, step, live, environment):
        """The unguarded preview shows that the danger is real, and `check` must see it as the live guard does."""

        def roots(report):
            return [(finding["resource"], finding["cause"]["kind"]) for finding in report["findings"]]

        unguarded = self.stack.run(COMMAND, "check", "--format=json", env=environment | {"PATH": self.unguarded_path()})
        assert unguarded.code == 1, unguarded.output
        assert roots(json.loads(unguarded.stdout)) == roots(live.report), unguarded.output
        preview = self.stack.pulumi("preview", "--json", env=environment)
        guarded = self.stack.run(COMMAND, "check", "-", "--format=json", stdin=preview.stdout, env=environment)
        assert guarded.code == (1 if step["expect"] == "block" else 0), guarded.output
        assert json.loads(guarded.stdout)["findings"] == live.report["findings"], guarded.output

    def unguarded_path(self):
        """A PATH whose `pulumi` runs the program with the guard off."""
        folder = self.stack.folder / "unguarded"
        folder.mkdir(exist_ok=True)
        (folder / "pulumi").write_text(f'#!/bin/sh\nREPLACEGUARD_MODE=off exec {self.stack.cli} "$@"\n')
        (folder / "pulumi").chmod(0o755)
        return f"{folder}:{self.stack.environment['PATH']}"
