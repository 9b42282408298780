"""Write docs/audit.svg: the audit screen of fixtures/demo, as a terminal shows it."""

from __future__ import annotations

import io
import re
import shutil
import tempfile
from pathlib import Path

from rich.console import Console
from rich.terminal_theme import TerminalTheme

from migrator import config, pipeline
from migrator.report import audit
from migrator.report.screen import Screen
from migrator.report.view import View

REPOSITORY = Path(__file__).resolve().parent.parent
PICTURE = REPOSITORY / "docs" / "audit.svg"

_COLUMNS = 92
_THEME = TerminalTheme(
    background=(22, 25, 31),
    foreground=(222, 226, 232),
    normal=[
        (22, 25, 31),
        (244, 120, 112),
        (112, 204, 130),
        (232, 192, 96),
        (116, 168, 248),
        (204, 148, 240),
        (100, 200, 214),
        (222, 226, 232),
    ],
)


def picture(project: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        # In place, the demo would count as a part of this repository.
        demo = Path(shutil.copytree(project, Path(folder, "demo")))
        demo = demo.resolve()
        options = config.load(demo, demo, {})
        plan = pipeline.plan(demo, [demo], options)
    screen = Screen(_COLUMNS)
    screen.text(("$ ", "dim"), ("migrator audit", "bold"))
    screen.blank()
    audit.draw(screen, View(plan, options, demo))
    console = Console(file=io.StringIO(), record=True, width=_COLUMNS)
    console.print(screen)
    svg = console.export_svg(title="migrator", theme=_THEME, unique_id="audit")
    # rich's template fetches its font from the web; the reader's own monospace font will do.
    svg = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code, monospace", "Menlo, Consolas, DejaVu Sans Mono, monospace")
    return "".join(f"{line.rstrip()}\n" for line in svg.splitlines() if line.strip())


if __name__ == "__main__":
    PICTURE.write_bytes(picture(REPOSITORY / "fixtures" / "demo").encode())
