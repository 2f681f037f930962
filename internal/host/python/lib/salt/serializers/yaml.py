"""YAML."""

from salt.serializers import Format

available = True
serialize, deserialize = Format("yaml").serialize, Format("yaml").deserialize
