"""Which milviz this is, installed or not."""

import tomllib
from importlib import metadata
from pathlib import Path

_PROJECT = Path(__file__).parent.parent / "pyproject.toml"


def _version() -> str:
    """A clone's own file comes first: what is installed may be another copy, or older than the last pull."""
    project = tomllib.loads(_PROJECT.read_text("utf-8")).get("project", {}) if _PROJECT.is_file() else {}
    return str(project["version"]) if project.get("name") == "milviz" else metadata.version("milviz")


__version__ = _version()
