"""Uses the parts of the salt package that ask the server."""

import salt.key
import salt.utils.event
import salt.utils.minions


def take():
    bus = salt.utils.event.get_event("master", opts=__opts__)
    bus.subscribe("*/progress", "fnmatch")
    __jid_event__.fire_event({"message": "half way"}, "progress")  # noqa: F821
    bus.fire_event({"n": 1}, "census/taken")
    agents = salt.utils.minions.CkMinions(__opts__)
    return {
        "taken": bus.get_event(tag="census/", wait=0)["n"],
        "progress": bus.get_event(tag="salt/run/" + __jid__ + "/progress", no_block=True)["message"],  # noqa: F821
        "nothing": bus.get_event(tag="census/", wait=0.01),
        "keys": salt.key.get_key(__opts__).list_keys()["minions"],
        "listed": agents.check_minions(["web1", "nobody"], "list"),
        "connected": sorted(agents.connected_ids()),
        "grains": salt.utils.minions.get_minion_data("web1", __opts__)[1]["id"],
    }
