import os
import tempfile
import unittest

import salt.utils.files


class FilesTest(unittest.TestCase):
    def test_a_locked_write_replaces_the_content(self):
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "file")
            for text in ("a long text", "é"):
                with salt.utils.files.flopen(path, "w") as out:
                    out.write(text)
            with salt.utils.files.fopen(path, "rb") as written:
                self.assertEqual(written.read(), "é".encode())
