"""The largest inputs that are accepted. A full CASE or MAHNOB-HCI release is well inside them."""

from processing.errors import InputError

GIGABYTE = 10**9
MAX_FILE_BYTES = 100 * GIGABYTE
MAX_UNPACKED_BYTES = 250 * GIGABYTE
MAX_ARCHIVE_ENTRIES = 100_000
MAX_ARCHIVE_NESTING = 3
MAX_FOLDER_DEPTH = 32
# Real recordings shrink up to about 50 times; only filler shrinks by more than this.
MAX_COMPRESSION_RATIO = 400
RATIO_APPLIES_ABOVE_BYTES = GIGABYTE // 4
MAX_WORKBOOK_UNPACKED_BYTES = GIGABYTE
MAX_SHEET_CELLS = 30_000_000
MAX_COLUMNS = 4_096
MAX_LINE_BYTES = 1_000_000
MAX_ROW_OF_SAMPLES_BYTES = 200_000_000


def check_size(name: str, size_bytes: int, limit_bytes: int = MAX_FILE_BYTES) -> None:
    if size_bytes > limit_bytes:
        raise InputError(
            f"{name} holds {size_bytes / GIGABYTE:,.1f} GB; the limit is "
            f"{limit_bytes / GIGABYTE:,.0f} GB. Split it into smaller files."
        )


def check_unpacked_size(name: str, packed_bytes: int, unpacked_bytes: int) -> None:
    check_size(f"{name}, unpacked,", unpacked_bytes, MAX_UNPACKED_BYTES)
    if unpacked_bytes > max(RATIO_APPLIES_ABOVE_BYTES, packed_bytes * MAX_COMPRESSION_RATIO):
        raise InputError(
            f"{name} unpacks to more than {MAX_COMPRESSION_RATIO} times its size, which "
            "recordings never do. Check what it holds, or upload the files unpacked."
        )
