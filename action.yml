name: Offcuts
description: Certifies a Hermes plugin on real Hermes builds, or gates a change to Hermes. For Ubuntu, with Python 3.11 or later.
inputs:
  command:
    description: One of certify, merge and gate.
    default: certify
  plugin:
    description: For certify, a folder, a project, a wheel, a git URL or a PyPI name.
    default: .
  hermes:
    description: For certify, the builds (by default, the official releases). For gate, the tree (by default, this checkout).
    default: ""
  baseline:
    description: For gate, a build, or a file that `offcuts gate --accept` wrote.
    default: ""
  reports:
    description: For merge, a folder that holds the results of several certify jobs.
    default: ""
  arguments:
    description: Further arguments for the command, one on each line, such as `--env=API_KEY=unused`.
    default: ""
outputs:
  results:
    description: A folder with summary.md and, after certify or merge, report.json, junit.xml and badge.svg.
    value: ${{ steps.offcuts.outputs.results }}
runs:
  using: composite
  steps:
    - id: offcuts
      shell: bash
      # Inputs arrive as variables, so that none is ever read as a command.
      env:
        COMMAND: ${{ inputs.command }}
        PLUGIN: ${{ inputs.plugin }}
        BUILDS: ${{ inputs.hermes }}
        BASELINE: ${{ inputs.baseline }}
        REPORTS: ${{ inputs.reports }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: bash "$GITHUB_ACTION_PATH/.github/actions/offcuts.sh"
