"""What hearing each test costs, beside the bare command, on tests that do nothing."""

import os
import shutil
from functools import partial

from projects import write
from timing import CommandError, Figure, main, race, seconds, timed

from doneness.model.run import Selection
from doneness.runners.execute import Launch, execute

SUITES = {
    "python -m pytest -q": ("test_{}.py", "", "def test_{}():\n    assert 1\n"),
    "node --test": ("{}.test.js", "const test = require('node:test');\n", "test('t{}', () => {{}});\n"),
}


def _launch(command, root, selection=None, observe=True):
    if not (done := execute(Launch(command, root, root, os.environ, 600, root, selection, observe=observe))).green:
        raise CommandError(done.output)


def hearing(options, folder):
    files, tests = options.size(20, 2), 50
    for command, (name, header, test) in SUITES.items():
        if not shutil.which(program := command.split()[0]):
            continue
        text = header + "".join(map(test.format, range(tests)))
        write(folder / program, {name.format(number): text for number in range(files)})
        launch = partial(_launch, command, folder / program)
        ways = (partial(launch, observe=False), launch, partial(launch, Selection((name.format(0),))))
        bare, heard, narrowed = race(*(partial(timed, way) for way in ways), rounds=options.size(3, 1))
        beside = f"bare: {heard.wall / bare.wall:.2f} times; one file alone: {narrowed.wall / bare.wall:.2f} times"
        yield Figure(f"hearing {files * tests:,} tests of `{command}`", seconds(heard.wall), beside)


PARTS = (hearing,)

if __name__ == "__main__":
    main(PARTS)
