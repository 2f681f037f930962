import http.server
import json
import os
import tempfile
import threading
import unittest

import salt.utils.files
import salt.utils.http


class Echo(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        self.send_response(404 if self.path == "/missing" else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps([self.path, body, self.headers["Authorization"]]).encode())

    def log_message(self, *_):
        pass


class HTTPTest(unittest.TestCase):
    def setUp(self):
        server = http.server.HTTPServer(("127.0.0.1", 0), Echo)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}"

    def test_a_request_is_sent_and_decoded(self):
        got = salt.utils.http.query(self.url + "/a", "POST", {"q": "x y"}, {"k": 1}, username="u", password="p", decode=True, status=True)
        self.assertEqual((got["status"], got["dict"]), (200, ["/a?q=x+y", "k=1", "Basic dTpw"]))

    def test_a_failure_is_returned(self):
        got = salt.utils.http.query(self.url + "/missing", "POST")
        self.assertEqual((got["status"], got["error"]), (404, "HTTP 404: Not Found"))

    def test_an_unknown_argument_is_not_passed_over(self):
        with self.assertRaisesRegex(TypeError, "data_file"):
            salt.utils.http.query(self.url, data_file="x")


class FilesTest(unittest.TestCase):
    def test_a_locked_write_replaces_the_content(self):
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "file")
            for text in ("a long text", "é"):
                with salt.utils.files.flopen(path, "w") as out:
                    out.write(text)
            with salt.utils.files.fopen(path, "rb") as written:
                self.assertEqual(written.read(), "é".encode())
