"""The real AWS provider on moto: bridged into Pulumi as a parameterized package, and under OpenTofu."""

import base64
import json
import shutil

import boto3
import pytest
from harness.scenario import Player
from harness.servers import aws_provider
from harness.stack import Stack
from harness.tools import COMMAND, ROOT, clean_environment, run, tool

pytestmark = pytest.mark.real
KEYS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}


def client(service, endpoint):
    return boto3.client(
        service, "us-east-1", endpoint_url=endpoint, aws_access_key_id="test", aws_secret_access_key="test"
    )


@pytest.mark.parametrize("language", ["python", "node"])
def test_a_table_with_a_row_survives(language, tmp_path, moto):
    stack, dynamodb = Stack(tmp_path, language), client("dynamodb", moto)
    stack.environment |= KEYS | {"AWS_ENDPOINT_URL": moto}
    stack.install_plugin(
        "resource", "terraform-provider", "0.0.1", tool("terraform-bridge/pulumi-resource-terraform-provider")
    )
    parameter = {"local": {"path": str(aws_provider())}, "includes": ["aws_dynamodb_table"], "providerName": "aws"}
    skips = dict.fromkeys(["skipCredentialsValidation", "skipMetadataApiCheck", "skipRequestingAccountId"], "true")
    table = {
        "name": "orders",
        "billingMode": "PAY_PER_REQUEST",
        "hashKey": "id",
        "attributes": [{"name": "id", "type": "S"}],
    }

    def rows():
        if dynamodb.list_tables()["TableNames"] != ["orders"]:
            return {}
        if not filled:
            filled.append(dynamodb.put_item(TableName="orders", Item={"id": {"S": "first"}}))
        return {row["id"]["S"]: ("row", "") for row in dynamodb.scan(TableName="orders")["Items"]}

    filled = []
    rekeyed = {
        "orders.props.hashKey": "key",
        "orders.props.attributes": [{"name": "key", "type": "S"}],
        "orders.props.tags": {"team": "shop"},
    }
    says = ['{hash_key|hashKey}: "id" -> "key"', "every item in the table", "tags are harmless"]
    scenario = {
        "bridged": {
            "aws": {
                "base": "0.0.1",
                "version": "6.46.0",
                "parameter": base64.b64encode(json.dumps(parameter).encode()).decode(),
            }
        },
        "resources": {
            "provider": {
                "type": "pulumi:providers:aws",
                "props": {"region": "us-east-1", "endpoints": json.dumps([{"dynamodb": moto}]), **skips},
            },
            "orders": {
                "type": "aws:index/dynamodbTable:DynamodbTable",
                "props": table,
                "options": {"provider": "provider", "deleteBeforeReplace": True},
            },
        },
        "steps": [
            {},
            {
                "set": rekeyed | {"calls": [{"target": "STATEFUL"}]},
                "expect": "block",
                "finding": "orders: edit",
                "says": says,
                "never_says": ["a guess"],
            },
            {
                "set": {"orders.props": table, "provider.safe": True, "provider.props.region": "eu-west-1"},
                "expect": "block",
                "finding": "provider: provider",
            },
        ],
    }
    try:
        Player(stack, scenario, rows).play()
    finally:
        # The engine's own copy of the bridge leaves the Terraform provider running.
        for link in run(["find", "/proc", "-maxdepth", "2", "-name", "cwd", "-lname", stack.project]).stdout.split():
            run(["sh", "-c", f"kill {link.split('/')[2]}"])
    assert rows() == {"first": ("row", "")}


def test_the_terraform_gate_stops_a_real_plan(tmp_path, moto):
    project = shutil.copytree(ROOT / "examples/terraform", tmp_path / "project")
    mirror = tmp_path.joinpath("mirror/registry.opentofu.org", *aws_provider().parts[-5:])
    mirror.parent.mkdir(parents=True)
    mirror.symlink_to(aws_provider())
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/tofu").symlink_to(tool("conda/bin/tofu"))
    environment = clean_environment(tmp_path) | KEYS | {"AWS_ENDPOINT_URL": moto}
    environment["PATH"] = f"{tmp_path / 'bin'}:{COMMAND.parent}:{environment['PATH']}"
    options = {"cwd": project, "env": environment}

    def volumes():
        return [volume["VolumeId"] for volume in client("ec2", moto).describe_volumes()["Volumes"]]

    run([tmp_path / "bin/tofu", "init", f"-plugin-dir={tmp_path / 'mirror'}"], check=True, **options)
    run(["./gate.sh", "-var=zone=us-east-1a"], check=True, **options)
    before = volumes()
    blocked = run(["./gate.sh", "-var=zone=us-east-1b"], **options)

    assert blocked.returncode == 1 and 'availability_zone: "us-east-1a" -> "us-east-1b"' in blocked.stdout
    assert "main.tf:9" in blocked.stdout
    assert len(before) == 1 and volumes() == before
