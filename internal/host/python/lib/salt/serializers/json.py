"""JSON."""

from salt.serializers import Format

available = True
serialize, deserialize = Format("json").serialize, Format("json").deserialize
