import io

from PIL import Image

from tests.live import watched_page
from tests.sharing.downloads import download

PASSWORD = "open sesame, please"
PHONE = {"viewport": {"width": 390, "height": 800}, "is_mobile": True, "color_scheme": "dark"}


def test_owner_shares_and_a_guest_watches_on_a_phone(demo_lab, page, browser):
    demo_lab.sign_in(page)
    page.goto(f"{demo_lab.url}/s/demo/share/")
    page.get_by_role("link", name="New link").click()
    page.get_by_label("Who is it for?").fill("A colleague")
    for label in ("Run 2:", "scary-1", "The videos and pictures"):
        page.get_by_label(label).check()
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Make the link").click()

    with watched_page(browser, **PHONE) as phone:
        phone.goto(page.locator("#secret").input_value())
        phone.get_by_label("Password").fill(PASSWORD)
        phone.get_by_role("button", name="Open").click()
        phone.get_by_role("link", name="scary-1").click()
        phone.locator(".player[data-ready]").wait_for()
        phone.get_by_role("button", name="Play", exact=True).click()
        phone.wait_for_function("() => document.querySelector('video').currentTime > 0.2")
        assert phone.get_by_text("Simulated data").is_visible()
        assert phone.evaluate("() => document.documentElement.scrollWidth") == 390

        title = phone.locator("h1").inner_text()
        picture = Image.open(io.BytesIO(download(phone, title, "PNG")[1]))
        assert picture.getpixel((0, 0))[:3] == (255, 255, 255)
        heading, first, *_ = download(phone, title, "CSV")[1].decode().splitlines()
        assert heading.endswith(
            '"Time in the video (s)","Value","Value, lower","Value, upper","Label"'
        )
        mean, low, high = map(float, first.split(",")[-4:-1])
        assert low < mean < high

        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Revoke").click()
        page.get_by_text("Revoked", exact=True).wait_for()
        assert phone.reload().status == 404
