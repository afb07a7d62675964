import re
import subprocess

import pytest


def test_version(cli):
    assert re.fullmatch(r"accelscope \d+\.\d+\.\d+\n", cli("--version").stdout)


def test_unknown_argument_is_named_as_text(cli):
    assert "--bogus\\x1b" in cli("--bogus\x1b", status=2).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("accelscope sel", "selftest"),
        ("accelscope trace ex", "export"),
        ("accelscope demo --si", "--size"),
    ],
)
def test_bash_completes_commands_and_options(cli, typed, offered):
    words = typed.split()
    script = cli("completion").stdout
    script += (
        f'COMP_WORDS=({typed}); COMP_CWORD={len(words) - 1}; _accelscope; echo "${{COMPREPLY[*]}}"'
    )
    assert subprocess.check_output(["bash", "-c", script], text=True) == offered + "\n"


def test_every_command_has_an_example_in_its_help_and_the_man_page(cli):
    sections = cli("manual").stdout.split(".SS accelscope ")[1:]
    assert len(sections) > 15
    for text in sections:
        command = text.splitlines()[0]
        assert "Examples:" in text, command
        examples = cli(*command.split(), "--help").stdout.partition("Examples:")[2]
        assert f"accelscope {command}" in examples
    assert "Examples:" in cli("--help").stdout
