"""The part of Salt's Python interface that custom code commonly uses, answered by brine."""
