"""A list of names in a file, standing in for a database."""

import fcntl


def enter(path: str, name: str) -> int:
    """Add a name unless it is there, and return its number."""
    with open(path, "a+", encoding="utf-8") as ledger:
        fcntl.flock(ledger, fcntl.LOCK_EX)
        ledger.seek(0)
        names = ledger.read().splitlines()
        if name not in names:
            names.append(name)
            ledger.write(name + "\n")
        return names.index(name) + 1
