import datetime
import decimal
import math
import unittest

from brine_worker import codec


class CodecTest(unittest.TestCase):
    def test_values_come_back_whole(self):
        for value in (None, True, 10**30, "é😀", "\udcff", b"\x00\xff", math.inf, {1: "a", (1, ("b",)): []}, {"$brine:bytes": "x"}):
            with self.subTest(value=ascii(value)):
                self.assertEqual(codec.decode(codec.encode({"value": value})), {"value": value})

    def test_marks_are_dropped(self):
        self.assertEqual(codec.decode(b'[{"$brine:text":["a;b",[0,3,0,null]]}]'), ["a;b"])

    def test_a_refusal_says_where(self):
        with self.assertRaisesRegex(TypeError, r"type object, at \['a'\]\[1\]"):
            codec.encode({"value": {"a": [0, object()]}})

    def test_what_salt_passes_on_becomes_plain(self):
        sent = [{"b", "a"}, {"k": 1}.keys(), datetime.date(2026, 1, 2), decimal.Decimal("1.10")]
        self.assertEqual(codec.decode(codec.encode({"value": sent}))["value"], [["a", "b"], ["k"], "2026-01-02", "1.10"])

    def test_a_cycle_is_refused(self):
        cycle = []
        cycle.append(cycle)
        with self.assertRaisesRegex(TypeError, "contains itself"):
            codec.encode({"value": cycle})
