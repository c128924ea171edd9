"""MkDocs hooks that make a site of pages which are written to be read in the repository."""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]

#: The files outside docs/ that the site holds, by their paths in the repository and in the site.
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"} | {
    path.relative_to(ROOT).as_posix(): f"files/{path.relative_to(ROOT).as_posix()}"
    for pattern in ("examples/*.py", "examples/cpp/*.*", "tests/saving/schema.txt")
    for path in ROOT.glob(pattern)
}
LINK = re.compile(r"\[([^][]*)\]\(([\w./-]+)(?=[#)])")


def in_site(path):
    return OUTSIDE.get(path, path.removeprefix("docs/"))


def on_config(config):
    """Each row of the README's table of pages becomes a section."""
    table = (ROOT / "README.md").read_text("utf-8").partition("## Manual")[2]
    config.nav = [{"Home": "index.md"}] + [
        {section: [{title: in_site(path)} for title, path in LINK.findall(pages)]}
        for section, pages in re.findall(r"^\| (.*?) \| (\[.*)", table, re.MULTILINE)
    ]


def on_files(files, config):
    for path, target in OUTSIDE.items():
        files.append(File.generated(config, target, abs_src_path=str(ROOT / path)))


def on_page_markdown(markdown, page, **_):
    folder = Path(page.file.abs_src_path).parent.relative_to(ROOT).as_posix()

    def moved(link):
        target = in_site(posixpath.normpath(f"{folder}/{link[2]}"))
        return f"[{link[1]}]({posixpath.relpath(target, posixpath.dirname(page.file.src_uri) or '.')}"

    # GitHub needs a bar in a table's code escaped, and Python-Markdown would show the backslash.
    return LINK.sub(moved, markdown).replace(r"\|", "|")
