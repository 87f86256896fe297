"""Ends a process that we started, with everything that it started."""

import os
import signal
import subprocess
from typing import Any

from .child.descendants import end_descendants


def end_tree(process: "subprocess.Popen[Any]") -> None:
    if process.poll() is not None:
        return  # its id may be somebody else's by now
    if os.name == "nt":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        process.send_signal(signal.SIGSTOP)  # or it may start another child after the last has been ended
        end_descendants(process.pid)
        process.kill()
    process.wait()
