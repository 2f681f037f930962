"""Agents' keys, through the wheel's functions. It works on the server only."""

from __future__ import annotations

from typing import Any

from brine_worker import scope


def _wheel(function: str, **kwargs: Any) -> Any:
    return scope.ask("invoke", kind="wheel", name=f"key.{function}", args=[], kwargs=kwargs)


def _decide(function: str, match: Any, match_dict: Any, **options: bool) -> Any:
    chosen = match_dict if match is None else match
    return _wheel(function, match=chosen, **options) if chosen else {}


class Key:
    ACC, PEND, REJ, DEN = "minions", "minions_pre", "minions_rejected", "minions_denied"

    def __init__(self, opts: Any, io_loop: Any = None) -> None:
        self.opts = opts

    def __enter__(self) -> Key:
        return self

    def __exit__(self, *_: object) -> None:
        """There is no connection to close."""

    def all_keys(self) -> Any:
        return _wheel("list_all")

    def list_keys(self) -> Any:
        return {group: ids for group, ids in self.all_keys().items() if group != "local"}

    def list_status(self, match: str) -> Any:
        return _wheel("list", match=match)

    def name_match(self, match: Any) -> Any:
        return _wheel("name_match", match=match)

    glob_match = name_match

    def key_str(self, match: Any) -> Any:
        return _wheel("print", match=match)

    def key_str_all(self) -> Any:
        return self.key_str("*")

    def finger(self, match: Any, hash_type: str | None = None) -> Any:
        return _wheel("finger", match=match, hash_type=hash_type)

    def finger_all(self, hash_type: str | None = None) -> Any:
        return self.finger("*", hash_type)

    def accept(self, match: Any = None, match_dict: Any = None, include_rejected: bool = False, include_denied: bool = False) -> Any:
        return _decide("accept", match, match_dict, include_rejected=include_rejected, include_denied=include_denied)

    def reject(self, match: Any = None, match_dict: Any = None, include_accepted: bool = False, include_denied: bool = False) -> Any:
        return _decide("reject", match, match_dict, include_accepted=include_accepted, include_denied=include_denied)

    def delete_key(self, match: Any = None, match_dict: Any = None, **_: Any) -> Any:
        return _decide("delete", match, match_dict)

    def accept_all(self) -> Any:
        self.accept("*")
        return self.list_keys()

    def reject_all(self) -> Any:
        self.reject("*")
        return self.list_keys()


def get_key(opts: Any) -> Key:
    return Key(opts)
