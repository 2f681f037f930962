"""How Salt reaches its daemons."""
