"""The manual's examples print what it says, and its links and paths lead somewhere.

In a `console` block, a line that starts with `$ ` is a command, and the lines after it are what that prints. There,
`...` stands for any text, and a run of spaces for any other.
"""

import re
import shlex
import subprocess
import sys

import pytest

from support.places import COMMAND, EXAMPLES, ROOT

PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(EXAMPLES.rglob("README.md")))
PATH = re.compile(r"`([a-z]+/[\w./-]*)`")
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROGRAMS = {
    "ttnn-validate": COMMAND,
    "tools/ttnn-validate": COMMAND,
    "tools/ttrt": COMMAND,
    "tools/ttmlir-opt": (*COMMAND, "opt"),
    "tools/ttmlir-translate": (*COMMAND, "translate"),
    "python": (sys.executable,),
}
"""What the manual's commands are in the environment of this test."""


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page, language):
    return [text for named, text in FENCED.findall(page.read_text()) if named == language]


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """The file and the anchor of each link within the repository."""
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        yield ((page.parent / path).resolve() if path else page), anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def output_of(command, folder):
    command, _, redirected_to = command.partition(" > ")
    program, *arguments = shlex.split(command)
    done = subprocess.run([*PROGRAMS[program], *arguments], capture_output=True, text=True, cwd=folder)
    if redirected_to:
        (folder / redirected_to).write_text(done.stdout)
        return done.stderr
    return done.stdout + done.stderr


def first_missing_line(quoted, printed):
    """The first of the quoted lines that is not among the printed ones, in the same order."""
    remaining = (" ".join(line.split()) for line in printed.splitlines())
    for line in quoted:
        pieces = " ".join(line.split()).split("...")
        pattern = re.compile(".*".join(re.escape(piece.strip()) for piece in pieces))
        if line.strip() != "..." and not any(pattern.fullmatch(candidate) for candidate in remaining):
            return line
    return None


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "console")], ids=name_of)
def test_each_command_prints_what_the_page_quotes(page, tmp_path):
    (tmp_path / "examples").symlink_to(EXAMPLES)
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        command, *quoted = example.splitlines()
        printed = output_of(command, tmp_path)
        assert first_missing_line(quoted, printed) is None, f"$ {command}\n{printed}"
        if not quoted:
            assert printed == ""


@pytest.mark.parametrize("name", ["memory.md", "reference.md"])
def test_the_python_of_a_page_runs(name):
    (code,) = blocks(ROOT / "docs" / name, "python")
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr


def test_the_readme_lists_every_page_and_every_link_leads_somewhere():
    listed = {target for target, _ in links(ROOT / "README.md") if target.parent == ROOT / "docs"}
    assert set(ROOT.glob("docs/*.md")) <= listed
    broken = []
    for page in PAGES:
        for target, anchor in links(page):
            is_there = target in listed or target.exists()
            if not is_there or (anchor and anchor not in anchors(target)):
                broken.append(f"{name_of(page)}: {target.name}#{anchor}")
    assert broken == []


def test_the_examples_and_benchmarks_that_pages_name_are_there():
    text = "".join(page.read_text() for page in PAGES)
    named = set(re.findall(r"(?<![\w/])(?:examples|benchmarks)/[\w./-]*\w", text))
    assert len(named) > 15
    assert [path for path in named if not (ROOT / path).exists()] == []


def test_the_reference_names_every_flag():
    usage = subprocess.run([*COMMAND, "--help"], capture_output=True, text=True, check=True).stdout
    flags = set(re.findall(r"^  (--[a-z-]+)", usage, re.MULTILINE))
    assert len(flags) > 40
    assert flags - set(re.findall(r"`(--[a-z-]+)", prose(ROOT / "docs/reference.md"))) == set()


def test_the_architecture_page_names_real_files():
    named = set(PATH.findall((ROOT / "docs/architecture.md").read_text()))
    missing = [
        path for path in named if not (ROOT / path).exists() and not (ROOT / "python/ttnn_validate" / path).exists()
    ]
    assert len(named) > 30
    assert missing == []
