"""Synthetic signatures and files for the tests."""

import io
import zipfile

from PIL import Image

from siglib.ui.examples import demo_upload

AWKWARD_NAME = "O'Brien <b>*x* :smile: $a$ [l](x)"


def genuine(kind, attempt=6, writer=5):
    return demo_upload(kind, writer, "genuine", attempt)


def forged(kind, attempt=2, writer=5):
    return demo_upload(kind, writer, "forged", attempt)


def references(kind, writer=5, count=5):
    return [genuine(kind, attempt, writer) for attempt in range(1, count + 1)]


def signatures(uploads):
    return [upload.signature for upload in uploads]


def picture(upload):
    return Image.fromarray(upload.decoded().pixels)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return io.BytesIO(file.getvalue())


def files_holding(folder, needle):
    return [path for path in folder.rglob("*") if path.is_file() and needle in path.read_bytes()]
