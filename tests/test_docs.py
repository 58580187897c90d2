import os
import re
import shlex

from carpyncho_like.cli.main import COMMANDS
from carpyncho_like.config import Settings
from docs import make_schema
from tests.conftest import ROOT
from tests.support.commands import cli, code_blocks


def follow(page):
    """Types a page's commands."""
    for line in "".join(code_blocks(page, "sh")).splitlines():
        program, *args = shlex.split(line, comments=True)
        if program == "cd":
            os.chdir(*args)
        elif program == "carpyncho-like":
            outcome = cli(*args)
    return outcome


def test_the_tutorial():
    assert "is whole" in follow("docs/tutorial.md").out


def test_the_readme(data, tmp_path):
    for name in ("light_curves.parquet", "stars.parquet"):
        (tmp_path / name).symlink_to(data / "b278" / name)
    assert follow("README.md").out.count("RRLyr-RRab") > 250


def test_the_loader_of_the_docs(survey):
    survey.plug(code_blocks("docs/extending.md", "python")[1])
    (survey.root / "input/spectra").mkdir()
    (survey.root / "input/spectra/a.csv").write_text("star,feh\n007,-1.5\n")
    survey.run()
    assert survey.sql("select star, feh from spectrum").values.tolist() == [["007", -1.5]]


def test_the_reference_pages_are_complete(survey):
    assert make_schema.PAGE.read_text("utf-8") == make_schema.page()
    settings, commands = (
        (ROOT / f"docs/{name}.md").read_text() for name in ("settings", "commands")
    )
    assert [name for name in Settings.model_fields if f"`{name}`" not in settings] == []
    names = [*COMMANDS, *(step.name for step in survey.workspace.pipeline.steps)]
    assert [name for name in names if f"`{name}" not in commands] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"
