name: ripgrep
description: Installs ripgrep, which the search scenarios need.
runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ runner.temp }}
      # Unpacked, not installed: a plugin's repository should ask for no privilege, even in CI.
      run: |
        apt-get download ripgrep
        dpkg --extract ripgrep_*.deb ripgrep
        echo "$PWD/ripgrep/usr/bin" >> "$GITHUB_PATH"
