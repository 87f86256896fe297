#!/usr/bin/env bash
# The one step of action.yml.
set -euo pipefail

tools="$RUNNER_TEMP/offcuts-tools"
results=$(mktemp -d "$RUNNER_TEMP/offcuts-results-XXXXXX")
echo "results=$results" >> "$GITHUB_OUTPUT"
mapfile -t further < <(tr -d '\r' <<< "$ARGUMENTS" | grep .)

if [ ! -x "$tools/bin/offcuts" ]; then
  python3 -m venv "$tools"
  "$tools/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH" uv packaging pytest
fi
if ! command -v rg > /dev/null; then
  (cd "$tools" && apt-get download ripgrep && dpkg --extract ripgrep_*.deb ripgrep)
  PATH="$PATH:$tools/ripgrep/usr/bin"
fi
offcuts="$tools/bin/offcuts"

summarise() {
  "$offcuts" certify --merge "$results/report.json" --markdown --junit "$results/junit.xml" --badge "$results/badge.svg"
}

status=0
case "$COMMAND" in
  certify)
    "$offcuts" certify --json "--hermes=${BUILDS:-official}" "${further[@]}" -- "$PLUGIN" > "$results/report.json" || status=$?
    ;;
  merge)
    mapfile -t shards < <(find "$REPORTS" -name report.json)
    "$offcuts" certify --json --merge "${shards[@]}" > "$results/report.json" || status=$?
    ;;
  gate)
    "$offcuts" gate --markdown "--hermes=${BUILDS:-.}" "--baseline=$BASELINE" "${further[@]}" > "$results/summary.md" || status=$?
    ;;
  *)
    echo "The input 'command' must be certify, merge or gate." >&2
    exit 2
    ;;
esac
if [ -s "$results/report.json" ]; then
  summarise > "$results/summary.md" || status=$?
fi
if [ -s "$results/summary.md" ]; then
  tee -a "$GITHUB_STEP_SUMMARY" < "$results/summary.md"
fi
exit "$status"
