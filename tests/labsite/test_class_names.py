import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]
ROW_AND_PLAIN_FORM = {"Study", "Visit", "Trial", "Recording", "Channel"}
NAMED_BY_DJANGO = {"Command", "Migration"}


def test_a_class_name_means_one_thing():
    uses = Counter(
        node.name
        for package in ("labsite", "studies", "processing")
        for path in (ROOT / package).rglob("*.py")
        for node in ast.parse(path.read_text("utf-8")).body
        if isinstance(node, ast.ClassDef)
    )
    repeated = {name for name, count in uses.items() if count > 1}
    assert repeated - NAMED_BY_DJANGO == ROW_AND_PLAIN_FORM
