"""Takes the README's picture of `memp ui`. It needs playwright, and chromium on PATH."""

import os
import shutil
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import sync_playwright

from memory_protocol import Memory
from memory_protocol._server.ui import PageServer

ROOT = Path(__file__).resolve().parent.parent
PICTURE = ROOT / "docs" / "images" / "ui.png"
NOW = datetime(2026, 6, 1, tzinfo=UTC)
VIEW = "#/search?q=how+do+we+deploy+a+migration&budget=300"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("chromium is not on PATH")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = shutil.copytree(ROOT / "examples" / "memory", Path(scratch, "memory"))
        os.environ["MEMP_HOME"] = scratch
        with (
            Memory.open(folder, project="web-shop", semantic=False, clock=lambda: NOW) as memory,
            PageServer(memory) as server,
            playwright.chromium.launch(executable_path=chromium, args=FLAGS) as browser,
        ):
            page = browser.new_page(viewport={"width": 1280, "height": 760}, color_scheme="light")
            page.goto(f"{server.url}/{VIEW}")
            page.locator(".hits").wait_for()
            page.get_by_label("Query").blur()
            page.screenshot(path=PICTURE)
    print(PICTURE.relative_to(ROOT))


if __name__ == "__main__":
    main()
