"""Go modules."""

import re
from collections.abc import Iterator

from doneness.runners.ecosystems.project import Package, Project, by_owner, join


def find_packages(project: Project) -> Iterator[Package]:
    folders = project.folders_with("go.mod")
    tested = by_owner(project.named(r".+_test\.go"), folders) if folders else {}
    for folder in folders:
        text = project.text(folder, "go.mod")
        module = re.search(r'^module\s+"?([^\s"]+)', text, re.MULTILINE)
        yield Package(
            folder,
            "go test ./..." if folder in tested else "go vet ./...",
            folder in tested,
            module[1] if module else "",
            tuple(re.findall(r"(?<!\S)(\S+)[ \t]+v\d", text)),
            tuple(join(folder, path) for path in re.findall(r"=>\s*(\.\S*)", text)),
        )
