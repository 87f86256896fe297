name: ripgrep
description: Installs ripgrep, which the search scenarios need.
runs:
  using: composite
  steps:
    - shell: bash
      run: sudo apt-get update -qq && sudo apt-get install -y -qq ripgrep
