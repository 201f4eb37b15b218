name: replaceguard
description: Fails the job if a Pulumi, Terraform or OpenTofu plan replaces something guarded, and writes the job summary.
branding: { icon: shield, color: red }
inputs:
  plan:
    description: The plan file. Without it, the Pulumi project in the working directory is previewed.
    default: ""
  stack:
    description: The Pulumi stack to preview, or the Terraform workspace that the plan is for.
    default: ""
  allow:
    description: Approval codes, separated by commas.
    default: ""
  working-directory:
    description: Where to run, and to look for replaceguard.toml.
    default: "."
runs:
  using: composite
  steps:
    # Built from the action's own source, so that the ref in `uses:` is the version that runs.
    - name: Install replaceguard
      shell: bash
      run: command -v replaceguard || cargo install --quiet --locked --path "$GITHUB_ACTION_PATH/core/cli"
    - name: Check the plan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PLAN: ${{ inputs.plan }}
        STACK: ${{ inputs.stack }}
        ALLOW: ${{ inputs.allow }}
      run: >-
        replaceguard check --format=github --summary="$GITHUB_STEP_SUMMARY"
        ${STACK:+"--stack=$STACK"} ${ALLOW:+"--allow=$ALLOW"} -- ${PLAN:+"$PLAN"}
