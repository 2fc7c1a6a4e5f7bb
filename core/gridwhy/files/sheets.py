"""An xlsx workbook's sheets as separated text, so that one reader serves both."""

import csv
import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree.ElementTree import ParseError

from gridwhy import limits
from gridwhy.errors import GridwhyError, LimitError

_STRICT = b"http://purl.oclc.org/ooxml/"
_STRICT_NAME = re.compile(rb'(?<=")' + re.escape(_STRICT) + rb"(\w+)/")


def sheets_as_text(data: bytes, name: str) -> Iterator[bytes]:
    """Each visible sheet, tab-separated."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.SPREADSHEET_MB.check(sum(item.file_size for item in archive.infolist()) / limits.MEGABYTE, name)
            if _STRICT in archive.read("_rels/.rels"):
                data = _transitional(archive)
        for sheet in openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state != "visible":
                continue
            sheet.reset_dimensions()
            text = io.StringIO()
            writer = csv.writer(text, delimiter="\t", lineterminator="\n")
            widest = count = 0
            for row in sheet.iter_rows(values_only=True):
                widest = max(widest, len(row))
                count += widest
                limits.SAMPLES.check(count, name)
                writer.writerow([*map(_spelling, row), *[""] * (widest - len(row))])
            yield text.getvalue().encode()
    except LimitError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        ParseError,
        IndexError,
        KeyError,
        OSError,
        ValueError,
        TypeError,
        EOFError,
    ) as error:
        raise GridwhyError(f"{name}: not a readable xlsx workbook. Save it again as xlsx or CSV.") from error


def _transitional(archive: zipfile.ZipFile) -> bytes:
    """A Strict Open XML workbook under the ordinary namespaces, which are the ones that openpyxl knows."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as ordinary:
        for part in archive.infolist():
            renamed = _STRICT_NAME.sub(rb"http://schemas.openxmlformats.org/\1/2006/", archive.read(part))
            ordinary.writestr(part.filename, renamed)
    return data.getvalue()


def _spelling(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        return repr(value.total_seconds())
    if isinstance(value, datetime.datetime | datetime.time):
        return value.isoformat(timespec="microseconds")
    return "" if value is None else " ".join(str(value).splitlines())
