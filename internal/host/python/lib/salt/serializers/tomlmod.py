"""TOML, by its name in Salt 3006."""

from salt.serializers import Format

available = True
serialize, deserialize = Format("toml").serialize, Format("toml").deserialize
