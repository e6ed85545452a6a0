"""Make the README's animation: `python -m docs.make_picture`."""

import io
from pathlib import Path

from PIL import Image

from benchmarks.browser import chromium, open_page, serve, settle

frames: list[Image.Image] = []
durations: list[int] = []
with serve() as server, chromium() as browser:
    page = open_page(browser, f"{server.url}/map", "text=UMAP keeps")

    def shoot(milliseconds: int) -> None:
        frames.append(Image.open(io.BytesIO(page.screenshot())).convert("RGB").resize((1024, 576)))
        durations.append(milliseconds)

    page = open_page(browser, f"{server.url}/bamic?canvas=UMAP&seed=2")
    settle(page)
    for _ in range(page.locator(".slider-label-group").count()):
        page.locator(".updatemenu-button", has_text="Step").click()
        page.wait_for_timeout(1300)
        shoot(800)
    for name in ("quality", "map", "bartmip", "tune"):
        page = open_page(browser, f"{server.url}/{name}", "text=Copy as Python")
        settle(page)
        shoot(2200)

frames[0].save(
    Path(__file__).with_name("tour.gif"), save_all=True, append_images=frames[1:], duration=durations, loop=0
)
