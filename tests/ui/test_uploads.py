"""Opening files in a real browser, and the server's guards."""

import http.client
import re
import socket

import pytest
from playwright.sync_api import expect

from benchmarks.browser import ROOT, STREAMLIT, serve, settle
from milviz import Bags
from milviz.ui.server.hosts import host_names
from milviz.ui.state.uploads import Source, read
from tests.helpers import awkward
from tests.helpers.browser import upload
from tests.helpers.damage import crashing_mat
from tests.helpers.files import BAGS, CLEAN, IDS, LABELS, MIXED, X, npy, per_bag, table

TWO_JOINS = per_bag(MIXED) | {"labels.csv": table(ID=range(1, 13), slide_id=MIXED, label=LABELS)}


def choose(page, menu, option):
    settle(page)
    box = page.get_by_role("combobox", name=menu).first
    box.scroll_into_view_if_needed()
    settle(page)  # scrolling closes an open menu
    box.click()
    page.get_by_role("option", name=option).first.click()


def counts(page):
    return page.locator(".figures b")


def test_a_join_is_asked_for_shown_changed_and_undone(visit):
    page = visit("")
    upload(page, TWO_JOINS)
    expect(page.locator(".notice.warning")).to_contain_text("'ID' = 'file name'")
    settle(page)
    upload(page, {"other.csv": CLEAN.rpartition("m10")[0].partition("m10")[0]})
    expect(counts(page).first).to_have_text("10")
    choose(page, "Your answer", "slide_id")  # the first files have waited
    expect(counts(page).first).to_have_text("12")
    expect(page.get_by_role("combobox", name="Join")).to_have_value(re.compile("'slide_id'"))
    right = page.url
    choose(page, "Join", "'ID'")
    expect(page.get_by_text("joined on 'ID'")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Undo").click()
    expect(page).to_have_url(right)
    settle(page)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("combobox", name="Your answer")).to_be_visible()
    expect(counts(page).first).to_have_text("92")


def test_the_menus_follow_back(visit):
    page = visit("")
    upload(page, {"a.csv": CLEAN})
    choose(page, "Positive class", "0")
    expect(page.locator(".figures")).to_contain_text("positive: 0")
    settle(page)
    page.go_back()
    expect(page.locator(".figures")).to_contain_text("positive: 1")
    expect(page.get_by_role("combobox", name="Positive class")).to_have_value("1")


def test_stray_text_is_treated_as_missing_then_filled_and_the_remedy_undone(visit):
    page = visit("")
    upload(page, {"a.csv": CLEAN.replace(str(X[5, 1]), "n.d.")})
    expect(page.locator(".notice.warning")).to_contain_text("Row 7 of a.csv has 'n.d.'")
    choose(page, "Your answer", "as missing")
    page.get_by_role("button", name="Fill with").click()
    expect(page.get_by_text("One cell is missing")).to_have_count(0)
    settle(page)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_text("One cell is missing")).to_be_visible()


def test_a_refusal_stands_beside_its_control_and_a_crash_costs_nothing(visit):
    page = visit("")
    upload(
        page,
        {f"{name}.npy": npy(bag) for name, bag in zip(IDS, BAGS, strict=True)}
        | {"l.csv": table(slide=IDS, label=["a", "b"] * 6)},
    )
    choose(page, "The labels are", "quantities")
    refusal = page.locator(".notice.error")
    expect(refusal).to_contain_text("cannot be quantities")
    menu = page.get_by_role("combobox", name="The labels are")
    assert 0 < refusal.bounding_box()["y"] - menu.bounding_box()["y"] < 80
    settle(page)
    upload(page, {"bad.mat": crashing_mat()})
    expect(refusal.first).to_contain_text("bad.mat: It is damaged")
    expect(counts(page).first).to_have_text("12")


@awkward.needs_folder
def test_each_awkward_file_gives_its_right_value(visit):
    page = visit("")
    for name in [*awkward.READ, *awkward.REFUSED]:
        path = awkward.FOLDER / name
        if path.is_dir() != page.get_by_role("switch", name="A whole folder").is_checked():
            page.get_by_text("A whole folder").click()
            settle(page)
        page.locator("input[type=file]").set_input_files(path)
        if name in awkward.REFUSED:
            expect(page.locator(".notice.error")).to_contain_text(awkward.REFUSED[name])
            settle(page)
            continue
        right = awkward.READ[name]
        if right.answer:
            choose(page, "Your answer", right.answer)
        expect(page.locator(".page-head")).to_contain_text("Your own data")
        classes = f"{len(set(right.labels))} classes"
        expect(counts(page)).to_have_text([*map(str, right.counts), classes])
        expect(page.locator("body")).to_contain_text(right.says)
        expect(page.locator(".figures")).to_contain_text(f"in {right.groups} groups" if right.groups else "")
        page.get_by_role("button", name="Remove this dataset").click()
        expect(counts(page).first).to_have_text("92")
        settle(page)


@pytest.mark.parametrize(("host", "status"), [("127.0.0.1", 200), ("localhost", 200), ("evil.example", 400)])
@pytest.mark.parametrize("path", ["/", "/_stcore/health"])
def test_the_server_answers_only_to_its_own_names(server, host, status, path):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request("GET", path, headers={"Host": f"{host}:{server.port}"})
    assert connection.getresponse().status == status


@pytest.mark.parametrize(("host", "is_accepted"), [("localhost", True), ("evil.example", False)])
def test_so_does_its_websocket(server, host, is_accepted):
    headers = {"Host": host, "Origin": f"http://{host}", "Connection": "Upgrade", "Upgrade": "websocket"}
    headers |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"}
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    connection.request("GET", "/_stcore/stream", headers=headers)
    assert (connection.getresponse().status == 101) == is_accepted


def test_a_room_reaches_the_server_by_the_address_that_it_was_started_with():
    assert "192.0.2.10" in host_names("192.0.2.10", [])
    assert host_names("127.0.0.1", ["lab.example"]) == [
        "localhost",
        "127.0.0.1",
        "[::1]",
        "lab.example",
        "127.0.0.1",
    ]
    assert socket.gethostname() in host_names("0.0.0.0", [])


def test_a_name_from_the_command_line_is_answered():
    with serve([*STREAMLIT, str(ROOT / "app.py"), "--browser.serverAddress", "lab.example"]) as server:
        connection = http.client.HTTPConnection("127.0.0.1", server.port)
        connection.request("GET", "/_stcore/health", headers={"Host": "lab.example"})
        assert connection.getresponse().status == 200


def test_a_version_1_link_to_files_uploaded_in_another_order_still_opens():
    files = {name: npy(bag) for name, bag in zip(IDS + ".npy", BAGS, strict=True)}
    dataset = read(Source(tuple(files.items())), {}).dataset
    as_uploaded = Bags.from_arrays(BAGS, ids=IDS)
    assert dataset.bags.ids.tolist() != IDS.tolist()
    assert dataset.answers_to(f"file:m0.npy and 11 more:{as_uploaded.fingerprint[:10]}")
    assert not dataset.answers_to("file:m0.npy and 11 more:0123456789")
