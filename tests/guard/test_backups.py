"""Commands with which people keep and restore their home, read beside the repositories and archives that they name."""

import pytest

BARE = "git --git-dir=$HOME/.dot --work-tree=$HOME"
DOTFILES = "unset GIT_DIR; git init -q --bare ~/.dot"
WHOLE = "unset GIT_DIR; git init -q ~; echo '*.tmp' > ~/.gitignore"
COPY = "rsync -a --exclude 'state.db*' ~/.hermes/ copy/; rm -r ~/.hermes/skills/tidy"
OLDER = f"{COPY}; echo Old. > copy/SOUL.md; touch -d 2020-01-01 copy/SOUL.md"
TAR = "tar cf h.tar -C ~ .hermes/.env .hermes/logs; echo .hermes/logs/old.log > list; echo .env > not"
ZIP = "cd; zip -qr work/h.zip .hermes/memories .hermes/logs"


@pytest.mark.parametrize(
    ("first", "command", "ruling"),
    [
        (DOTFILES, f"cd; {BARE} clean -fdx", "block"),
        (DOTFILES, f"cd /; {BARE} stash -a", "block"),
        (DOTFILES, "cd; GIT_DIR=~/.dot GIT_WORK_TREE=~ git clean -fd", "block"),
        (DOTFILES, f"{BARE} clean -fdx", "pass"),
        (DOTFILES, f"cd; {BARE} clean -ndx", "pass"),
        (f"{DOTFILES}; echo .hermes >> ~/.dot/info/exclude", f"cd; {BARE} clean -fd", "pass"),
        (WHOLE, "git -C ~ clean -fdX", "block"),
        (WHOLE, "git clean -fdX", "pass"),
        (f"{WHOLE}; echo '*' > ~/.hermes/.gitignore", "git -C ~ clean -fd", "pass"),
        (f"{WHOLE}; printf '*\\n!SOUL.md' > ~/.hermes/.gitignore", "git -C ~ clean -fd", "block"),
        (COPY, "rsync -a copy/ ~/.hermes/", "pass"),
        (COPY, "rsync -aI copy/ ~/.hermes/", "block"),
        (OLDER, "rsync -au copy/ ~/.hermes/", "pass"),
        (OLDER, "rsync -a copy/ ~/.hermes/", "approve"),
        (TAR, "tar xf h.tar -C ~", "block"),
        (TAR, "tar xf h.tar -C ~ -T list", "pass"),
        (TAR, "tar xfX h.tar not -C ~", "pass"),
        (ZIP, "unzip -qo h.zip .hermes/memories/MEMORY.md -d ~", "approve"),
        (ZIP, "unzip -qo h.zip '*.log' -d ~", "pass"),
    ],
)
def test_a_ruling(lab, first, command, ruling):
    assert (lab.bash(first), lab.ruling(command)) == ("", ruling)
