"""The manual's links lead somewhere, and the commands and options that it names exist."""

import re
from pathlib import Path

import pytest
import typer

from gridwhy.files.comtrade import SIMULATOR
from gridwhy_dashboard.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GRIDWHY = typer.main.get_command(app)
BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for target in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        file, _, anchor = target.partition("#")
        path = page.parent / file if file else page
        if not path.exists() or (anchor and anchor not in anchors(path)):
            yield target


def options_of(command):
    return {"--help", *(name for each in command.params for name in (*each.opts, *each.secondary_opts))}


def all_options(command):
    return options_of(command).union(*map(all_options, getattr(command, "commands", {}).values()))


def unknown_in(line):
    """Of a line that calls gridwhy, with or without its name: the command or the options that it lacks."""
    words = re.split(r" [#|>&]", line)[0].removeprefix("uv run ").split()
    if words[:1] == ["gridwhy"]:
        words = words[1:]
    elif len(words) < 2 or words[0] not in GRIDWHY.commands:
        return []
    command = GRIDWHY
    while words and hasattr(command, "commands") and re.fullmatch("[a-z][a-z-]*", words[0]):
        if (name := words.pop(0)) not in command.commands:
            return [name]
        command = command.commands[name]
    return [option for option in OPTION.findall(" ".join(words)) if option not in options_of(command)]


def wrong_commands(page):
    """An option that stands alone must be some command's, or else a benchmark script's."""
    scripts = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests/benchmarks").rglob("*.py"))
    known = all_options(GRIDWHY) | set(OPTION.findall(scripts))
    blocks = "\n".join(BLOCK.findall(page.read_text(encoding="utf-8"))).splitlines()
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
    spans = [span for span in spans if span != SIMULATOR]  # a device's name, and no command
    for line in spans + [line for line in blocks if line.startswith(("gridwhy ", "uv run gridwhy"))]:
        if unknown_in(line) or (line.startswith("--") and set(OPTION.findall(line)) - known):
            yield line


@every_page
def test_links_and_pictures_resolve(page):
    assert list(broken_links(page)) == []


@every_page
def test_named_commands_and_options_exist(page):
    assert list(wrong_commands(page)) == []


def test_the_list_of_commands_is_whole():
    listing = prose(ROOT / "docs/commands.md")
    names = [
        f"{name} {own}".strip() for name, each in GRIDWHY.commands.items() for own in getattr(each, "commands", [""])
    ]
    assert [name for name in names if not re.search(rf"`(gridwhy )?{name}[ `]", listing)] == []


def test_the_checks_find_what_is_wrong(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# A title\n[a](#a-title) [b](#other) ![c](none.png) `lines analyse X --json` `lines guess X` `--colour`\n"
        "```\ngridwhy log --rate 5\n```\n"
    )
    assert list(broken_links(page)) == ["#other", "none.png"]
    assert list(wrong_commands(page)) == ["lines guess X", "--colour", "gridwhy log --rate 5"]
