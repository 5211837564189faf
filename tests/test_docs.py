"""What the docs name exists: links, commands, options, variables, routes, files and buttons."""

import re
import shlex
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest
import typer

from tahsil import wiring
from tahsil.cards.accounts import PROVIDERS
from tahsil.cli.main import COMMANDS
from tahsil.core.i18n import turkish

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "src" / "tahsil"
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def code_of(text):
    """Each line of a shell block, and each span in backticks."""
    for language, block in FENCE.findall(text):
        if language == "sh":
            yield from block.replace("\\\n", " ").splitlines()
    for span in re.findall(r"`([^`]+)`", FENCE.sub("", text)):
        yield " ".join(span.split())


def mentions(pattern):
    found = [
        (path.name, match)
        for path, text in PAGES.items()
        for code in code_of(text)
        for match in re.findall(pattern, code)
    ]
    assert found
    return found


def links_of(path):
    for target in re.findall(r"\]\((?!https://)([^)]+)\)", FENCE.sub("", PAGES[path])):
        file, _mark, anchor = target.partition("#")
        yield (path.parent / file).resolve() if file else path, anchor


def anchors_of(path):
    headings = re.findall(r"^#+ (.+)", FENCE.sub("", PAGES[path]), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@cache
def command_named(name):
    wiring.load()
    return typer.main.get_command(import_module(f"tahsil.cli.{COMMANDS[name][0]}").app)


def options_of(command):
    return {"--help", *(name for parameter in command.params for name in parameter.opts)}


def exists(line):
    name, *words = shlex.split(line, comments=True)
    if name not in COMMANDS:
        return name in ("--help", "--version")
    command = command_named(name)
    if words and hasattr(command, "commands"):
        command = command.commands.get(words[0])
    return command and {word for word in words if word.startswith("--")} <= options_of(command)


def test_every_link_leads_somewhere_and_every_page_is_linked():
    links = [(path.name, *link) for path in PAGES for link in links_of(path)]
    assert [
        (page, file.name, anchor)
        for page, file, anchor in links
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    ] == []
    assert {*PAGES, *ROOT.glob("docs/images/*")} <= {file for _page, file, _anchor in links}


def test_every_command_exists_with_its_options():
    lines = mentions(r"(?:^|bin/|\$\()tahsil ([^)']+)")
    assert [(page, line) for page, line in lines if not exists(line)] == []
    assert set(COMMANDS) <= {line.split()[0] for _page, line in lines}


def test_every_option_named_by_itself_belongs_to_a_command():
    groups = [command_named(name) for name in COMMANDS]
    commands = [each for group in groups for each in getattr(group, "commands", {}).values()]
    known = {option for command in groups + commands for option in options_of(command)}
    for script in [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("proofs/*.py")]:
        known.update(re.findall(r'"(--[a-z-]+)"', script.read_text("utf-8")))
    assert [found for found in mentions(r"^--[a-z-]+") if found[1] not in known] == []


def test_every_make_target_and_file_exists():
    targets = re.findall(r"^(\w+):", (ROOT / "Makefile").read_text("utf-8"), re.MULTILINE)
    assert [found for found in mentions(r"^make (\w+)") if found[1] not in targets] == []
    files = mentions(r"^\w+/[\w/]+\.(?:py|conf|service)\b")
    assert [
        (page, file)
        for page, file in files
        if not any((folder / file).exists() for folder in (ROOT, SOURCE, ROOT / "tests"))
    ] == []


def test_the_variables_are_those_that_tahsil_reads():
    source = "".join(path.read_text("utf-8") for path in SOURCE.rglob("*.py"))
    read = set(re.findall(r'"(TAHSIL_[A-Z_]+)"', source))
    services = {*re.findall(r'service_url\(\s*"(\w+)', source), *PROVIDERS} - {"sandbox"}
    read |= {f"TAHSIL_{name.upper()}_URL" for name in services}
    assert read <= set(re.findall(r"TAHSIL_[A-Z_]+", PAGES[ROOT / "docs" / "deployment.md"]))
    assert [found for found in mentions(r"TAHSIL_(?!TESTS_)[A-Z_]+") if found[1] not in read] == []


@pytest.mark.parametrize("engine", ["sqlite"])
def test_every_route_of_the_api_exists_and_has_its_place(site):
    paths = site.visitor().get("/api/v1/openapi.json").json()["paths"]
    served = [
        (method.upper(), re.sub(r"{\w+}", "[^/]+", path.removeprefix("/api/v1")))
        for path, methods in paths.items()
        for method in methods
    ]
    served += [("GET", "/healthz"), ("GET", "/metrics")]
    assert [
        (page, method, path)
        for page, (method, path) in mentions(r"^(GET|POST|PUT|PATCH|DELETE) (?:/api/v1)?([^\s?]+)")
        if not any(method == own and re.fullmatch(pattern, path) for own, pattern in served)
    ] == []
    table = PAGES[ROOT / "docs" / "api.md"].partition("## Routes")[2]
    assert set(re.findall(r"`/([\w-]+)", table)) - {"api"} == {path.split("/")[3] for path in paths}


@pytest.mark.parametrize("language", ["en", "tr"])
def test_the_guide_quotes_the_screens(language):
    texts = turkish().values() if language == "tr" else turkish()
    # A message may have a context before it, and a count after it.
    shown = {text.rpartition("|")[2].removesuffix(" ({count})") for text in texts}
    bold = re.findall(r"\*\*(.+?)\*\*", PAGES[ROOT / "docs" / "guide" / f"{language}.md"])
    assert bold
    assert [label for path in bold for label in path.split(" → ") if label not in shown] == []
