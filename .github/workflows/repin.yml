name: Re-pin

on:
  schedule:
    - cron: "17 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  UPSTREAM: https://github.com/NousResearch/hermes-agent

jobs:
  # This job runs upstream's new code, so it holds no token that can write.
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    outputs:
      tag: ${{ steps.find.outputs.tag }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: ./.github/actions/ripgrep
      - id: find
        run: |
          python3 dev.py -s new-tags -- "$UPSTREAM" > "$RUNNER_TEMP/tags"
          echo "tag=$(tail -n 1 "$RUNNER_TEMP/tags")" >> "$GITHUB_OUTPUT"
      - if: steps.find.outputs.tag != ''
        env:
          TAG: ${{ steps.find.outputs.tag }}
        shell: bash
        run: |
          mkdir "$RUNNER_TEMP/repin"
          python3 dev.py -s repin -- "git:$UPSTREAM@$TAG" | tee "$RUNNER_TEMP/repin/body.md" "$GITHUB_STEP_SUMMARY"
          git add --all
          git diff --cached --binary > "$RUNNER_TEMP/repin/change.patch"
      - if: steps.find.outputs.tag != ''
        uses: actions/upload-artifact@v4
        with:
          name: repin
          path: ${{ runner.temp }}/repin

  propose:
    needs: record
    if: needs.record.outputs.tag != ''
    runs-on: ubuntu-latest
    permissions:
      actions: write
      contents: write
      pull-requests: write
    env:
      TAG: ${{ needs.record.outputs.tag }}
      GH_TOKEN: ${{ secrets.REPIN_TOKEN || github.token }}
      HAS_OWN_TOKEN: ${{ secrets.REPIN_TOKEN != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: repin
          path: ${{ runner.temp }}/repin
      - name: Open the pull request
        shell: bash
        run: |
          branch="repin/$TAG"
          # Only a pull request shows that the work is done. A branch may be left from a run that failed.
          proposed=$(gh pr list --head "$branch" --state all --json isCrossRepository \
            --jq 'map(select(.isCrossRepository | not)) | length')
          if [ "$proposed" != 0 ]; then
            exit 0
          fi
          if ! git ls-remote --exit-code --heads origin "$branch"; then
            git switch --create "$branch"
            git apply --index --exclude='.github/*' "$RUNNER_TEMP/repin/change.patch"
            git -c user.name="github-actions[bot]" -c user.email="github-actions[bot]@users.noreply.github.com" \
              commit --message "Pin Hermes $TAG"
            git push origin "$branch"
          fi
          if ! gh pr create --head "$branch" --title "Pin Hermes $TAG" --body-file "$RUNNER_TEMP/repin/body.md"; then
            echo "::error::No pull request was opened for $branch. Add the secret REPIN_TOKEN; see docs/repinning.md."
            exit 1
          fi
          # A pull request that the default token opens starts no workflow.
          if [ "$HAS_OWN_TOKEN" != true ]; then
            gh workflow run ci.yml --ref "$branch"
          fi
