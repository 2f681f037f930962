import types
import unittest

from salt import exceptions
from salt.utils import decorators, dictdiffer, functools, versions

library = types.SimpleNamespace(__version__="2.10")
json = None


class VersionsTest(unittest.TestCase):
    def test_numbers_are_compared_as_numbers(self):
        self.assertEqual([versions.version_cmp("10.11.6-MariaDB", each) for each in ("8.0.11", "10.11.6-MariaDB", "10.100")], [1, 0, -1])
        self.assertTrue(versions.compare("2:1.0", "<", "1:1.1", ignore_epoch=True))

    def test_a_release_follows_its_candidates(self):
        ordered = ["1.0.dev1", "1.0a1", "1.0rc1", "1.0", "1.0+local", "1.0.post1", "1.10", "1!0.1"]
        self.assertEqual(sorted(set(ordered), key=versions.Version), ordered)
        self.assertEqual(versions.Version("1.0"), "1.0.0")


class DifferTest(unittest.TestCase):
    old = {"same": 1, "gone": 2, "inner": {"same": 1, "moved": "a"}}
    new = {"same": 1, "come": 3, "inner": {"same": 1, "moved": "b"}}

    def test_deep_diff_leaves_out_what_is_the_same(self):
        wanted = {"old": {"inner": {"moved": "a"}}, "new": {"come": 3, "inner": {"moved": "b"}}}
        self.assertEqual(dictdiffer.deep_diff(self.old, self.new, ignore=["gone"]), wanted)

    def test_recursive_diff_gives_paths(self):
        found = dictdiffer.recursive_diff(self.old, self.new, ignore_missing_keys=False)
        paths = [found.added(), found.removed(), found.changed(), found.unchanged()]
        self.assertEqual(paths, [["come"], ["gone"], ["inner.moved"], ["inner.same", "same"]])
        self.assertEqual(found.changes_str, "come from nothing to 3\ngone from 2 to nothing\ninner:\n  moved from 'a' to 'b'")


class FunctionsTest(unittest.TestCase):
    def test_depends(self):
        for met, dependency, options in (
            (True, "library", {"version": "2.9"}),
            (False, "library", {"version": "2.11"}),
            (False, "json", {}),
            (True, "false", {"retcode": 1}),
            (False, "true", {"nonzero_retcode": True}),
            (False, "no-such-program", {"retcode": 0}),
        ):
            with self.subTest(dependency=dependency, **options):
                self.assertIs(decorators.depends(dependency, fallback_function=max, **options)(min), min if met else max)

    def test_a_namespaced_function_sees_its_new_globals(self):
        def read(*, suffix="!"):
            return library + suffix

        self.assertEqual(functools.namespaced_function(read, {"library": "other"})(), "other!")

    def test_exceptions_keep_their_bases(self):
        self.assertIsInstance(exceptions.VMwareFileNotFoundError("x"), exceptions.CommandExecutionError)
