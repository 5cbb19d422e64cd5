import pytest

from doneness.config.tasks import parse_tasks
from doneness.errors import InputError


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("t.toml", '```toml\nchecks = ["a"]\n```\n', "at line 1, it has a Markdown fence"),
        ("t.toml", 'kind = "fix"\rchecks = ["a"]\r', "end in CR alone"),
        ("t.toml", 'kind = "fix"\r\nchecks =\u00a0["a"]\r\n', "at line 2, it has a no-break"),
        ("t.toml", "checks = [\u201ca\u201d]", "curly quotes"),
        ("t.toml", 'checks = [{ path = "docs\\plan.md" }]', "lone backslash"),
        ("t.toml", '<<<<<<< HEAD\nkind = "fix"\n', "merge conflict"),
        ("t.toml", 'kind = "FIX"', "'FIX' at `kind`; write 'fix' or 'refactor'"),
        ("t.toml", 'checks = [{ type = "File" }]', "write 'command' or 'file' or 'human' or 'review'"),
        ("t.toml", "# nothing yet\n", "is empty"),
        ("t.json", '{\n  // why\n  "checks": []\n}', "at line 2, JSON has no comments"),
        ("t.json", '{\n  "checks": [],\n}', "trailing comma in object (at line 3)"),
        ("t.json", "{'checks': []}", "use double quotes"),
        ("t.json", "\n", "it is empty"),
    ],
)
def test_a_slip_of_the_hand_or_the_editor_is_named(name, text, said):
    with pytest.raises(InputError) as refusal:
        parse_tasks(text.encode(), name, lambda _: None)
    assert said in str(refusal.value)
