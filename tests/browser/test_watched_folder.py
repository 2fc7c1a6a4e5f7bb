"""An administrator sets up a folder and a webhook, while someone else has the inbox open."""

from driving import Visitor
from listening import Webhook, put, until


def test_a_record_that_arrives_shows_by_itself_and_disturbs_no_typing(browser, server, visitor, tmp_path):
    (share := tmp_path / "share").mkdir()
    (share / "bare.csv").write_text("1.5,2,3\n" * 100)
    with Webhook() as hook:
        visitor.open("/service?tab=notices&way=web")
        visitor.fill("Address", hook.url)
        visitor.click("Add the destination")
        visitor.click("Send a test")
        visitor.click("Watched folders")
        visitor.fill("Folder on the server", str(share))
        page = visitor.click("Watch it")
        page.get_by_label("Folder on the server").press_sequentially("half a pa")

        engineer = Visitor(browser, server.url)
        search = engineer.open("/lines").get_by_label("Search the events")
        search.press_sequentially("newc")
        put(share / "a.cfg", station="Newcomer")
        engineer.page.get_by_role("cell", name="Newcomer").wait_for()
        engineer.page.get_by_text("1 file in a watched folder could not be read").wait_for()
        engineer.page.keyboard.type("omer")
        assert search.input_value() == "newcomer"
        engineer.context.close()

        page.get_by_text("a.cfg, just now").wait_for()
        assert page.get_by_label("Folder on the server").input_value() == "half a pa"
        assert "It has no time column" in visitor.text and not visitor.accessibility_faults()
        assert until(lambda: hook.taken[1:])[0]["title"].startswith("Newcomer")
