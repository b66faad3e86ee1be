import re
from pathlib import Path

from tests.live import CHECKOUT

# Stored jobs hold these. One may go only with a migration of the jobs that have it.
STORED = """
add_batch build_demo clean_visit examine_again execute_run export_bids export_study import_batch
import_path prepare_media preprocess_study refuse_restored survey
"""
KNOWN = """
from labsite.celery import app
from studies.jobs.declare import TASKS
app.loader.import_default_modules()
print(*TASKS)
"""


def test_a_worker_knows_every_task_that_is_declared_or_stored(lab):
    sources = "".join(path.read_text() for path in Path(CHECKOUT, "studies").rglob("*.py"))
    declared = set(re.findall(r"^@task\(.*\)\ndef (\w+)", sources, re.MULTILINE))
    declared.remove("count_beats")  # the example in a docstring
    assert set(STORED.split()) <= declared <= set(lab.python(KNOWN).split())
