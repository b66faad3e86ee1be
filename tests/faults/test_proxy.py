"""The manual's nginx configuration, in front of a real web server."""

import os
import subprocess
from pathlib import Path

import requests

from tests.cast import PASSWORD
from tests.faults.driving import NEW_OWNER, Researcher
from tests.live import CHECKOUT, free_port, wait_until
from tests.requirements import program

PIECE_BYTES = 8 * 2**20  # as the upload page sends them


def write_configuration(folder, lab, port):
    make_certificate = (
        "req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem "
        "-subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
    )
    command = [program("openssl"), *make_certificate.split()]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    site = (
        Path(CHECKOUT, "docs/examples/nginx.conf")
        .read_text()
        .replace("127.0.0.1:8000", f"127.0.0.1:{lab.port}")
        .replace("listen 80", f"listen unix:{folder}/http")
        .replace("listen 443", f"listen 127.0.0.1:{port}")
        .replace("/etc/ssl/valab", str(folder))
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    alone = "daemon off; master_process off; pid pid; events {}"
    (folder / "nginx.conf").write_text(f"{alone} http {{ {folders}\n{site} }}")


def test_signing_in_and_uploading_through_the_proxy(lab, tmp_path, monkeypatch):
    nginx, port = program("nginx", "/usr/sbin/nginx"), free_port()
    write_configuration(tmp_path, lab, port)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "fullchain.pem"))
    lab.url = lab.environment["VALAB_URL"] = f"https://127.0.0.1:{port}"
    lab.token = lab.python(NEW_OWNER)
    with (
        lab.start("serve", "--port", lab.port, stdout=subprocess.PIPE) as web,
        subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy,
        requests.Session() as browser,
    ):
        try:
            assert web.stdout.readline()
            wait_until((tmp_path / "pid").exists, "nginx listens")
            sign_in = browser.get(lab.url)
            form = {"username": "owner@example.org", "password": PASSWORD}
            form["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
            home = browser.post(sign_in.url, form, headers={"Origin": lab.url})
            assert (home.url, home.status_code) == (f"{lab.url}/", 200)
            assert all(cookie.secure for cookie in browser.cookies)

            content = os.urandom(3 * PIECE_BYTES)
            Researcher(lab, "Films").upload(content, "film.mp4")
            (arrived,) = lab.home.glob("studies/*/uploads/**/film.mp4")
            assert arrived.read_bytes() == content
        finally:
            web.kill()
            proxy.kill()
