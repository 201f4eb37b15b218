"""The command and the bindings on awkward files, bad input and misuse."""

import json
import subprocess
import sys

import pytest
import replaceguard
import yaml
from harness.tools import COMMAND, ROOT

BLOCKED = (ROOT / "tests/plans/dynamodb_hash_key/plan.json").read_text()
LAUNCHERS = {
    "cargo": [COMMAND],
    "pip": [sys.executable, "-m", "replaceguard"],
    "npm": ["node", ROOT / "bindings-node/cli.js"],
}


def many(count):
    resources = [
        {"address": f"disk{number}x", "type": "aws_ebs_volume", "action": "replace"} for number in range(count)
    ]
    return json.dumps({"replaceguard_plan": 1, "resources": resources})


@pytest.mark.parametrize("launcher", LAUNCHERS.values(), ids=LAUNCHERS)
def test_exit_codes_and_long_output_through_each_launcher(launcher, shell):
    assert shell(*launcher, "check", "-", stdin=many(0)).returncode == 0
    assert shell(*launcher, "check", "-", stdin="{}").returncode == 2
    assert shell(*launcher, "chek").returncode == 2
    long = shell(*launcher, "check", "-", "--format=json", stdin=many(3000))
    assert long.returncode == 1 and len(json.loads(long.stdout)["findings"]) == 3000


def test_a_closed_pipe_keeps_the_verdict(shell):
    assert shell("bash", "-c", f"{COMMAND} check - | true; exit ${{PIPESTATUS[0]}}", stdin=many(3000)).returncode == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_files_as_windows_saves_them(encoding, command, tmp_path):
    def save(name, text):
        (tmp_path / name).write_bytes(
            (("\ufeff" if encoding == "utf-16-be" else "") + text.replace("\n", "\r\n")).encode(encoding)
        )

    clean = command("check", "-", stdin=BLOCKED).stdout
    save("plan.json", json.dumps(json.loads(BLOCKED), indent=2))
    assert command("check", "plan.json").stdout == clean
    save("replaceguard.toml", "# Grüße\nexclude = ['aws_dynamodb_table']\n")
    assert command("check", "plan.json").returncode == 0


def test_colour_is_only_for_a_terminal_that_wants_it(command, shell, tmp_path):
    (tmp_path / "plan.json").write_text(BLOCKED)
    in_terminal = ("script", "--quiet", "--command", f"{COMMAND} check plan.json", "/dev/null")
    assert "\x1b[" in shell(*in_terminal, env={"TERM": "xterm"}).stdout
    assert "\x1b[" not in shell(*in_terminal, env={"TERM": "xterm", "NO_COLOR": "1"}).stdout
    assert "\x1b[" not in command("check", "plan.json").stdout


def test_approvals_and_modes(command):
    code = replaceguard.check(BLOCKED)["findings"][0]["approvals"][0]["code"]
    assert command("check", "-", stdin=BLOCKED, env={"REPLACEGUARD_ALLOW": f"x,{code}"}).returncode == 0
    assert replaceguard.check(BLOCKED, allow=code)["verdict"] == "allow"
    assert (
        "NOTHING IS BLOCKED"
        in command("check", "-", stdin=BLOCKED, env={"REPLACEGUARD_MODE": "warn"}, check=True).stdout
    )
    assert command("check", "-", stdin=BLOCKED, env={"REPLACEGUARD_MODE": "of"}).returncode == 2


def test_a_suggested_command_keeps_a_name_as_one_word(shell):
    for name in ('it\'s `touch x` $(touch y) "z"', "line\nbreak\x1b[0m'; touch w #"):
        change = {
            "address": name,
            "type": "x",
            "action_reason": "replace_because_tainted",
            "change": {"actions": ["delete", "create"]},
        }
        snippet = replaceguard.check({"format_version": "1.2", "resource_changes": [change]})["findings"][0]["fixes"][
            0
        ]["snippet"]
        assert shell("bash", "-c", f'terraform() {{ printf "%s|" "$@"; }}; {snippet}').stdout == f"untaint|{name}|"


@pytest.mark.parametrize("kind", ["large", "deep", "endless"])
def test_input_past_a_limit_is_refused_under_a_cap(kind, shell, tmp_path):
    with (tmp_path / "plan.json").open("w") as file:
        file.truncate(3 << 30) if kind == "large" else file.write('{"a":' * 5_000_000)
    source = "/dev/zero" if kind == "endless" else "plan.json"
    refused = shell("bash", "-c", f"ulimit -v 400000 -t 20; exec {COMMAND} check {source}")
    assert refused.returncode == 2 and refused.stderr.startswith("error: ")


def test_explain_and_completions(command):
    assert "outside the program" in command("explain", "drift", check=True).stdout
    assert "Identified by identifier" in command("explain", "aws_db_instance", check=True).stdout
    assert "target account" in command("explain", "aws", check=True).stdout
    assert "nearest entry is aws_db_instance" in command("explain", "aws_db_instanse").stderr
    assert "diff-provider" in command("completions", "zsh", check=True).stdout


def test_errors_have_one_class_and_a_code(node):
    for call, code in [
        (lambda: replaceguard.check({}), "bad-input"),
        (lambda: replaceguard.check(BLOCKED[:99]), "incomplete-plan"),
        (lambda: replaceguard.check("missing.json"), "bad-input"),
        (lambda: replaceguard.check({"a": object()}), "bad-input"),
        (replaceguard.assert_no_replace, "misuse"),
    ]:
        with pytest.raises(replaceguard.ReplaceguardError) as raised:
            call()
        assert raised.value.code == code
    calls = (
        "[() => rg.check({}), () => rg.check(undefined), () => rg.check('{}', {alow: []}), () => rg.assertNoReplace()]"
    )
    caught = "(call) => { try { call() } catch (error) { return error instanceof rg.ReplaceguardError && error.code } }"
    assert node(f"{calls}.map({caught})") == ["bad-input", "bad-input", "misuse", "misuse"]


def test_under_mocks_the_calls_do_nothing_but_still_refuse_what_is_no_resource(shell, node):
    script = """
import asyncio, pulumi, pytest
from replaceguard import STATEFUL, ReplaceguardError, assert_no_replace, safe_provider
class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args): return "id", {}
    def call(self, args): return {}
asyncio.set_event_loop(asyncio.new_event_loop())
pulumi.runtime.set_mocks(Mocks())
db, provider = pulumi.CustomResource("a:b:C", "db"), pulumi.ProviderResource("a", "p")
assert assert_no_replace(db) is db and safe_provider(provider, target=db.id) is provider and assert_no_replace(STATEFUL) is None
for call in (lambda: assert_no_replace(None), lambda: assert_no_replace(db.id), lambda: assert_no_replace([db]), lambda: safe_provider(db)):
    pytest.raises(ReplaceguardError, call).match("takes a")
"""
    shell(sys.executable, "-c", script, check=True)
    assert node("""(async () => {
      const pulumi = require("@pulumi/pulumi");
      await pulumi.runtime.setMocks({ newResource: () => ({ id: "id", state: {} }), call: () => ({}) });
      const db = new pulumi.CustomResource("a:b:C", "db", {});
      const refuses = (call) => { try { call() } catch (error) { return error.code } };
      const wrong = [() => rg.assertNoReplace(undefined), () => rg.assertNoReplace(db.id), () => rg.assertNoReplace({ db }), () => rg.safeProvider(db)];
      return [rg.assertNoReplace(db) === db, ...wrong.map(refuses)];
    })()""") == [True, *["misuse"] * 4]


def test_python_releases_the_gil(tmp_path):
    """The call waits on a pipe that only another Python thread can fill."""
    subprocess.run(["mkfifo", tmp_path / "pipe"], check=True)
    script = f"""
import pathlib, threading, replaceguard
pipe = pathlib.Path({str(tmp_path / "pipe")!r})
threading.Timer(0.2, pipe.write_text, [{many(1)!r}]).start()
assert replaceguard.check(pipe)["verdict"] == "block"
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=30, cwd=ROOT / "bindings-python/python")


def test_a_forked_process_checks_a_large_plan_after_its_parent_did(tmp_path):
    (tmp_path / "plan.json").write_text(many(200) + " " * (2 << 20))
    script = f"""
import multiprocessing, replaceguard
path = {str(tmp_path / "plan.json")!r}
report = replaceguard.check(path)
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(replaceguard.check, [path]).get(20) == report
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT / "bindings-python/python")


def test_c_is_clean_under_valgrind(compile_c, shell):
    valgrind = (
        "valgrind",
        "--quiet",
        "--error-exitcode=9",
        "--leak-check=full",
        "--errors-for-leak-kinds=definite,indirect",
        "--show-leak-kinds=definite,indirect",
    )
    example = shell(
        *valgrind, compile_c("examples/c/check.c", static=True), ROOT / "tests/plans/subnet_cidr_cascade/plan.json"
    )
    assert (example.returncode, example.stderr) == (1, "")
    shell(*valgrind, compile_c("tests/check/misuse.c", static=False), check=True)


def test_the_github_action_annotates_and_writes_the_summary(shell, tmp_path):
    (tmp_path / "my plan.json").write_text(BLOCKED)
    script = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    inputs = {"PLAN": "my plan.json", "STACK": "", "ALLOW": "", "GITHUB_STEP_SUMMARY": "summary.md"}
    outcome = shell("bash", "-c", f"PATH={COMMAND.parent}; {script}", env=inputs)
    assert outcome.returncode == 1 and outcome.stdout.startswith("::error title=aws_dynamodb_table.orders")
    assert (tmp_path / "summary.md").read_text().startswith("## replaceguard blocked 1 replacement")
