"""Runs two inline programs at once, of which only one guards. `../node/inline.mjs` is its twin.

The backend and the approval are only in each workspace's environment, as they often are in a service.
"""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pulumi
from pulumi import automation
from replaceguard import assert_no_replace

ZONE, CODE = sys.argv[1:]
WORKSPACE = {
    name: os.environ.pop(name)
    for name in ("PULUMI_BACKEND_URL", "PULUMI_HOME", "PULUMI_CONFIG_PASSPHRASE", "TEST_CLOUD")
}


def deploy(name):
    def program():
        group = pulumi.ComponentResource("shop:index:Group", "group")
        db = pulumi.CustomResource(
            "aws:rds/instance:Instance", name, {"name": name, "zone": ZONE}, pulumi.ResourceOptions(parent=group)
        )
        assert_no_replace(db if name == "guarded" else pulumi.CustomResource("acme:index:Thing", "other"))

    options = automation.LocalWorkspaceOptions(env_vars=WORKSPACE | {"REPLACEGUARD_ALLOW": CODE})
    try:
        return automation.create_or_select_stack(name, "shop", program, opts=options).up().summary.result
    except automation.CommandError as error:
        return str(error)


with ThreadPoolExecutor() as pool:
    print(json.dumps(list(pool.map(deploy, ["guarded", "free"]))))
