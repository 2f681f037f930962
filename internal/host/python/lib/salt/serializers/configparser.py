"""INI files."""

from salt.serializers import Format

available = True
serialize, deserialize = Format("configparser").serialize, Format("configparser").deserialize
