"""Time every command, hook, Python function, HTTP route and MCP tool at a small size, a usual one and ten times that.

It exits 1 if a row grows faster than its job or does not run, or if anything has no row.
"""

import os
import sys
import time

import click
from scenes import board, changes, evals, project, records
from scenes.coverage import EXCUSED, uncovered
from scenes.stage import SCENES, Stage
from timing import print_header, print_row, scratch

MODULES = (changes, project, board, records, evals)
"""Importing them fills `SCENES`."""
TOLERANCE = 1.5
JITTER_SECONDS, JITTER_SHARE = 0.01, 0.15


def grows_too_fast(sizes, times, flat):
    """Start-up hides growth, so the largest time is held against the line through the other two."""
    small, usual, large = times
    jitter = JITTER_SECONDS + JITTER_SHARE * usual
    if flat:
        return large > TOLERANCE * (max(small, usual) + 2 * jitter)
    slope = max(usual - small, jitter) / (sizes[1] - sizes[0])
    return large > TOLERANCE * (usual + slope * (sizes[2] - sizes[1]))


def play(scene, sizes):
    """Each row's timings, and whether every step ran."""
    rows = {}
    for size in sizes:
        with scratch() as folder:
            os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # their start-up is not what is measured
            try:
                scene.play(Stage(folder, rows), size)
            except click.ClickException as error:
                error.show()
                return rows, False
    return rows, True


def print_scaling(names=(), *, quick=False, clock="wall"):
    """Whether all is well."""
    covered, sound, marked = set(), True, 0
    for name in names or SCENES:
        scene, started = SCENES[name], time.monotonic()
        sizes = scene.sizes[:1] if quick else scene.sizes
        rows, ran = play(scene, sizes)
        print(f"### {scene.unit[0].upper()}{scene.unit[1:]}\n")
        print_header("through", "what", "job", *(f"{size:,}" if size else "time" for size in sizes), "")
        for row, timings in rows.items():
            times = [getattr(timing, clock) for timing in timings]
            fast = len(times) == 3 and grows_too_fast(sizes, times, row.flat)
            cells = [f"{taken:.3f} s" for taken in times] + [""] * (len(sizes) - len(times))
            job = "the same" if row.flat else "grows"
            print_row(row.face, row.label, job, *cells, "**grows faster than the job**" * fast)
            covered.add((row.face, row.entry))
            marked += fast
        print("" if ran else "\n**A step failed, and those after it have no row.**\n")
        click.echo(f"{name} took {time.monotonic() - started:.0f} s.", err=True)
        sound &= ran
    missing = [] if names else uncovered(covered)
    print(f"{len(covered)} entry points were timed. Rows that grow faster than the job: {'-' if quick else marked}.")
    for entry, reason in EXCUSED.items():
        print(f"`{entry[1]}` is not timed: {reason}.")
    if missing:
        print(f"**These have no row:** {', '.join(f'{entry} ({face})' for face, entry in missing)}.")
    return sound and not marked and not missing


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(SCENES)))
@click.option("--quick", is_flag=True, help="Only the small size, which shows that everything has a row.")
@click.option("--clock", type=click.Choice(["wall", "cpu"]), default="wall", help="CPU time suits a busy machine.")
def main(names, quick, clock):
    sys.exit(not print_scaling(names, quick=quick, clock=clock))


if __name__ == "__main__":
    main()
