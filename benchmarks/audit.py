"""`audit prepare` and `finalize`, beside `sha256sum`."""

import json
import random
from pathlib import Path

from timing import DONENESS, main, run, seconds, within

SIZE = 100_000
TASK = 'artifacts = ["work"]\nclaims = [{ id = "sound", statement = "The figures agree." }]\n'
REVIEW = {
    "schema_version": "0.3.0",
    "review_context": "cold",
    "reviewer": {"kind": "model", "label": "benchmark"},
    "operator_id": "benchmark",
    "claim_results": [
        {
            "claim_id": "sound",
            "outcome": "supported",
            "finding_ids": [],
            "evidence": [{"evidence_id": "e", "kind": "file_line", "description": "Read.", "locator": "work/0.md:3"}],
        }
    ],
    "findings": [],
    "summary": "Sound.",
}


def write_artifacts(folder: Path, files: int) -> None:
    """Half are Markdown with links and anchors, and half are data that hardly compresses."""
    folder.mkdir(parents=True)
    for number in range(0, files, 2):
        noise = random.Random(number).randbytes(SIZE)
        prose = "\n".join(noise[at : at + 40].hex(" ", 4) for at in range(0, SIZE * 4 // 9, 40))
        links = f"See [the data]({number + 1}.bin) and [the first method](0.md#method)."
        (folder / f"{number}.md").write_text(f"# Part {number}\n\n{links}\n\n## Method\n\n{prose}\n")
        (folder / f"{number + 1}.bin").write_bytes(noise)


def write_audit(folder: Path, files: int) -> tuple[Path, list[object]]:
    """The project, and the options that give `finalize` its review."""
    root, review = folder / "project", folder / "review.json"
    write_artifacts(root / "work", files)
    (root / "task.toml").write_text(TASK)
    review.write_text(json.dumps(REVIEW))
    run("git init -q", root)
    return root, ["--review", review, "--transcript", review]


def artifacts(options, folder):
    files = options.size(1000, 10)
    root, answer = write_audit(folder, files)
    beside = f"`sha256sum` {seconds(run('sha256sum work/* || shasum -a 256 work/*', root).wall)}"
    steps = {"prepare": ["--task", "task.toml"], "finalize": answer}
    for step, words in steps.items():
        taken = run([DONENESS, "audit", step, "--dir", folder / "audit", *words], root)
        yield within(f"`{step}` on {files:,} new artifacts of {files * SIZE // 10**6} MB", taken, 2, beside)


PARTS = (artifacts,)

if __name__ == "__main__":
    main(PARTS)
