"""Asks PAM about the user and password that stdin holds as JSON, and answers in JSON.

It runs on Python 3.6 too, which is RHEL 8's.
"""

import contextlib
import ctypes
import grp
import json
import os
import pwd
import sys
from typing import Any, Sequence

PROMPT_ECHO_OFF = 1
DISALLOW_EMPTY_PASSWORD = 1


class Message(ctypes.Structure):
    _fields_ = (("style", ctypes.c_int), ("text", ctypes.c_char_p))


class Response(ctypes.Structure):
    _fields_ = (("text", ctypes.c_void_p), ("code", ctypes.c_int))


Converse = ctypes.CFUNCTYPE(
    ctypes.c_int,
    ctypes.c_int,
    ctypes.POINTER(ctypes.POINTER(Message)),
    ctypes.POINTER(ctypes.POINTER(Response)),
    ctypes.c_void_p,
)


class Conversation(ctypes.Structure):
    _fields_ = (("converse", Converse), ("data", ctypes.c_void_p))


def admits(service: bytes, config_dir: bytes, user: bytes, password: bytes) -> bool:
    libc, pam = ctypes.CDLL(None), ctypes.CDLL("libpam.so.0", ctypes.RTLD_GLOBAL)
    libc.calloc.restype = ctypes.POINTER(Response)
    libc.strdup.restype = ctypes.c_void_p

    def converse(count: int, messages: Any, responses: Any, _: Any) -> int:
        # PAM frees the responses, so they must come from C's allocator.
        responses[0] = libc.calloc(
            ctypes.c_size_t(count), ctypes.c_size_t(ctypes.sizeof(Response))
        )
        for i in range(count):
            if messages[i].contents.style == PROMPT_ECHO_OFF:
                responses[0][i].text = libc.strdup(password)
        return 0

    handle, conversation = ctypes.c_void_p(), Conversation(Converse(converse), None)
    if config_dir:
        status = pam.pam_start_confdir(
            service, user, ctypes.byref(conversation), config_dir, ctypes.byref(handle)
        )
    else:
        status = pam.pam_start(
            service, user, ctypes.byref(conversation), ctypes.byref(handle)
        )
    if status:
        sys.exit(f"pam_start failed with status {status}")
    status = pam.pam_authenticate(handle, DISALLOW_EMPTY_PASSWORD) or pam.pam_acct_mgmt(
        handle, 0
    )
    pam.pam_end(handle, status)
    return bool(status == 0)


def groups_of(user: str) -> Sequence[str]:
    names = []
    with contextlib.suppress(KeyError):
        for number in os.getgrouplist(user, pwd.getpwnam(user).pw_gid):
            with contextlib.suppress(KeyError):
                names.append(grp.getgrgid(number).gr_name)
    return names


def main() -> None:
    question = json.loads(sys.stdin.buffer.read())
    # PAM modules may print, and must not be able to write the answer.
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)
        admitted = admits(
            *(
                question[key].encode()
                for key in ("service", "config_dir", "user", "password")
            )
        )
        json.dump(
            {
                "admitted": admitted,
                "groups": groups_of(question["user"]) if admitted else [],
            },
            answer,
        )


main()
