name: toolcrib audit
description: Fail the job when tool definitions cost too many tokens, or have faults that a model will trip on

inputs:
  sources:
    description: The files or folders of tool definitions, one a line
  config:
    description: A toolcrib.toml or a client's config, whose servers are started and audited
  baseline:
    description: An earlier report, from `toolcrib audit --format json`
  budget:
    description: The most tokens that the definitions may cost, such as 20k
  max-growth:
    description: How much they may have grown since the baseline
  fail-on:
    description: The least severity of a finding that fails the job, such as warning
  sarif-file:
    description: Where to write the findings as SARIF too, for a later step to upload
  arguments:
    description: More arguments for `toolcrib audit`, one a line
  package:
    description: What pip installs, such as the path or URL of a wheel. By default, the action's own source is built

runs:
  using: composite
  steps:
    # Inputs travel as variables, so that none is read as shell code.
    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/packaging/audit-action.sh"
      env:
        INPUT_SOURCES: ${{ inputs.sources }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_BUDGET: ${{ inputs.budget }}
        INPUT_MAX_GROWTH: ${{ inputs.max-growth }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_PACKAGE: ${{ inputs.package }}
