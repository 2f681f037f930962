import contextlib
import ctypes
import os
import resource
import signal
import sys
import threading
import time

from salt.exceptions import CommandExecutionError


def throw():
    raise ValueError("thrown")


def report():
    raise CommandExecutionError("disk full")


def leave():
    sys.exit(0)


def crash():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    ctypes.string_at(0)


def unwritable():
    return {"a": [object()]}


def cycle():
    items = []
    items.append(items)
    return items


def huge():
    return "x" * (65 << 20)


def scribble():
    os.write(4, b"noise\n")


def retcode():
    __context__["retcode"] = 3
    return "ran"


def ask_for_input():
    return input()


def recurse():
    return __salt__["slsutil.renderer"](string="{{ salt['bad.recurse']() }}")


def missing():
    return __salt__["no.such"]()


def chatter():
    print('{"value": "loud"}\n' * 10000)
    os.system("echo from a child")
    return "quiet"


def linger():
    threading.Thread(target=time.sleep, args=(600,)).start()
    return os.getpid()


def lose_patience():
    def give_up(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, give_up)
    sleep = __salt__["test.sleep"]
    with contextlib.suppress(TimeoutError):
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        sleep(0.5)
    return __salt__["test.echo"]("the right answer")
