"""Appends what it gets to files in tally.folder. While that is missing it only logs, as Salt's returners do."""

import json
import logging
import os

import salt.returners

log = logging.getLogger(__name__)


def _path(name, ret=None):
    options = salt.returners.get_returner_options("tally", ret, {"folder": "folder"}, __salt__=__salt__, __opts__=__opts__)
    return os.path.join(options["folder"], name)


def _append(path, *items):
    if "poison" in json.dumps(items):
        raise ValueError("it cannot be stored")
    try:
        with open(path, "a") as out:
            out.writelines(json.dumps(item) + "\n" for item in items)
    except FileNotFoundError:
        log.critical("the folder is away")


def returner(ret):
    # Like a connection, which real returners keep and do not compare with the next job's settings.
    _append(globals().setdefault("_opened", __context__.setdefault("opened", _path("returns", ret))), ret)


def event_return(events):
    _append(_path("events"), *events)


def prep_jid(nocache=False, passed_jid=None):
    return passed_jid


def save_load(jid, load, minions=None):
    _append(_path(jid), load)


def get_load(jid):
    return os.path.exists(_path(jid))
