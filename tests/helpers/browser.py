"""What a visitor does in a real browser."""

from playwright.sync_api import expect

from benchmarks.browser import settle


def go(page, group, name):
    page.get_by_role("navigation").get_by_role("link" if name == group else "button", name=group).click()
    if name != group:
        page.get_by_role("menuitem", name=name).click()
    expect(page.locator(".page-head h1")).to_have_text(name)
    settle(page)


def upload(page, files):
    listed = [
        dict(name=name, mimeType="text/plain", buffer=data.encode() if isinstance(data, str) else data)
        for name, data in files.items()
    ]
    page.locator("input[type=file]").set_input_files(listed)
