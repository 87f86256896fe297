"""Runs nox, after installing it and uv into `.tools/`. Needs only Python 3.11 or later: `python3 dev.py --list`."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".tools"
PROGRAMS = TOOLS / ("Scripts" if os.name == "nt" else "bin")


def set_up_tools() -> None:
    import tomllib

    requirements = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["dependency-groups"]["tools"]
    stamp, wanted = TOOLS / "installed.txt", "\n".join([str(ROOT), *requirements])
    if stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return
    print(f"Installing {' and '.join(requirements)} into {TOOLS.name}/", file=sys.stderr)
    shutil.rmtree(TOOLS, ignore_errors=True)
    subprocess.run([sys.executable, "-m", "venv", TOOLS], check=True)
    subprocess.run([PROGRAMS / "python", "-m", "pip", "install", "--quiet", *requirements], check=True)
    stamp.write_text(wanted, encoding="utf-8")


def main() -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("dev.py: this needs Python 3.11 or later")
    try:
        set_up_tools()
    except subprocess.CalledProcessError:
        sys.exit("dev.py: could not install nox and uv; see above (on Debian, `venv` is in the package python3-venv)")
    except KeyboardInterrupt:
        sys.exit("dev.py: interrupted")
    command = [str(PROGRAMS / "nox"), "--noxfile", str(ROOT / "noxfile.py"), *sys.argv[1:]]
    if os.name != "nt":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # nox gets it too, and cleans up
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
