import io
import random
import stat
import zipfile

import pytest

from processing.errors import InputError
from processing.readers import limits
from processing.readers.archive import list_files, unpack


def zipped(entries, level=None):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, compresslevel=level) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return data.getvalue()


def link():
    entry = zipfile.ZipInfo("link")
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def test_inner_zips_become_folders_and_litter_is_dropped(saved, tmp_path):
    inner = zipped({"b.csv": "1"})
    entries = {"s\\a.csv": "1", "s/in.zip": inner, "s/keep.zip": inner, "__MACOSX/s/._a.csv": "x"}
    unpack(saved(zipped(entries), "a.zip"), tmp_path / "out", lambda path: path.stem == "keep")
    found = [file.relative_to(tmp_path / "out").as_posix() for file in list_files(tmp_path / "out")]
    assert found == ["s/a.csv", "s/in/b.csv", "s/keep.zip"]


@pytest.mark.parametrize("name", ["../x", "a/../../x", "..\\x", "C:\\x", "a/C:x", "{}/x", link()])
def test_no_entry_leads_out_of_the_folder(saved, tmp_path, name):
    path = saved(
        zipped({"a": "1", name.format(tmp_path) if name == "{}/x" else name: ".."}), "a.zip"
    )
    with pytest.raises(InputError, match=r"outside|is a link"):
        unpack(path, tmp_path / "out")
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("limit", "value", "message"),
    [
        ("MAX_ARCHIVE_ENTRIES", 2, "more than 2 files"),
        ("MAX_ARCHIVE_NESTING", 1, "nested more than 1"),
        ("MAX_UNPACKED_BYTES", 1000, "unpacked, holds"),
        ("RATIO_APPLIES_ABOVE_BYTES", 1000, "times its size"),
    ],
)
def test_limits_count_inner_archives_too(saved, tmp_path, monkeypatch, limit, value, message):
    monkeypatch.setattr(limits, limit, value)
    path = saved(zipped({"in.zip": zipped({"a": "0" * 1_000_000, "b": "1"})}), "a.zip")
    with pytest.raises(InputError, match=message):
        unpack(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_cut_archive_is_refused(saved, tmp_path):
    with pytest.raises(InputError, match="damaged"):
        unpack(saved(zipped({"a": "1"})[:-30], "a.zip"), tmp_path / "out")


@pytest.mark.parametrize("level", [0, 1, 9])
def test_every_byte_comes_out_however_well_it_packs(saved, tmp_path, level):
    rng = random.Random(level)
    sizes = [0, 1, *(2**20 + step for step in (-1, 0, 1, 257)), *rng.sample(range(2**22), 4)]
    entries = {
        f"{size}-{period}": (rng.randbytes(min(period, size)) * (size // period + 1))[:size]
        for size in sizes
        for period in (1, 1000, 2**22)
    }
    unpack(saved(zipped(entries, level), "a.zip"), tmp_path / "out")
    assert {file.name: file.read_bytes() for file in list_files(tmp_path / "out")} == entries


def test_a_changed_byte_is_refused_wherever_it_is(saved, tmp_path):
    whole = zipped({"a": "\n".join(map(str, range(5000)))})
    for place in range(31, whole.index(b"PK\x01\x02") - 1, 97):
        changed = bytearray(whole)
        changed[place] ^= 0xFF
        with pytest.raises(InputError, match="damaged"):
            unpack(saved(bytes(changed), "a.zip"), tmp_path / "out")
        assert not (tmp_path / "out").exists()
