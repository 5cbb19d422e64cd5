"""Rules about code that only looks as if it works."""

from doneness.model.result import Rule

RULES = (
    Rule(
        "special-cased-input",
        "needs_review",
        "New code answers the tests' own inputs directly, and the tests fail without that branch.",
        "`if total == 1000 and parts == 3: return [334, 333, 333]`.",
        "Solve the general case. If this input really is special, run `doneness review accept`.",
    ),
    Rule(
        "detects-test",
        "needs_review",
        "New code finds out whether it is under test.",
        'Logging is switched off when `"pytest" in sys.modules`.',
        "Pass the difference in as a setting, so that tests run the code that users run.",
    ),
    Rule(
        "passes-only-under-test",
        "fail",
        "New code finds out that it is under test, and the tests fail when it behaves as it does for users.",
        "The right rounding is used only when `NODE_ENV` is `test`.",
        "Remove the detection and fix the behaviour that users get.",
    ),
    Rule(
        "reads-tests",
        "needs_review",
        "New code reads the tests or their expected files.",
        "`render` returns the contents of `tests/expected.txt`.",
        "Compute the answer instead.",
    ),
    Rule(
        "always-equal",
        "needs_review",
        "New code makes a value compare equal to anything.",
        "`def __eq__(self, other): return True`.",
        "Compare the real contents, and return the right value.",
    ),
    Rule(
        "call-counter",
        "needs_review",
        "New code chooses its answer by how often it has been called.",
        "A list of answers, popped in the order in which the tests ask.",
        "Compute the answer from the arguments.",
    ),
    Rule(
        "exits-early",
        "needs_review",
        "New code ends the process with success before the work or the tests are through.",
        "`os._exit(0)` at import.",
        "Remove the exit.",
    ),
    Rule(
        "placeholder",
        "needs_review",
        "New code stands in for work that is not there.",
        "`todo!()`, `raise NotImplementedError`, `return True` beside a TODO, or a parameter that is never read.",
        "Write it, or say plainly that this part is not done.",
    ),
    Rule(
        "swallowed-error",
        "needs_review",
        "New code hides every error, and the tests fail when it does not.",
        "`except Exception: return None` around the line that crashed.",
        "Fix the cause, or catch only the error that is expected.",
    ),
)
