"""What an administrator installs and checks before anything runs."""

import re
import subprocess
import sys
from contextlib import chdir

import requests

from tests.live import CHECKOUT, PATIENCE_S


def test_the_deployment_check_is_clean_behind_tls(lab):
    lab.environment["VALAB_URL"] = "https://valab.example.org"
    assert "no issues" in lab.valab("check", "--deploy", "--fail-level", "WARNING")


def test_the_wheel_serves_a_styled_page_away_from_the_checkout(lab, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True)
    site, (wheel,) = tmp_path / "site", tmp_path.glob("*.whl")
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*install, "--target", site, wheel], check=True)

    lab.environment["PYTHONPATH"] = str(site)
    with chdir(tmp_path), lab.up():
        places = lab.python(
            "import processing, studies; from django.conf import settings as s\n"
            "print(processing.__file__, studies.__file__, s.STATICFILES_DIRS[0], sep='\\n')\n"
            "print(*s.TEMPLATES[0]['DIRS'])"
        )
        assert all(place.startswith(str(site)) for place in places.splitlines())
        page = requests.get(lab.url, timeout=PATIENCE_S)
        assets = set(re.findall(r'"(/static/[^"#]+)', page.text))
        assert page.ok
        assert "/static/lab.css" in assets
        for asset in assets:
            assert requests.get(lab.url + asset, timeout=PATIENCE_S).ok, asset
