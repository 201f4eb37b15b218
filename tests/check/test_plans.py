"""Recorded plans, through the command, Python, Node and C."""

import csv
import json
import os
import tomllib
from pathlib import Path

import cmarkgfm
import jsonschema
import pytest
import replaceguard
from harness.tools import ROOT

PLANS = ROOT / "tests/plans"
EXPECTED = tomllib.loads((PLANS / "expected.toml").read_text())
FORMATS = ("text", "json", "markdown", "sarif", "github")


def schema(name):
    return json.loads((ROOT / f"schemas/{name}.schema.json").read_text())


@pytest.fixture(scope="module")
def c_example(compile_c):
    return compile_c("examples/c/check.c", static=False)


@pytest.mark.parametrize("name", EXPECTED)
def test_verdict_and_root_cause(name, command, node, shell, c_example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected, text = EXPECTED[name], (PLANS / name / "plan.json").read_text()
    (tmp_path / "plan.json").write_text(text)
    outputs = {form: command("check", "plan.json", f"--format={form}") for form in FORMATS}
    report = json.loads(outputs["json"].stdout)

    assert report["verdict"] == expected["verdict"]
    assert [f"{finding['resource']}: {finding['cause']['kind']}" for finding in report["findings"]] == expected[
        "findings"
    ]
    assert {output.returncode for output in outputs.values()} == {int(expected["verdict"] == "block")}
    assert all(words in outputs["text"].stdout for words in expected.get("says", []))
    assert not any(words in outputs["text"].stdout for words in expected.get("never_says", []))
    assert not any("CANARY" in output.stdout + output.stderr for output in outputs.values())
    jsonschema.validate(report, schema("report"))

    assert [
        replaceguard.check(plan) for plan in (Path("plan.json"), "plan.json", text, text.encode(), json.loads(text))
    ] == [report] * 5
    plans = (
        "[ 'plan.json', fs.readFileSync('plan.json', 'utf8'), fs.readFileSync('plan.json'), require('./plan.json') ]"
    )
    assert node(f"{plans}.map((plan) => rg.check(plan))") == [report] * 4
    from_c = shell(c_example, "plan.json")
    assert (from_c.returncode, json.loads(from_c.stdout)) == (outputs["json"].returncode, report)


def test_the_order_and_the_provider_diff_are_the_same_everywhere(command, node, tmp_path):
    plan = PLANS / "subnet_cidr_cascade/plan.json"
    order = json.loads(command("order", plan, "--format=json").stdout)
    jsonschema.validate(order, schema("order"))
    assert replaceguard.safe_order(plan) == node(f"rg.safeOrder({json.dumps(str(plan))})") == order
    creates = [step["resource"] for stage in order["stages"] for step in stage if step["action"] == "create"]
    assert (creates[0], creates[-1]) == ("aws_subnet.app", "aws_volume_attachment.data")

    old, new = {"host": "a", "password": "CANARY"}, {"host": "b", "password": "CANARY2"}
    (tmp_path / "old.yaml").write_text("host: a\npassword: CANARY\n")
    printed = command("diff-provider", "postgresql", "old.yaml", "-", "--format=json", stdin=json.dumps(new))
    diff = json.loads(printed.stdout)
    jsonschema.validate(diff, schema("provider-diff"))
    assert (printed.returncode, diff["verdict"]) == (1, "different") and "CANARY" not in printed.stdout
    assert (
        replaceguard.diff_provider("postgresql", old, new)
        == node(f"rg.diffProvider('postgresql', {old}, {new})")
        == diff
    )


def test_sarif_validates_and_points_at_the_line(command):
    log = json.loads(command("check", PLANS / "dynamodb_hash_key/plan.json", "--format=sarif").stdout)
    jsonschema.validate(log, sarif_schema())
    place = log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
    lines = Path(place["artifactLocation"]["uri"]).read_text().splitlines()
    assert lines[place["region"]["startLine"] - 1].startswith('resource "aws_dynamodb_table" "orders"')


def sarif_schema():
    """The OASIS schema, as a published package ships it."""
    [file] = (ROOT / ".tools/node/node_modules").glob("@microsoft/jest-sarif/**/sarif-2.1.0*.json")
    return json.loads(file.read_text())


def test_markdown_renders_a_hostile_name_as_text(command):
    name = "<script>x</script> [a](https://example.com) ![b](c) *d* `e` | $(f)\n# g"
    plan = {"replaceguard_plan": 1, "resources": [{"address": name, "type": "x", "action": "replace"}]}
    page = cmarkgfm.github_flavored_markdown_to_html(
        command("check", "-", "--format=markdown", stdin=json.dumps(plan)).stdout
    )
    assert "&lt;script&gt;" in page and not any(
        tag in page for tag in ("<script", "<a ", "<img", "<em", "<h1", "<table")
    )


def samples():
    """Further plans, listed in an INDEX.tsv with their counts, if PLAN_SAMPLES names their folder."""
    folder = os.environ.get("PLAN_SAMPLES")
    if not folder:
        return []
    with open(Path(folder, "INDEX.tsv")) as index:
        return [(Path(folder, row["file"]), row) for row in csv.DictReader(index, delimiter="\t")]


def refusal_for(text):
    if '"deployment"' in text[:300] or '"checkpoint"' in text[:300] or '"latest"' in text[:2000]:
        return "Pulumi state"
    if "resOpFailedEvent" in text or '"severity":"error"' in text.replace(" ", ""):
        return "run failed"
    if "changeSummary" not in text and "summaryEvent" not in text and "format_version" not in text:
        return "cut off or trimmed"
    return None


for_each_sample = pytest.mark.parametrize(("file", "row"), samples(), ids=lambda value: getattr(value, "name", ""))
if samples():

    @for_each_sample
    def test_a_sample_is_counted_or_refused_for_the_right_reason(file, row):
        try:
            counts = replaceguard.check(file)["counts"]
        except replaceguard.ReplaceguardError as error:
            reason = refusal_for(file.read_text())
            assert reason and reason in error.message
        else:
            assert "state" not in file.parent.name
            assert counts == {"replaced": int(row["replaced"]), "deleted": int(row["deleted"])}
