"""uv's index settings as pip's: uv cannot download a wheel without installing it."""

import os
import tomllib
from pathlib import Path
from typing import Any

import platformdirs


def build_pip_environment() -> dict[str, str]:
    """The process environment, plus uv's indexes where no PIP_ variable gives that setting."""
    settings = _read_uv_settings()
    indexes = [index for index in settings.get("index", []) if not index.get("explicit")]
    default_urls = [
        *_split_variable("UV_DEFAULT_INDEX"),
        *_split_variable("UV_INDEX_URL"),
        *(index["url"] for index in indexes if index.get("default")),
        *filter(None, [settings.get("index-url")]),
    ]
    extra_urls = [
        *_split_variable("UV_INDEX"),
        *_split_variable("UV_EXTRA_INDEX_URL"),
        *(index["url"] for index in indexes if not index.get("default")),
        *settings.get("extra-index-url", []),
    ]
    links = [*os.environ.get("UV_FIND_LINKS", "").split(","), *settings.get("find-links", [])]
    variables = {
        "PIP_INDEX_URL": "".join(default_urls[:1]),
        "PIP_EXTRA_INDEX_URL": " ".join(extra_urls),
        "PIP_FIND_LINKS": " ".join(links).strip(),
        "PIP_NO_INDEX": "1" if settings.get("no-index") else "",
    }
    return {name: value for name, value in variables.items() if value} | dict(os.environ)


def _split_variable(name: str) -> list[str]:
    """The URLs in an environment variable, each of which may be written NAME=URL."""
    entries = [entry.partition("=") for entry in os.environ.get(name, "").split()]
    return ["".join(parts) if "/" in parts[0] else parts[2] or parts[0] for parts in entries]


def _read_uv_settings() -> dict[str, Any]:
    """The system's, the user's and the nearest project's settings; later ones override."""
    if explicit_path := os.environ.get("UV_CONFIG_FILE"):
        return _read_uv_file(Path(explicit_path))
    directories = [Path.cwd(), *Path.cwd().parents]
    candidates = (
        directory / name for directory in directories for name in ("uv.toml", "pyproject.toml")
    )
    project: dict[str, Any] = next(filter(None, map(_read_uv_file, candidates)), {})
    # Unlike platformdirs, uv follows XDG on macOS too.
    xdg_directory = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    user_directory = (
        platformdirs.user_config_path(roaming=True) if os.name == "nt" else xdg_directory
    )
    system = _read_uv_file(Path("/etc/uv/uv.toml"))
    return system | _read_uv_file(user_directory / "uv/uv.toml") | project


def _read_uv_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        settings = tomllib.loads(path.read_text("utf-8"))
    except ValueError as error:
        raise OSError(f"{path} is not valid TOML ({error})") from None
    if path.name == "pyproject.toml":
        settings = settings.get("tool", {}).get("uv", {})
    return dict(settings | settings.get("pip", {}))
