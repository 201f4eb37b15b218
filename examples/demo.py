"""`make demo`: one innocent edit on a real Pulumi engine, without the guard and with it. The cloud is a folder."""

import json
import os
import sys
import tempfile
from pathlib import Path

import pulumi
from pulumi import automation
from replaceguard import assert_no_replace

ROOT = Path(__file__).parent.parent.resolve()
CLUSTER = "azure:containerservice/kubernetesCluster:KubernetesCluster"
# As Azure once did: it picks a disk size, the provider takes that for a change, and a create overwrites.
QUIRKS = {
    CLUSTER: {
        "force_new": ["agentPoolProfile.osDiskSizeGb"],
        "fills": {"agentPoolProfile.osDiskSizeGb": 30},
        "overwrites": True,
    }
}


def set_up(folder: Path) -> None:
    plugin = folder / "home/plugins/resource-azure-v1.0.0/pulumi-resource-azure"
    for needed in (plugin.parent, folder / "objects"):
        needed.mkdir(parents=True)
    plugin.symlink_to(
        ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / os.environ.get("PROFILE", "debug") / "test-cloud"
    )
    (folder / "quirks.json").write_text(json.dumps(QUIRKS))
    os.environ.update(
        PATH=f"{ROOT / '.tools/any-pulumi'}{os.pathsep}{os.environ['PATH']}",
        PULUMI_HOME=str(folder / "home"),
        PULUMI_BACKEND_URL=folder.as_uri(),
        PULUMI_CONFIG_PASSPHRASE="demo",
        PULUMI_SKIP_UPDATE_CHECK="true",
        PULUMI_IGNORE_AMBIENT_PLUGINS="true",
        TEST_CLOUD=str(folder),
    )


def deploy(team: str, *, guarded: bool, quietly: bool = False) -> None:
    def program() -> None:
        inputs = {"name": "prod-aks", "agentPoolProfile": {"count": 3}, "tags": {"team": team}}
        cluster = pulumi.CustomResource(CLUSTER, "aks", inputs, pulumi.ResourceOptions(version="1.0.0"))
        if guarded:
            assert_no_replace(cluster)

    lines: list[str] = []
    stack = automation.create_or_select_stack("dev", "demo", program)
    try:
        stack.up(on_output=lines.append, suppress_progress=True)
    except automation.CommandError:
        lines = lines[lines.index("Diagnostics:") :]
    if not quietly:
        print("\n".join(f"    {line}" for line in lines if "(0s)" not in line))


def tell(heading: str, *, guarded: bool) -> bool:
    print(f"\n== {heading}\n\nDeploying a cluster. Then one tag changes, from team=web to team=shop.\n", flush=True)
    with tempfile.TemporaryDirectory() as name:
        set_up(Path(name))
        deploy("web", guarded=guarded, quietly=True)
        before = [file.read_text() for file in Path(name, "objects").iterdir()]
        deploy("shop", guarded=guarded)
        survived = len(before) == 1 and before == [file.read_text() for file in Path(name, "objects").iterdir()]
    print("The cluster is untouched." if survived else "Pulumi reports success, and THE CLUSTER IS GONE.")
    return survived


if __name__ == "__main__":
    outcomes = tell("Without replaceguard", guarded=False), tell("With assert_no_replace(cluster)", guarded=True)
    sys.exit(0 if outcomes == (False, True) else 1)
