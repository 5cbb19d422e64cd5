"""Tab completion, in real shells."""

import shlex
import subprocess
import sys

import pytest

CASES = {
    "doneness ver": {"verify"},
    "doneness task re": {"ready", "renew", "release", "reclaim", "requeue", "reopen"},
    "doneness verify --thor": {"--thorough"},
    "doneness verify --kind ": {"fix", "refactor"},
    "doneness verify --base ma": {"main"},
    "doneness verify --task REA": {"README.md"},
    "doneness explain test-sil": {"test-silenced"},
    "doneness hook run c": {"claude", "codex"},
    "doneness cost ex": {"export"},
    "doneness cost export --pe": {"--person"},
    "doneness eval inject no-tes": {"no-tests"},
    "doneness --completion z": {"zsh"},
}

BASH = """
eval "$(doneness --completion bash)"
compopt() { [ "$2" = default ] && mapfile -t COMPREPLY < <(compgen -f -- "${COMP_WORDS[-1]}"); }  # Readline's part.
function=$(complete -p doneness | sed 's/.* -F //; s/ .*//')
for line; do
    read -ra COMP_WORDS <<< "$line"
    [[ $line == *" " ]] && COMP_WORDS+=("")
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1)) COMPREPLY=()
    $function doneness
    echo "${COMPREPLY[@]}"
done
"""
FISH = """
doneness --completion fish | source
for line in $argv
    echo (complete --do-complete "$line" | cut -f1)
end
"""
# zsh completes only in its line editor, so a terminal is made for one, and each match is noted as it is added.
ZSH = r"""
zmodload zsh/zpty
cat > ../setup.zsh <<'END'
autoload -U compinit && compinit -u
eval "$(doneness --completion zsh)"
compadd() {
    local -a found
    (( ${@[(I)-[ODA]]} )) || { builtin compadd -O found "$@"; print -rn -- " $found" >> ../matches }
    builtin compadd "$@"
}
attempt() { zle complete-word; print >> ../matches; BUFFER=; print -- DONE-$((6 * 7)) }
zle -N attempt && bindkey '^T' attempt
print -- DONE-$((6 * 7))
END
zpty shell zsh -fi
zpty -w shell 'source ../setup.zsh'
zpty -r shell seen '*DONE-42*'
for line; do
    zpty -wn shell "$line"$'\C-t'
    zpty -r shell seen '*DONE-42*'
done
zpty -d shell
cat ../matches
"""


@pytest.mark.parametrize(
    "argv",
    [
        pytest.param(["bash", "-c", BASH, "bash"], id="bash"),
        pytest.param(["fish", "-c", FISH], id="fish", marks=[pytest.mark.slow, pytest.mark.needs("fish")]),
        pytest.param(["zsh", "-fc", ZSH, "zsh"], id="zsh", marks=[pytest.mark.slow, pytest.mark.needs("zsh")]),
    ],
)
def test_a_shell_completes_commands_options_choices_rules_branches_and_files(argv, project):
    project.commit({"README.md": "# A shop\n"})
    done = subprocess.run([*argv, *CASES], cwd=project.root, capture_output=True, text=True, check=True, timeout=120)
    assert dict(zip(CASES, (set(line.split()) for line in done.stdout.splitlines()), strict=True)) == CASES


def test_completing_a_command_loads_none_of_them():
    variables = "_DONENESS_COMPLETE=bash_complete COMP_WORDS='doneness ' COMP_CWORD=1"
    line = f"{variables} {shlex.quote(sys.executable)} -v -P -m doneness"
    done = subprocess.run(line, shell=True, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("plain,verify\nplain,hook\nplain,cost\n")
    assert "import 'doneness.cli.main'" in done.stderr
    assert "import 'doneness.cli.verify.command'" not in done.stderr
