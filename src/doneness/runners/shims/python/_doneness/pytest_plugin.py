"""Hear and narrow pytest. The plugin is handed to pytest directly, so no option or variable can unload it."""

from __future__ import annotations

import os

from .session import Selection, Session, describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable, Iterator, TypeVar

    Hook = TypeVar("Hook")

NO_TESTS_COLLECTED = 5


def hook(**options: bool) -> Callable[[Hook], Hook]:
    """What `pytest.hookimpl` does; pytest is only half imported when this module loads."""

    def mark(function: Any) -> Any:
        function.pytest_impl = options
        return function

    return mark


def patch(module: Any) -> None:
    prepare = module._prepareconfig

    def prepare_with_plugin(args: Any = None, plugins: Any = None, *rest: Any, **options: Any) -> Any:
        if not Session.may_open():
            config = prepare(args, plugins, *rest, **options)
            config.pluginmanager.register(WorkerGate())
            return config
        session = Session("pytest")
        try:
            return prepare(args, [*(plugins or ()), Recorder(session), *steering(session.selection)], *rest, **options)
        except BaseException as error:
            if isinstance(error, module.ConftestImportFailure):
                cause = getattr(error, "cause", None) or error.excinfo[1]
                session.record("{file}", "broken", str(error.path), describe(cause))
            session.close(complete=isinstance(error, Exception))
            raise

    module._prepareconfig = prepare_with_plugin


def steering(selection: Selection) -> list[object]:
    import pytest

    if not selection.narrowed:
        return [Witness(selection)]
    modern = int(pytest.__version__.split(".")[0]) >= 7 or pytest.__version__.startswith("0.")
    return [Witness(selection), (Narrower if modern else OldNarrower)(selection)]


def file_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def name_of(item: Any) -> str:
    if hasattr(item, "dtest"):
        return str(item.name.rpartition(".")[2])
    return str(getattr(item, "originalname", None) or item.name.partition("[")[0])


def is_assertion(error: BaseException) -> bool:
    checks = ("Failed", "DocTestFailure", "MultipleDoctestFailures")
    inner = getattr(error, "exceptions", None) or getattr(error, "failures", None)
    if isinstance(inner, (list, tuple)):
        return any(map(is_assertion, inner))
    timed_out = describe(error).startswith("Failed: Timeout")
    return isinstance(error, AssertionError) or (type(error).__name__ in checks and not timed_out)


class WorkerGate:
    """Inside a session, only that session's own xdist workers are steered."""

    def pytest_configure(self, config: Any) -> None:
        if getattr(config, "workerinput", {}).get("doneness"):
            for plugin in steering(Selection()):
                config.pluginmanager.register(plugin)


class Witness:
    """Runs where the tests run, and notes on each report what really happened."""

    def __init__(self, selection: Selection) -> None:
        self.selection = selection
        self.calls = 0
        self.noted: tuple[dict[str, Any], int] = ({}, 0)

    @hook(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.continue_on_collection_errors = True
        config.option.maxfail = int(self.selection.stop_at_failure)
        # Each of these lets an earlier run's cache decide which tests run.
        for option in ("lf", "stepwise", "stepwise_skip", "stepwise_reset", "testmon"):
            setattr(config.option, option, False)

    @hook(tryfirst=True)
    def pytest_runtest_call(self) -> None:
        self.calls += 1

    @hook(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Iterator[None]:
        raised, calls = call.excinfo, self.calls
        outcome: Any = yield
        if outcome.excinfo:
            return
        # A plugin that retries from within this hook has the right to change the report.
        raised = (call.excinfo or raised) if calls == self.calls else None
        facts: dict[str, Any] = {"file": file_of(item), "name": name_of(item)}
        if raised:
            facts.update(message=describe(raised.value), asserted=is_assertion(raised.value))
        outcome.get_result().doneness = facts
        self.noted = (facts, self.calls)

    @hook(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        """So has one that retries from a wrapper around ours."""
        facts, calls = self.noted
        if getattr(report, "doneness", None) is facts and calls != self.calls and report.passed:
            facts.pop("message", None)


class Narrower:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection

    @hook(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        early_config.known_args_namespace.cov_source = []
        yield

    @hook(hookwrapper=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        if self.selection.small and getattr(config.option, "numprocesses", None):
            config.option.numprocesses, config.option.dist = 0, "no"
        yield

    @hook(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return self.ignores(str(collection_path))

    def ignores(self, path: str) -> bool | None:
        """Never False, which would overrule the project's own exclusions."""
        return None if os.path.basename(path) == "__init__.py" or self.selection.leads_to_file(path) else True

    @hook(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        """Files named on the command line are not offered to `pytest_ignore_collect`."""
        import pytest
        from _pytest.reports import CollectReport

        by_id = any("::" in str(argument) for argument in collector.config.args)
        if isinstance(collector, pytest.File) and not by_id and self.ignores(file_of(collector)):
            return CollectReport(collector.nodeid, "passed", None, [])
        return None

    @hook(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        items[:] = self.selection.keep(items, file_of, name_of)

    def pytest_sessionfinish(self, session: Any) -> None:
        # In `pytest a && pytest b`, the selection may lie wholly in b.
        if session.exitstatus == NO_TESTS_COLLECTED:
            session.exitstatus = 0


class OldNarrower(Narrower):
    @hook(tryfirst=True)
    def pytest_ignore_collect(self, path: Any) -> bool | None:
        return self.ignores(str(path))


class Recorder:
    """Folds the reports of each test's phases, subtests and reruns into one outcome."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.root = ""
        self.open: dict[str, dict[str, Any]] = {}
        self.uncollected: set[str] = set()
        self.recorded = 0
        self.interrupted = self.grouped = False
        self.complete = True

    def pytest_configure(self, config: Any) -> None:
        self.root = str(getattr(config, "rootpath", None) or config.rootdir)
        self.grouped = getattr(config.option, "dist", "") == "loadgroup"

    @hook(hookwrapper=True)
    def pytest_cmdline_main(self) -> Iterator[None]:
        outcome: Any = yield
        exited = outcome.excinfo and not issubclass(outcome.excinfo[0], Exception)
        self.session.close(self.complete and not exited)

    @hook(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["doneness"] = True

    def pytest_sessionstart(self) -> None:
        self.complete = False

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed and report.nodeid not in self.uncollected:
            self.uncollected.add(report.nodeid)
            lines = str(report.longrepr).splitlines()
            errors = [line[1:].strip() for line in lines if line.startswith("E ")] or lines[-5:]
            self.record(
                report.nodeid, {"state": "broken" if report.failed else "skipped", "message": "\n".join(errors)}
            )

    @hook(tryfirst=True)
    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome in ("rerun", "retried"):
            self.open[report.nodeid] = {"again": True}
            return
        facts = dict(getattr(report, "doneness", {}))
        test = self.open.setdefault(report.nodeid, {})
        if report.when != "teardown":
            test.pop("again", None)
        test["seconds"] = test.get("seconds", 0) + getattr(report, "duration", 0)
        if test.get("state") == "failed":
            return
        if report.failed or (report.passed and "message" in facts):
            test.update({"message": str(report.longrepr), **facts}, state="failed")
        elif not hasattr(report, "context") and (report.skipped or report.when == "call"):
            test.update(facts, state="skipped" if report.skipped else "passed", asserted=False)
            if report.skipped and "got empty parameter set" in str(report.longrepr):
                test["message"] = "empty parameter set"

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        test = self.open.pop(nodeid, {})
        if "state" in test:
            self.record(nodeid, test)

    @hook(tryfirst=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        for nodeid in list(self.open):
            self.pytest_runtest_logfinish(nodeid)
        stopped = self.session.selection.stop_at_failure and session.testsfailed
        ran_all = self.recorded >= session.testscollected and not self.interrupted
        self.complete = bool(ran_all or stopped or session.config.option.collectonly)

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`."""
        self.interrupted = True

    def record(self, nodeid: str, test: dict[str, Any]) -> None:
        path, separator, rest = nodeid.partition("::")
        if self.grouped and rest.rfind("@") > rest.rfind("]"):  # xdist appends the group, which a serial run lacks.
            rest = rest.rpartition("@")[0]
        self.recorded += bool(separator)
        test.pop("again", None)
        test.setdefault("file", os.path.join(self.root, path))
        test.setdefault("name", rest.partition("[")[0].rpartition("::")[2])
        self.session.record("{file}" + separator + rest, **test)
