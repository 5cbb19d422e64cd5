"""Wait for a test runner to be imported, and list the modules that the process loaded."""

from __future__ import annotations

import atexit
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDER = os.environ.get("DONENESS_LISTENER", "")
PATCHES = {
    "_pytest.config": ("pytest_plugin", "patch"),
    "unittest": ("unittest_spy", "patch"),
    "django.test.runner": ("unittest_spy", "patch_django"),
}


class AfterImport:
    """A finder that finds nothing itself, and patches a runner's module once it has loaded."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in PATCHES:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = PatchingLoader(spec.loader)
        return spec

    def invalidate_caches(self) -> None:
        """Some tools call this on every finder."""


class PatchingLoader:
    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        shim, function = PATCHES[module.__name__]
        setting, sys.dont_write_bytecode = sys.dont_write_bytecode, False
        try:
            getattr(__import__("_doneness." + shim, fromlist=[function]), function)(module)
        except AttributeError as error:
            # A version that we do not know must still run, and is judged as an unknown command.
            sys.stderr.write(f"doneness cannot hear this runner: {error}\n")
        finally:
            sys.dont_write_bytecode = setting


def install() -> None:
    if FOLDER and not any(isinstance(finder, AfterImport) for finder in sys.meta_path):
        sys.meta_path.insert(0, AfterImport())
        atexit.register(list_loaded_files)


def run_next_sitecustomize(current: str) -> None:
    """Step off the path, and import the `sitecustomize` that ours hid."""
    sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(current)]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


def list_loaded_files() -> None:
    library = os.path.dirname(os.__file__) + os.sep
    files = []
    for module in list(sys.modules.values()):
        try:
            # Plain attribute access would wake lazy modules.
            file = object.__getattribute__(module, "__dict__").get("__file__")
        except AttributeError:
            continue
        if isinstance(file, str) and (not file.startswith(library) or "-packages" in file):
            files.append(os.fsencode(file) + b"\0")
    try:
        with open(os.path.join(FOLDER, "loaded"), "ab", buffering=0) as log:
            log.write(b"".join(files))
    except OSError:
        pass  # The process outlived its run.
