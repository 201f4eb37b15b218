"""Where the built product and the provisioned tools are. A missing one fails the test that needs it."""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent.resolve()
BUILD = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / os.environ.get("PROFILE", "debug")
COMMAND = BUILD / "replaceguard"
PYTHON_PACKAGE = ROOT / "bindings-python/python"
TIME_LIMIT = 300

# A shell's background job ignores SIGINT, and so would every plugin: the engine then waits 5 seconds for each.
signal.signal(signal.SIGINT, signal.default_int_handler)


def tool(path):
    found = ROOT / ".tools" / path
    assert found.exists(), f"{found} is missing: run `make tools`"
    return found.resolve() if found.is_dir() else found.parent.resolve() / found.name


def clean_environment(home):
    """Nothing of the caller's, so that no test can reach a real account or cluster."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "PYTHONPATH": str(PYTHON_PACKAGE),
        "PULUMI_CONFIG_PASSPHRASE": "test",
        "PULUMI_SKIP_UPDATE_CHECK": "true",
        "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION": "true",
        "PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS": "true",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "CHECKPOINT_DISABLE": "1",
        "KUBECONFIG": os.devnull,
    }


def start(command, **options):
    defaults = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([str(part) for part in command], start_new_session=True, **(defaults | options))


def stop(process):
    """Ends a process that `start` made, with everything in its group."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def run(command, *, stdin=None, timeout=TIME_LIMIT, check=False, **options):
    process = start(command, **options)
    try:
        stdout, stderr = process.communicate(stdin, timeout)
    finally:
        stop(process)
    assert not (check and process.returncode), f"{command} failed:\n{stdout}\n{stderr}"
    return subprocess.CompletedProcess(command, process.returncode, stdout, stderr)
