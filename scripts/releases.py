"""Installs packages side by side, in folders that a later run finds again."""

from __future__ import annotations

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / "build" / "releases"


def installed(name: str, *requirements: str, with_dependencies: bool = False) -> Path:
    folder = CACHE / name
    if not folder.exists():
        staged = CACHE / f"{name}.partial"
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--upgrade"]
        options = ["--target", str(staged)] + ([] if with_dependencies else ["--no-deps"])
        subprocess.run([*pip, *options, *requirements], check=True)
        staged.rename(folder)
    return folder


def sdk(version: str) -> Path:
    return installed(f"openai-{version}", f"openai=={version}")
