"""An extension whose other system is a folder."""
