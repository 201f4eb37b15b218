"""The examples, with the real provider SDKs, on the test cloud."""

import os
import shutil

import pytest
from harness.stack import Stack
from harness.tools import BUILD, PYTHON_PACKAGE, ROOT, run, tool

pytestmark = pytest.mark.engine
EXAMPLES = ROOT / "examples"
QUIRKS = {
    "gcp:container/cluster:Cluster": {"force_new": ["description"]},
    "gcp:sql/databaseInstance:DatabaseInstance": {"force_new": ["region"]},
    "kubernetes:core/v1:Namespace": {"identity": ["metadata.name"]},
    "aws:rds/instance:Instance": {"force_new": ["availabilityZone"]},
    "aws:ebs/volume:Volume": {"force_new": ["availabilityZone"], "identity": []},
}


def blocks(stack, first, second, says):
    stack.set_quirks(QUIRKS)
    stack.set_config(first)
    stack.pulumi("up", "--skip-preview", check=True)
    before = stack.objects()
    stack.set_config(second)
    for command in (["preview"], ["up", "--skip-preview"]):
        outcome = stack.pulumi(*command)
        assert outcome.code != 0 and says in outcome.output, outcome.output
    assert before and stack.objects() == before


def with_sdk_plugins(stack, gcp):
    stack.install_plugin("resource", "gcp", gcp, BUILD / "test-cloud")
    stack.install_plugin("resource", "kubernetes", "4.34.2", BUILD / "test-cloud")


def test_python(tmp_path):
    options = {"env": os.environ | {"MYPYPATH": str(PYTHON_PACKAGE)}, "cwd": ROOT, "check": True, "timeout": 900}
    for files in (["examples/python/__main__.py"], ["examples/automation/deploy.py", "examples/demo.py"]):
        run(
            [
                tool("python/bin/mypy"),
                "--python-executable",
                tool("sdks/bin/python"),
                f"--cache-dir={tmp_path / 'mypy'}",
                *files,
            ],
            **options,
        )
    stack = Stack(tmp_path, "python")
    with_sdk_plugins(stack, "10.2.0")
    [site] = tool("sdks/lib").glob("*/site-packages")
    shutil.copy(EXAMPLES / "python/__main__.py", stack.project)
    # Hidden from `python -m pip`, so that the language host does not ask for the plugins of all the SDKs there.
    (stack.project / "sitecustomize.py").write_text(
        f"import sys\nif sys.orig_argv[1:2] != ['-m']: sys.path.append({str(site)!r})\n"
    )
    stack.environment["PYTHONPATH"] += f"{os.pathsep}{stack.project}"
    blocks(stack, {}, {"shop:region": "us-east1"}, 'region: "europe-west1" -> "us-east1"')


def test_typescript(tmp_path):
    stack = Stack(tmp_path, "node")
    with_sdk_plugins(stack, "10.1.0")
    run(
        [
            tool("node/node_modules/.bin/tsc"),
            "-p",
            EXAMPLES / "typescript",
            "--rootDir",
            EXAMPLES / "typescript",
            "--outDir",
            stack.project,
        ],
        check=True,
    )
    blocks(stack, {}, {"shop:description": "Production"}, 'description: not set -> "Production"')


def test_go_through_the_c_header(tmp_path):
    stack = Stack(tmp_path, "go")
    environment = os.environ | {"CGO_LDFLAGS": f"-L{BUILD} -Wl,-rpath,{BUILD}"}
    run(
        ["go", "build", "-o", stack.project / "program", "."],
        cwd=EXAMPLES / "go",
        env=environment,
        check=True,
        timeout=900,
    )
    blocks(stack, {"shop:zone": "a"}, {"shop:zone": "b"}, 'AvailabilityZone: pulumi.String("a")')


def test_automation_api(tmp_path):
    stack = Stack(tmp_path, "inline")
    stack.set_quirks(QUIRKS)
    deploy = (tool("program/bin/python"), EXAMPLES / "automation/deploy.py")
    stack.run(*deploy, "a", check=True)
    before = stack.objects()
    outcome = stack.run(*deploy, "b")
    assert outcome.code == 1 and "everything on the disk" in outcome.output, outcome.output
    assert before and stack.objects() == before
