"""Deploys a guarded stack with Automation API: `python deploy.py ZONE`.

The calls go inside the program. `up` has no preview, so the guard stops the real run before the replacement.
"""

import sys

import pulumi
from pulumi import automation
from replaceguard import STATEFUL, assert_no_replace


def program() -> None:
    assert_no_replace(STATEFUL)
    # With the AWS SDK, this is aws.ebs.Volume.
    pulumi.CustomResource("aws:ebs/volume:Volume", "data", {"availabilityZone": sys.argv[1], "size": 10})


stack = automation.create_or_select_stack("dev", "shop", program)
try:
    stack.up(on_output=print)
except automation.CommandError:
    sys.exit(1)
