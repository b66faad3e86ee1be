"""Uploads a study to a running lab, runs a method on it and saves the tables.

VALAB_TOKEN=... python run_through_api.py study.zip --target arousal
"""

import argparse
import os
import sys
import time
from pathlib import Path
from typing import Any

import requests

PIECE_BYTES = 8 * 2**20


class Lab:
    def __init__(self, url: str, token: str) -> None:
        self.root = f"{url.rstrip('/')}/api/v1"
        self.session = requests.Session()
        self.session.headers["Authorization"] = f"Bearer {token}"

    def request(self, method: str, path: str, **options: Any) -> requests.Response:
        response = self.session.request(method, self.root + path, timeout=120, **options)
        if not response.ok:
            sys.exit(f"{method} {path}: {response.status_code} {response.text}")
        return response

    def call(self, method: str, path: str, **options: Any) -> Any:
        return self.request(method, path, **options).json()

    def upload(self, study: str, path: Path) -> str:
        """Returns the batch's address. Called again after a break, it carries on from there."""
        size, modified = path.stat().st_size, int(path.stat().st_mtime)
        files = [{"name": path.name, "size": size, "modified": modified}]
        batch = self.call("POST", f"{study}/uploads", json=files)
        address = f"{study}/uploads/files/{batch['files'][0]['id']}"
        offset = batch["files"][0]["received"]
        with path.open("rb") as file:
            while offset < size:
                file.seek(offset)
                piece = file.read(PIECE_BYTES)
                offset = self.call("PUT", f"{address}?offset={offset}", data=piece)["received"]
        return f"{study}/uploads/{batch['batch_id']}"

    def wait(self, study: str, job: dict[str, Any]) -> None:
        while job["is_active"]:
            time.sleep(1)
            job = self.call("GET", f"{study}/jobs/{job['id']}")
        if job["state"] != "done":
            sys.exit(f"{job['title']}: {job['state']}. {job['message']}")
        print(f"{job['title']}: done.", job["message"], *job.get("log", []), file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zip", type=Path, help="a study in any layout that VA Lab imports")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    parser.add_argument("--method", default="features")
    parser.add_argument("--target", default="arousal")
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the tables")
    options = parser.parse_args()
    lab = Lab(options.url, os.environ.get("VALAB_TOKEN") or sys.exit("Set VALAB_TOKEN first."))

    study = "/studies/" + lab.call("POST", "/studies", json={"name": options.zip.stem})["slug"]
    batch = lab.upload(study, options.zip)
    lab.wait(study, lab.call("POST", f"{batch}/import"))

    wanted = {"method": options.method, "target": options.target, "settings": {"window_s": 4}}
    run = lab.call("POST", f"{study}/runs", json=wanted)
    lab.wait(study, run["job"])

    result = lab.call("GET", f"{study}/runs/{run['id']}/result")
    print(result["summary"]["verdict"], "(Simulated data.)" if result["simulated"] else "")
    options.out.mkdir(parents=True, exist_ok=True)
    for name in ("predictions.csv", "scores.csv"):
        table = lab.request("GET", f"{study}/runs/{run['id']}/{name}")
        (options.out / name).write_bytes(table.content)
        print(options.out / name)


if __name__ == "__main__":
    main()
