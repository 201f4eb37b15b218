"""Programs that do not run the ordinary way: inline, on an old engine, without an export, or killed."""

import json
import os
import re
import shutil
import signal
import time

import pytest
from harness.scenario import Player
from harness.stack import Stack
from harness.tools import ROOT, start, stop, tool

pytestmark = pytest.mark.engine
LANGUAGES = ["python", "node"]
DATABASE = "aws:rds/instance:Instance"


def program(zone, **more):
    return {"resources": {"db": {"type": DATABASE, "props": {"name": "orders", "zone": zone}, **more}}}


@pytest.mark.parametrize("language", LANGUAGES)
def test_inline_programs_that_run_at_once_are_guarded_each_on_its_own(language, tmp_path):
    stack = Stack(tmp_path, language)
    (stack.project / "Pulumi.yaml").unlink()
    stack.set_quirks({DATABASE: {"deletes_first": True}})
    command = [tool("program/bin/python"), ROOT / "tests/programs/python/inline.py"]
    if language == "node":
        shutil.copytree(ROOT / "bindings-node", stack.project / "copy/bindings-node")
        command = ["node", shutil.copy(ROOT / "tests/programs/node/inline.mjs", stack.project)]

    def deploy(zone, code=""):
        before = stack.objects()
        results = json.loads(
            stack.run(*command, zone, code, env={"REPLACEGUARD_REPORT": None}, check=True).stdout.splitlines()[-1]
        )
        return results, sorted(label for serial, (label, _) in stack.objects().items() if serial not in before)

    assert deploy("a") == (["succeeded", "succeeded"], ["free", "guarded", "other"])
    (blocked, passed), new = deploy("b")
    assert "(checked with the provider" in blocked and (passed, new) == ("succeeded", ["free"]), blocked
    results, new = deploy("b", re.findall(r"REPLACEGUARD_ALLOW=([\w-]+)", blocked)[0])
    assert (results, new) == (["succeeded", "succeeded"], ["guarded"]), results[0]


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_engine_without_hooks_is_refused(language, tmp_path):
    stack = Stack(tmp_path, language, engine="conda/bin")
    stack.set_program(program("a", guard=True))
    outcome = stack.pulumi("up", "--skip-preview")
    assert outcome.code != 0 and "needs Pulumi 3.231.0 or later" in outcome.output, outcome.output
    assert stack.objects() == {}


@pytest.fixture(params=LANGUAGES)
def without_export(request, tmp_path):
    stack = Stack(tmp_path, request.param)
    # Under another name the engine is not recognised, and the `pulumi` on the PATH is broken.
    stack.cli = shutil.copy(stack.cli, tmp_path / "engine")
    (stack.bin / "pulumi").unlink()
    (stack.bin / "pulumi").symlink_to(shutil.which("false"))
    yield stack
    os.unlink(stack.cli)


def test_the_guard_holds_without_an_export(without_export):
    scenario = {
        "quirks": {DATABASE: {"deletes_first": True}, "acme:index:Thing": {"deletes_first": True}},
        "resources": {
            "network": {"type": "acme:index:Thing", "props": {"name": "main", "zone": "a"}},
            "db": {"type": DATABASE, "props": {"name": "orders", "zone": "a", "source": "${network.endpoint}"}},
        },
        "steps": [
            {},
            {"set": {"db.guard": True, "network.props.zone": "b"}, "expect": "block"},
            {"set": {"network.props.zone": "a", "db.props.zone": "b"}, "expect": "block", "says": ["This is a guess"]},
            {"set": {"db.props.zone": "a"}},
            {"set": {"db": None}, "expect": "block"},
        ],
    }
    Player(without_export, scenario).play()


def test_what_only_an_export_could_clear_fails_the_run(without_export):
    refused = {"expect": "error", "says": ["needs `pulumi stack export`"]}
    scenario = program("a")
    scenario["resources"]["spare"] = {"type": DATABASE, "props": {"name": "spare", "zone": "a"}}
    scenario["steps"] = [
        {},
        {"set": {"imports": False, "db.guard": "late"}, "run": "preview", **refused},
        {"set": {"imports": True, "db.guard": True, "db.options.id": "spare", "db.props": {}}, **refused},
    ]
    Player(without_export, scenario).play()


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_run_that_is_killed_at_any_moment_loses_nothing(language, tmp_path):
    stack = Stack(tmp_path, language)
    stack.set_quirks({DATABASE: {"deletes_first": True}})
    stack.set_program(program("a"))
    begun = time.monotonic()
    stack.pulumi("up", "--skip-preview", check=True)
    duration, before = time.monotonic() - begun, stack.objects()
    stack.set_program(program("b", guard=True))
    for share in (0.3, 0.6, 0.8, 0.9, 1.0, 1.1, 1.3):
        process = start([stack.cli, "up", "--yes", "--skip-preview"], cwd=stack.project, env=stack.environment)
        time.sleep(duration * share)
        kill_tree(process.pid)
        stop(process)
        stack.pulumi("cancel", "--yes")
        assert stack.objects() == before
    assert "replaceguard blocked" in stack.pulumi("up", "--skip-preview").output
    stack.set_program(program("a", guard=True))
    stack.pulumi("up", "--skip-preview", check=True)
    assert before and stack.objects() == before


def test_an_interrupt_ends_a_python_program_quietly_only_after_a_block(tmp_path):
    """The engine interrupts a program that it has stopped, at a moment that varies. Here the program picks one."""
    scenario = program("a", guard=True)
    scenario["steps"] = [
        {},
        {"set": {"interrupted_after": "db"}, "expect": "error", "says": ["KeyboardInterrupt"]},
        # A get is blocked before the engine sees it, so the engine does not end the program first.
        {"set": {"db.options.id": "orders", "db.props": {}}, "expect": "block"},
    ]
    Player(Stack(tmp_path, "python"), scenario).play()


def kill_tree(pid):
    """Plugins have process groups of their own. The engine is stopped first, so that it starts no more."""
    try:
        os.kill(pid, signal.SIGSTOP)
        for task in os.listdir(f"/proc/{pid}/task"):
            with open(f"/proc/{pid}/task/{task}/children") as children:
                for child in children.read().split():
                    kill_tree(int(child))
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError, FileNotFoundError:
        pass


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_very_large_and_deep_property_is_guarded(language, tmp_path):
    deep = {"leaf": "x" * 6_000_000}
    for _ in range(25):
        deep = {"inner": deep}
    scenario = program("a", guard=True) | {
        "steps": [{}, {"set": {"db.props.zone": "b"}, "expect": "block", "finding": "db: edit"}]
    }
    scenario["resources"]["db"]["props"]["blob"] = deep
    stack = Stack(tmp_path, language)
    Player(stack, scenario).play()


def test_every_pulumi_format_is_checked(tmp_path):
    stack = Stack(tmp_path, "python")
    scenario = program("a") | {
        "steps": [
            {},
            {"set": {"db.props.zone": "b"}, "run": "$ pulumi stack export > state.json"},
            {
                "run": "$ PULUMI_DEBUG_COMMANDS=true pulumi preview --json --save-plan saved.json --event-log events.json > digest.json"
            },
        ]
    }
    Player(stack, scenario).play()
    codes = set()
    for file in ("digest.json", "events.json", "saved.json"):
        for extra in ([], ["--state", "state.json"]):
            outcome = stack.run(ROOT / "bindings-node/cli.js", "check", file, "--format=json", *extra)
            [finding] = json.loads(outcome.stdout)["findings"]
            assert (outcome.code, finding["name"]) == (1, "db")
        assert finding["cause"]["changes"] == [{"path": "zone", "old": '"a"', "new": '"b"'}]
        codes.add(finding["approvals"][0]["code"] if file != "saved.json" else None)
    stack.set_program(program("b", guard=True))
    assert codes - {None} == {stack.pulumi("preview").report["findings"][0]["approvals"][0]["code"]}
