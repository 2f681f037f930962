"""Sends one event, and waits. It fails for as long as a file is missing."""

import os
import subprocess
import time


def start(needs):
    os.stat(needs)
    child = subprocess.Popen(["sleep", "600"])
    __salt__["event.send"]("greeter/up", {"pids": [os.getpid(), child.pid]})
    time.sleep(600)
