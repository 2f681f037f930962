"""Answers each hook named relay with an event, and notes each of its starts."""

import os

import salt.utils.event


def start(pids):
    bus = salt.utils.event.get_master_event(__opts__, __opts__["sock_dir"])
    with open(pids, "a") as out:
        print(os.getpid(), file=out)
    for data in bus.iter_events(tag="salt/netapi/hook/relay"):
        try:
            echoed = __salt__["cmd.run"]("echo " + data["post"]["text"])
        except Exception:
            echoed = "refused"
        bus.fire_event({"echoed": echoed, "up": __runners__["manage.present"]()}, "relay/done")  # noqa: F821
