"""Debian's Firefox and WebKit, with their own rules for autoplay. Playwright can drive neither."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.by import By

from tests.live import PATIENCE_S, wait_until
from tests.requirements import program

WINDOW = 1000, 700
_FIREFOX_PREFERENCES = {
    "media.autoplay.default": 1,  # as it is outside automation: no sound without a gesture
    "network.dns.disabled": True,  # whatever it would fetch in the background, it cannot find
    "network.trr.mode": 5,
    "media.gmp-manager.updateEnabled": False,
}
_WATCH = """
window.faults ??= [];
onerror = (message) => faults.push(message);
onunhandledrejection = ({ reason }) => faults.push(String(reason));
document.onsecuritypolicyviolation = ({ violatedDirective }) => faults.push(violatedDirective);
"""


@contextmanager
def firefox(environment):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("-headless")
    for name, value in _FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    # Given the driver's path, Selenium downloads and reports nothing.
    service = webdriver.FirefoxService(program("geckodriver"), env=environment)
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextmanager
def webkit(environment):
    executable = program("WebKitWebDriver")
    screen = [program("Xvfb"), "-displayfd", "1", "-screen", "0", "{}x{}x24".format(*WINDOW)]
    with ExitStack() as stack:
        xvfb = stack.enter_context(subprocess.Popen(screen, stdout=subprocess.PIPE, text=True))
        stack.callback(xvfb.terminate)
        environment = environment | {"DISPLAY": f":{xvfb.stdout.readline().strip()}"}
        service = webdriver.WebKitGTKService(executable, env=environment)
        yield stack.enter_context(webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service))


@contextmanager
def window(engine, home):
    with engine(os.environ | {"HOME": str(home)}) as driver:
        driver.command_executor.client_config.timeout = PATIENCE_S  # WebKit's has none
        driver.set_window_size(*WINDOW)
        driver.set_script_timeout(PATIENCE_S)
        yield Window(driver)


class Window:
    """Waits for things as a person does, and keeps each page's script errors."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get(url)
        self.run(_WATCH)
        self.until("document.readyState === 'complete'")  # WebKit's driver may not wait for it

    def sign_in(self, address, client):
        self.open(f"{address}/healthz")
        self.driver.add_cookie({"name": "sessionid", "value": client.cookies["sessionid"].value})

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def read(self, expression):
        return self.run(f"const video = document.querySelector('video'); return {expression}")

    def until(self, expression):
        return wait_until(lambda: self.read(expression), expression)

    def find(self, selector, text=""):
        def shown():
            try:
                matches = self.driver.find_elements(By.CSS_SELECTOR, selector)
                matches = (one for one in matches if text in one.get_property("textContent"))
                return next((one for one in matches if one.is_displayed()), None)
            except StaleElementReferenceException:
                return None

        found = wait_until(shown, f"{selector} shows {text!r}")
        self.run(_WATCH)
        return found

    def press(self, text):
        self.find("button, a", text).click()

    def drag(self, element, *places):
        """Through places given as shares of its width and height."""
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", element)
        actions = ActionBuilder(self.driver, duration=0)
        for number, (across, down) in enumerate(places):
            x, y = box["x"] + across * box["width"], box["y"] + down * box["height"]
            actions.pointer_action.move_to_location(round(x), round(y))
            if not number:
                actions.pointer_action.pointer_down()
        actions.pointer_action.pointer_up()
        actions.perform()
