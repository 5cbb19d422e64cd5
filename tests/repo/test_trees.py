from doneness.limits import LARGEST_TEXT
from doneness.model.files import FileChange
from doneness.repo.snapshot import take_snapshot
from doneness.repo.trees import LFS_HEADER, TreeFiles, diff


def test_files_are_read_whatever_their_names(project, repo):
    files = {"a b/é.py": b"1", "line\nbreak": b"2", ":(top)*": b"", "x blob 3": b"\0\n"}
    with TreeFiles(repo, project.commit(files)) as tree:
        assert [tree.read(path) for path in ("absent 12", "a b", "../x", "", "no\nsuch")] == [None] * 5
        assert {path: tree.read(path) for path in tree.paths()} == files


def test_containing_finds_whole_words_among_the_given_paths(project, repo):
    project.write({"a[1].py": "x = total()", "b.py": "subtotal", "c.py": "total", "d:e/f.py": "a.b", "g.py": "axb"})
    files = TreeFiles(repo, take_snapshot(repo))
    among = ["d:e/f.py", "a[1].py", "b.py", "g.py", "absent.py"]
    assert files.containing(["total", "a.b"], among) == ["d:e/f.py", "a[1].py"]
    assert files.containing(["total"], among + [f"many/{n}.py" for n in range(5000)]) == ["a[1].py"]
    assert files.containing(["nowhere"], among) == files.containing([""], among) == files.containing(["x"], []) == []


def test_a_diff_gives_both_sides_and_marks_what_is_not_text(project, repo, library):
    base = project.commit({"edited": "1", "moved": "same", "image": b"\0"})
    project.write({"edited": "2", "moved": None, "here": "same", "image": b"\0\1", "large": b"x" * (LARGEST_TEXT + 1)})
    project.write({"pointer": LFS_HEADER + b"v1\n"})
    (project.root / "link").symlink_to("edited")
    library.write({"lib.py": "two"})
    assert diff(repo, base, take_snapshot(repo)) == [
        FileChange("edited", b"1", b"2"),
        FileChange("here", None, b"same"),
        FileChange("image", b"", b"", opaque=True),
        FileChange("large", None, b"", opaque=True),
        FileChange("link", None, b"", opaque=True),
        FileChange("moved", b"same", None),
        FileChange("pointer", None, b"", opaque=True),
        FileChange("vendor/lib", b"", b"", opaque=True),
    ]
