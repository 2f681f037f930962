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
        with self.assertRaisesRegex(TypeError, r"type set, at \['a'\]\[1\]"):
            codec.encode({"value": {"a": [0, {1}]}})

    def test_a_cycle_is_refused(self):
        cycle = []
        cycle.append(cycle)
        with self.assertRaisesRegex(TypeError, "contains itself"):
            codec.encode({"value": cycle})
