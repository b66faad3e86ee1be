"""Fixtures that run the real thing: the `valab` command, its processes and a browser."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.cast import PASSWORD
from tests.requirements import program

PATIENCE_S = 180
CHECKOUT = str(Path(__file__).parents[1])
FONT_CONFIG = """<fontconfig>
<dir>{fonts}</dir><cachedir>{cache}</cachedir>
<alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>
<match><edit name="family" mode="append_last"><string>DejaVu Sans</string></edit></match>
</fontconfig>"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)
    return found


class Lab:
    """One installation, driven from outside as its users drive it."""

    def __init__(self, home, **variables):
        self.home = home
        self.environment = (
            os.environ | {"VALAB_HOME": str(home), "PYTHONPATH": CHECKOUT} | variables
        )
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "labsite", *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def attempt(self, *arguments):
        with self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                out, errors = process.communicate(timeout=5 * PATIENCE_S)
            finally:
                process.kill()
        return subprocess.CompletedProcess(arguments, process.returncode, out, errors)

    def valab(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def python(self, code):
        """Runs code inside the lab and returns what it prints."""
        return self.valab("shell", "--no-imports", "--command", code).strip()

    @contextmanager
    def up(self, *arguments):
        with self.start("up", "--port", self.port, *arguments, stdout=subprocess.PIPE) as process:
            try:
                assert self.url in process.stdout.readline()
                yield process
            finally:
                process.terminate()

    def create_first_account(self, page):
        path = re.search(r"/join/\S+", self.valab("first_account"))[0]
        page.goto(self.url + path)
        page.get_by_label("Your name").fill("Owner")
        page.get_by_label("Email").fill("owner@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()
        page.get_by_role("heading", name="Studies", exact=True).wait_for()

    def sign_in(self, page):
        page.goto(self.url)
        page.get_by_label("Email").fill("owner@example.org")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("heading", name="Studies", exact=True).wait_for()

    def wait_for_jobs(self):
        states = self.python(
            "import time\n"
            "from studies.jobs.models import ACTIVE, Job\n"
            f"for _ in range({PATIENCE_S * 5}):\n"
            "    if not Job.objects.filter(state__in=ACTIVE).exists(): break\n"
            "    time.sleep(0.2)\n"
            "print(*Job.objects.exclude(state='done').values_list('title', 'state', 'message'))"
        )
        assert states == ""


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path / "lab")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from playwright.sync_api import sync_playwright

    executable = program("chromium", "chromium-browser", "google-chrome")
    flags = ["--disable-gpu", "--disable-quic", "--autoplay-policy=no-user-gesture-required"]
    # Where text wraps and overflows depends on the font. This one is wider than any usual one.
    fonts = Path(find_spec("matplotlib").origin).with_name("mpl-data") / "fonts" / "ttf"
    config = tmp_path_factory.mktemp("fonts") / "fonts.conf"
    config.write_text(FONT_CONFIG.format(fonts=fonts, cache=config.parent))
    # Playwright's event loop would otherwise make Django think that the test is asynchronous.
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        environment = os.environ | {"FONTCONFIG_FILE": str(config)}
        yield playwright.chromium.launch(executable_path=executable, args=flags, env=environment)


@contextmanager
def watched_page(browser, **options):
    """A page that fails its test on a script error, a broken policy or a request to elsewhere."""
    faults = []

    def check_request(request):
        if not re.match(r"http://(127\.0\.0\.1|localhost)|blob:|data:|file:", request.url):
            faults.append(request.url)

    def check_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(**{"viewport": {"width": 1400, "height": 900}} | options) as context:
        page = context.new_page()
        context.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", check_message)
        page.on("request", check_request)
        yield page
    assert faults == []


def sign_in_as(page, client, url):
    """Hands a test client's session to the browser."""
    session = client.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": url}])


@pytest.fixture
def page(browser):
    with watched_page(browser) as page:
        yield page


@pytest.fixture(scope="session")
def demo_lab(tmp_path_factory):
    """A running lab with the demo study, shared by tests: add to it, but remove nothing."""
    lab = Lab(tmp_path_factory.mktemp("demo-lab"))
    lab.python("from tests.cast import make_user; make_user('owner')")
    with lab.up("--demo"):
        lab.wait_for_jobs()
        yield lab
