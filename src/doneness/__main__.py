"""The `doneness` program."""

import atexit
import gc
import sys


def main() -> None:
    # Searching what was just imported for cycles, as it loads and again at the exit, took a fifth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)

    # A hook runs at every stop of an agent, so it loads none of the command line. Nor may it exit 2, which blocks.
    if sys.argv[1:3] == ["hook", "run"] and not {"-h", "--help"} & set(sys.argv):
        from doneness.hooks.run import run_hook

        sys.exit(run_hook(sys.argv[3:]))

    from doneness.cli.main import run

    run()


if __name__ == "__main__":
    main()
