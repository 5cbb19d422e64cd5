"""A green that rests on what only this machine's package folders hold."""

import os
import subprocess
import sys

import pytest

from tests.shop import CODE, RIGHT, WRONG, held_by

PASS, HELD = ("pass", []), ("unverifiable", ["local-package"])
SHARE = "def share(price, percent):\n    return price * percent // 100\n"


@pytest.mark.parametrize(
    ("declared", "source", "expected"),
    [
        ("Share-Out\n", SHARE, PASS),
        ("", SHARE, HELD),
        ("books[sums]\n", SHARE, PASS),
        ("books\n", SHARE, HELD),
        ("Share-Out\n", f"{SHARE}#", HELD),
    ],
)
def test_a_python_package_must_be_declared_and_as_installed(shop, declared, source, expected):
    shop.start(broken=True, files={".gitignore": ".venv/\n__pycache__/\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop.root / ".venv"], check=True)
    site = next(shop.root.glob(".venv/lib/*/site-packages")).relative_to(shop.root)
    shop.write({f"{site}/shares.py": source, f"{site}/share_out-1.0.dist-info/RECORD": f"shares.py,,{len(SHARE)}\n"})
    shop.write({f"{site}/books-1.0.dist-info/METADATA": "Requires-Dist: share-out; extra == 'sums'\n"})
    shop.write({"requirements.txt": declared})
    shop.replace(CODE, WRONG, RIGHT.replace("price * percent // 100", "share(price, percent)"))
    shop.replace(CODE, "def discounted", "from shares import share\n\n\ndef discounted")
    assert held_by(shop.verify()) == expected


@pytest.mark.needs("node")
@pytest.mark.parametrize(("declared", "age", "expected"), [("twice", 0, PASS), ("other", 0, HELD), ("twice", 60, HELD)])
def test_a_node_package_must_be_declared_and_as_installed(shop, declared, age, expected):
    test = "require('node:test')('doubles', () => require('assert').equal(require('./double')(4), 8));\n"
    manifest = f'{{"dependencies": {{"{declared}": "1"}}}}'
    code = "module.exports = (n) => n;\n"
    shop.start(files={".gitignore": "node_modules/\n", "package.json": manifest, "double.js": code, "a.test.js": test})
    shop.write({"node_modules/twice/index.js": code.replace("> n", "> n + n"), "node_modules/.package-lock.json": "{}"})
    marker = shop.root / "node_modules/.package-lock.json"
    os.utime(marker, (marker.stat().st_mtime - age,) * 2)
    shop.write({"double.js": "const twice = require('twice');\nmodule.exports = (n) => twice(n);\n"})
    assert held_by(shop.verify("--cmd", "node --test a.test.js")) == expected
