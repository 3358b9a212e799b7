"""`python tests/test_docs.py` rewrites the table of settings."""

import re
from functools import reduce
from itertools import groupby
from pathlib import Path

import click
import pytest

from p2pagent.cli.main import main
from p2pagent.settings.schema import KNOWN, Settings
from p2pagent.settings.text import toml_value

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("protocol/*.md"))]
SETTINGS_PAGE = ROOT / "docs" / "settings.md"


def settings_page():
    lines, defaults = [SETTINGS_PAGE.read_text().partition("\n## ")[0].rstrip()], Settings()
    for section, settings in groupby(KNOWN.values(), key=lambda setting: setting.section):
        heading = getattr(defaults, section).__doc__.splitlines()[0]
        lines += ["", f"## {heading}", "", "| setting | default | meaning |", "|---|---|---|"]
        for setting in settings:
            default = toml_value(defaults.value_of(setting.name)).replace("|", "\\|")  # a bar would end the cell
            lines.append(f"| `{setting.name}` | `{default}` | {setting.description} |")
    return "\n".join(lines) + "\n"


def commands(group=main, prefix=""):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands(command, f"{prefix}{name} ")
        else:
            yield prefix + name


def test_every_setting_is_documented_as_it_is():
    assert SETTINGS_PAGE.read_text() == settings_page()


def test_every_command_is_documented():
    manual = "".join(page.read_text() for page in PAGES)
    assert [name for name in commands() if not re.search(rf"(`|p2pagent ){name}\b", manual)] == []


def test_every_option_in_the_manual_exists():
    manual = "".join(page.read_text() for page in PAGES)
    for name in commands():
        command = reduce(lambda group, word: group.commands[word], name.split(), main)
        options = {"--help", *(option for parameter in command.params for option in parameter.opts)}
        for call in re.findall(rf"(?:`|p2pagent ){name} (?!maps)([^`#\n]*)", manual):
            assert set(re.findall(r"--[\w-]+", call)) <= options, name


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / (target or page.name)).read_text(), re.MULTILINE)
        assert anchor in ("", *(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)), target


if __name__ == "__main__":
    SETTINGS_PAGE.write_text(settings_page())
