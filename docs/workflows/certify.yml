# For a plugin's repository. Replace OWNER/offcuts@COMMIT with this repository and a commit of it.
name: Certify

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  certify:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        builds: [">=0.13,<0.17", ">=0.17,<0.20"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - id: offcuts
        uses: OWNER/offcuts@COMMIT
        with:
          hermes: ${{ matrix.builds }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ strategy.job-index }}
          path: ${{ steps.offcuts.outputs.results }}

  report:
    needs: certify
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      - id: offcuts
        uses: OWNER/offcuts@COMMIT
        with:
          command: merge
          reports: shards
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: certificate
          path: ${{ steps.offcuts.outputs.results }}
