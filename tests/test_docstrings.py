"""Every public function and class names its arguments, and has an example that runs."""

import doctest
import inspect
import re

import pytest

import milviz

PUBLIC = [name for name in milviz.__all__ if callable(getattr(milviz, name))]


def arguments(name):
    public = getattr(milviz, name)
    if inspect.isclass(public) and not inspect.isfunction(public.__init__):
        return []  # an exception takes its message like any other
    return list(inspect.signature(public).parameters)


def described(docstring):
    """The names that head an entry, such as `seed:` or `low, high:`, under Args or Attributes."""
    sections = re.findall(r"^(?:Args|Attributes):\n((?: .*\n?)+)", docstring, re.MULTILINE)
    heads = re.findall(r"^ {4}([\w*, ]+):", "".join(sections), re.MULTILINE)
    return {name for head in heads if not head.startswith(" ") for name in re.findall(r"\w+", head)}


def test_only_the_heads_of_entries_count_as_described():
    docstring = (
        "About k.\n\nArgs:\n    low, high: as n\n        says: more.\n    **rest: r.\n\nRaises:\n    E: e."
    )
    assert described(docstring) == {"low", "high", "rest"}


@pytest.mark.parametrize("name", PUBLIC)
def test_every_argument_is_described(name):
    docstring = inspect.cleandoc(getattr(milviz, name).__doc__)
    assert set(arguments(name)) - described(docstring) == set()


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs_and_shows_what_it_says(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = inspect.cleandoc(getattr(milviz, name).__doc__)
    assert "\nExample:\n" in docstring
    test = doctest.DocTestParser().get_doctest(docstring, {}, name, None, 0)
    assert any("milviz." in example.source for example in test.examples)
    assert any(example.want for example in test.examples)
    report = []
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test, out=report.append)
    assert not outcome.failed, "".join(report)
    assert not list(tmp_path.iterdir())
