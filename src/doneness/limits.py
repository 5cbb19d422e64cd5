"""How large and how deep anything may be. docs/limits.md gives the same figures, and a test compares them."""

MB = 1 << 20
GB = 1 << 30

# Past these, the input is refused.
LARGEST_SETTINGS = 20 * MB
"""Any file that a person writes: settings, tasks, packs, prices, reviews, tables."""
DEEPEST_SETTINGS = 100
LARGEST_ATTESTATION = 128 * MB
LARGEST_RUNS_FILE = 200 * MB
LARGEST_REPORT = 200 * MB
"""JUnit XML or TAP."""
LARGEST_DOCUMENT = 512 * MB
"""JSON that is read whole: a trace that is not in lines, a data set, an export of costs."""
LARGEST_BOARD_EXPORT = 1 * GB
LARGEST_TRIALS_EXPORT = 4 * GB
LARGEST_REQUEST = 4 * MB
MOST_CHANGED_FILES = 200_000
LARGEST_DIFF = 1 * GB
LARGEST_UNCOMMITTED = 4 * GB
MOST_CARRIED_FILES = 50_000

# Past these, less is read.
LARGEST_TEXT = 2 * MB
LARGEST_PARSED = 3 * MB // 2
DEEPEST_SYNTAX = 1000
OUTPUT_SEARCHED = 4 * MB
OUTPUT_KEPT = 64 * 1024

# Past these, what was used least recently is dropped.
MOST_WORKSPACES = 24
WORKSPACES_CAP = 20 * GB
RUN_CACHE_CAP = 200 * MB
SNAPSHOTS_CAP = 500 * MB
EVAL_CACHE_CAP = 20 * GB


def size_in_words(size: int) -> str:
    unit, name = next((each for each in ((GB, "GB"), (MB, "MB")) if size >= each[0]), (1024, "KB"))
    return f"{round(size / unit, 1):g} {name}"
