import re
from pathlib import Path

import pytest

import milviz
from milviz.lessons import claims, load_lessons
from milviz.lessons.measures import MEASURES

ROOT = Path(__file__).parent.parent


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / name).read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        *(f"docs/{page}.md" for page in ("python", "automil", "methods", "scoring", "rivals", "rpcl")),
    ],
)
def test_the_examples_run(name):
    scope = {}
    exec("".join(blocks(name, "python")), scope)
    assert scope["milviz"] is milviz


def test_the_example_lesson_holds(tmp_path, monkeypatch):
    (tmp_path / "example.toml").write_text(blocks("docs/teaching.md", "toml")[0])
    monkeypatch.setenv("MILVIZ_LESSONS", str(tmp_path))
    step = load_lessons()[0]["example"].steps[0]
    assert claims.measure(step, "after") <= step.claims["after"].high


def test_the_teaching_guide_lists_every_measure():
    guide = (ROOT / "docs" / "teaching.md").read_text("utf-8")
    assert [name for name in MEASURES if f"`{name}`" not in guide] == []


def test_the_python_page_lists_every_public_name():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    public = [name for name in dir(milviz) if callable(getattr(milviz, name))]
    assert [name for name in public if not re.search(rf"[`.]{name}[`(]", page)] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
