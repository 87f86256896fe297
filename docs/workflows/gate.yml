# For Hermes's repository. Replace OWNER/offcuts@COMMIT with this repository and a commit of it.
name: Gate

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: OWNER/offcuts@COMMIT
        with:
          command: gate
          baseline: .github/offcuts-baseline.json
