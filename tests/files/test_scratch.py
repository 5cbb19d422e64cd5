import subprocess
import sys

from doneness.files.scratch import scratch_folder

USE = """
import os, pathlib, sys
from doneness.files.scratch import scratch_folder
with scratch_folder(pathlib.Path.cwd()) as folder:
    (folder / "closed").mkdir(mode=0)
    exec(sys.argv[1])
"""


def test_the_folder_of_a_killed_process_goes_with_the_next_and_a_live_one_stays(tmp_path):
    with scratch_folder(tmp_path) as live:
        subprocess.run([sys.executable, "-c", USE, "os.kill(os.getpid(), 9)"], cwd=tmp_path, check=False)
        assert len(list(tmp_path.iterdir())) == 2
        subprocess.run([sys.executable, "-c", USE, "pass"], cwd=tmp_path, check=True)
        assert list(tmp_path.iterdir()) == [live]
    assert list(tmp_path.iterdir()) == []
