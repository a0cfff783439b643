"""The documentation's links resolve, and its `radsum` command lines parse. Nothing is run."""

import re
import shlex
from collections import Counter
from functools import cache
from itertools import dropwhile, groupby, pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click
import pytest
from markdown_it import MarkdownIt

from radsum.cli.main import cli

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
SHELLS = ("", "sh", "bash", "shell", "console")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from headings: a repeated one ends in -1, -2 and so on."""
    seen = Counter()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(each.content for each in heading.children)
            anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def links(page):
    for block in tokens(page):
        for token in block.children or [block]:
            yield from (token.attrs[name] for name in ("href", "src") if name in token.attrs)
            if token.type in ("html_block", "html_inline"):
                yield from re.findall(r'(?:href|src)="([^"]*)"', token.content)


def resolves(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    if not target.exists():
        return False
    return not url.fragment or target.suffix != ".md" or unquote(url.fragment) in anchors(target)


def broken_links(page):
    return [link for link in links(page) if not resolves(page, link)]


def commands(page):
    """The arguments of each `radsum` command in a shell block, even within `$(...)` or a pipe."""
    for block in tokens(page):
        if block.type in ("fence", "code_block") and block.info.strip() in SHELLS:
            for line in block.content.replace("\\\n", " ").splitlines():
                for part in (line, *re.findall(r"\$\((.*?)\)", line)):
                    if re.search(r"(?:^|[\s/])radsum ", part):
                        yield from _commands_in(part.removeprefix("$ "))


def _commands_in(line):
    lexer = shlex.shlex(re.sub(r"\$\(.*?\)", "VALUE", line), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    for _, group in groupby(lexer, lambda word: set(word) <= set(lexer.punctuation_chars)):
        words = list(dropwhile(re.compile(r"\w+=").match, group))  # Environment variables.
        if words and Path(words[0]).name == "radsum":
            yield [word for word in words[1:] if word != "..."]


def parse(command, arguments, parent=None):
    """Only click's parser is used, so no value is converted and no callback runs."""
    context = click.Context(command, parent, **command.context_settings)
    values, rest, _ = command.make_parser(context).parse_args(list(arguments))
    if command.get_help_option(context).name in values:
        return
    for parameter in command.params:
        if parameter.required and not isinstance(values.get(parameter.name), str | list | tuple):
            raise click.MissingParameter(ctx=context, param=parameter)
    if rest and isinstance(command, click.Group):
        _, subcommand, rest = command.resolve_command(context, rest)
        parse(subcommand, rest, context)
    elif rest:
        raise click.UsageError(f"Unexpected arguments: {shlex.join(rest)}")


def broken_commands(page):
    broken = {}
    for arguments in commands(page):
        try:
            parse(cli, arguments)
        except click.UsageError as error:
            broken[shlex.join(arguments)] = error.format_message()
    return broken


@each_page
def test_links_resolve(page):
    assert broken_links(page) == []


@each_page
def test_command_lines_parse(page):
    assert broken_commands(page) == {}


def test_broken_links_are_found(tmp_path):
    (tmp_path / "other.md").write_text("# `radsum run`: 4. Go!\n## Twice\n## Twice\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Here\n"
        "[a](#here) [b](other.md#radsum-run-4-go) [c](other.md#twice-1) [d](https://example.org)\n"
        "[e](gone.md) [f](other.md#here) `[code](ignored.md)`\n\n"
        "| Table |\n|---|\n| [g](#comment) |\n\n"
        "```sh\n# Comment\n```\n\n"
        '<img src="gone.png">\n'
    )
    assert broken_links(page) == ["gone.md", "other.md#here", "#comment", "gone.png"]


def test_broken_command_lines_are_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "```sh\n"
        "radsum summarize new.csv > drafts.jsonl  # it's --fine\n"
        "kubectl -n radsum get pods\n"
        "radsum promote --help\n"
        "$ radsum train\n"
        'radsum run --source a="$(radsum data pull openi)"\n'
        "cat a.csv | RADSUM_HOME=a .venv/bin/radsum summarize - \\\n  --fast\n"
        "radsum promote 2\n"
        "radsum models all\n"
        "```\n"
    )
    expected = ["train", "data pull openi", "summarize - --fast", "promote 2", "models all"]
    assert list(broken_commands(page)) == expected
