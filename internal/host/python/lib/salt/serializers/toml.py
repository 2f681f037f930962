"""TOML."""

from salt.serializers import Format

available = True
serialize, deserialize = Format("toml").serialize, Format("toml").deserialize
