"""A JSON file as tables: one for each of its lists, with the fields around it on every row."""

import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from processing.errors import InputError
from processing.readers.text import read_text

Record = dict[str, Any]
MAX_JSON_BYTES = 250_000_000
_ENDINGS = (".json", ".jsonl", ".ndjson")
_TOP = "the file"


def is_json(path: Path) -> bool:
    return path.suffix.casefold() in _ENDINGS


def read_lists(path: Path) -> dict[str, list[Record]]:
    """Each list's rows by its name, the longest first."""
    if path.stat().st_size > MAX_JSON_BYTES:
        raise InputError(f"{path.name} is over 250 MB, the limit for JSON. Export it as CSV.")
    text = read_text(path).removeprefix("\ufeff")
    lists: dict[str, list[Record]] = defaultdict(list)
    try:
        if path.suffix.casefold() == ".json":
            top = json.loads(text)
        else:
            top = [json.loads(line) for line in text.splitlines() if line.strip()]
        whole = isinstance(top, dict) and not _keyed_by_code(top)
        _gather(top if whole else {"rows": top}, _TOP, {}, lists)
    except json.JSONDecodeError as error:
        raise InputError(f"{path.name}, line {error.lineno}: {error.msg}. Correct it.") from None
    except RecursionError:
        raise InputError(f"{path.name} is nested too deeply to be data.") from None
    return dict(sorted(lists.items(), key=lambda named: -len(named[1])))


def _gather(record: Record, name: str, around: Record, lists: dict[str, list[Record]]) -> None:
    fields, inner = _split(record, in_a_list=name != _TOP)
    row = around | {f"{name}.{k}" if k in around else k: value for k, value in fields.items()}
    lists[name].append(row)
    for inner_name, records in inner.items():
        for one in records:
            _gather(one, inner_name if inner_name != name else f"{name}.{name}", row, lists)


def _split(record: Record, in_a_list: bool) -> tuple[Record, dict[str, list[Record]]]:
    """Its single values, and its lists. Arrays of equal length are the columns of one list."""
    fields, inner, arrays = {}, {}, defaultdict[int, Record](dict)
    waiting = list(reversed(record.items()))
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, dict) and _keyed_by_code(value):
            inner[key] = [{f"{key} key": code} | one for code, one in value.items()]
        elif isinstance(value, dict):
            waiting += [(f"{key}.{k}", v) for k, v in reversed(value.items())]
        elif not isinstance(value, list):
            fields[key] = value
        elif len(value) == 1 and not isinstance(value[0], dict):
            waiting.append((key, value[0]))
        elif len(value) == 2 and in_a_list and _is_a_start_and_an_end(key, value):
            waiting += [(f"{key} 2", value[1]), (f"{key} 1", value[0])]
        elif all(isinstance(one, dict) for one in value):
            inner[key] = value
        elif all(isinstance(one, list) for one in value):
            inner[key] = [{f"{key} {n}": v for n, v in enumerate(one, 1)} for one in value]
        else:
            arrays[len(value)][key] = value
    for columns in arrays.values():
        rows = zip(*columns.values(), strict=True)
        inner[", ".join(columns)] = [dict(zip(columns, row, strict=True)) for row in rows]
    return fields, inner


def _is_a_start_and_an_end(key: str, pair: list[Any]) -> bool:
    return not isinstance(pair[0], dict | list) or bool(re.search("(?i)start.*(end|stop)", key))


def _keyed_by_code(value: Record) -> bool:
    """As in {"P01": {...}, "P02": {...}}."""
    return bool(value) and all(
        isinstance(one, dict) and re.search(r"\d", key) for key, one in value.items()
    )
