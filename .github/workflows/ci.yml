name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  offline:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python3 dev.py

  plain:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: ./.github/actions/ripgrep
      - run: python3 dev.py -s plain

  browser:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python3 dev.py -s site

  pins:
    runs-on: ubuntu-latest
    outputs:
      builds: ${{ steps.read.outputs.builds }}
    steps:
      - uses: actions/checkout@v4
      - id: read
        shell: python3 {0}
        run: |
          import json, os, tomllib
          with open("fixture_gen/builds/pins.toml", "rb") as pins:
              builds = [pin["version"] for pin in tomllib.load(pins)["build"] if pin["kind"] != "repackaged"]
          with open(os.environ["GITHUB_OUTPUT"], "a") as output:
              print(f"builds={json.dumps(builds)}", file=output)

  live:
    needs: pins
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        build: ${{ fromJSON(needs.pins.outputs.builds) }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: ./.github/actions/ripgrep
      - run: python3 dev.py -s "live($BUILD)"
        env:
          BUILD: ${{ matrix.build }}
