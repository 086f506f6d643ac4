#!/usr/bin/env bash
# The one step of action.yml: installs toolcrib, audits, and puts the report in the job's summary.
set -euo pipefail

folder=$(mktemp -d "$RUNNER_TEMP/toolcrib.XXXXXX")
python3 -m pip install --quiet --disable-pip-version-check --target "$folder" "${INPUT_PACKAGE:-$GITHUB_ACTION_PATH}"

arguments=(
  ${INPUT_CONFIG:+"--config=$INPUT_CONFIG"}
  ${INPUT_BASELINE:+"--baseline=$INPUT_BASELINE"}
  ${INPUT_BUDGET:+"--budget=$INPUT_BUDGET"}
  ${INPUT_MAX_GROWTH:+"--max-growth=$INPUT_MAX_GROWTH"}
  ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"}
)
while read -r line; do
  [[ -z $line ]] || arguments+=("$line")
done <<<"${INPUT_SOURCES:-}"$'\n'"${INPUT_ARGUMENTS:-}"

# The run after this one says whether a gate failed.
[[ -z ${INPUT_SARIF_FILE:-} ]] || "$folder/bin/toolcrib" audit --format sarif "${arguments[@]}" >"$INPUT_SARIF_FILE" || true

# Not to the log, where a line of someone's tool description could pass for a command to the runner.
"$folder/bin/toolcrib" audit --format markdown "${arguments[@]}" >>"$GITHUB_STEP_SUMMARY"
