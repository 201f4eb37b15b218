#!/bin/sh
# Applies a plan only if replaceguard allows it. Arguments go to `tofu plan`. With Terraform, replace the two `tofu`.
set -eu
tofu plan -input=false -out=plan "$@"
replaceguard check plan
tofu apply -input=false plan
