"""The child process that reads an uploaded file. It ends before the retraining starts, and so adds no memory to it."""

from collections.abc import Iterator

from junco.errors import JuncoError
from junco.moderation.children import Channel, as_child
from junco.moderation.lesson import MOST_UPLOADED, Upload, Uploaded, latest
from junco.readers import read_batches, read_labelled
from junco.text.packing import MAX_CHARACTERS

_MOST_LABELLED, _LABELLED_MEBIBYTES = 100_000, 32


def read_upload(upload: Upload) -> Uploaded:
    try:
        rows = latest((row for row in _rows(upload) if row[0].strip() and len(row[0]) <= MAX_CHARACTERS), MOST_UPLOADED)
    except JuncoError as error:
        cause, _, advice = str(error).replace(upload.path, "the upload").partition("; ")
        if "--" in advice:  # it is for the command line
            advice = "if all of it is of one class, give the label ham or spam" if "--ham" in advice else ""
        raise JuncoError(f"{cause}; {advice}" if advice else cause) from error
    if not rows:
        raise JuncoError("the upload has no message to learn from")
    return rows


def _rows(upload: Upload) -> Iterator[tuple[str, bool, str | None]]:
    if upload.label:  # a chat's export can be large, so it is streamed
        for batch in read_batches(upload.path):
            yield from ((text or "", upload.label == "spam", None) for text in batch.text.to_pylist())
    else:
        _check_size(upload.path)
        labelled = read_labelled([upload.path])
        yield from zip(labelled.texts, labelled.labels.tolist(), labelled.kinds, strict=True)


def _check_size(path: str) -> None:
    """A file with labels is read whole, and may be compressed."""
    rows = size = 0
    for batch in read_batches(path):
        rows, size = rows + batch.columns.num_rows, size + batch.columns.nbytes
        if rows > _MOST_LABELLED or size > _LABELLED_MEBIBYTES << 20:
            limit = f"{_MOST_LABELLED:,} rows and {_LABELLED_MEBIBYTES} MiB"
            raise JuncoError(f"without the label ham or spam, an upload may have {limit}")


def _answer(channel: Channel) -> None:
    try:
        channel.send(read_upload(channel.receive(Upload)))
    except JuncoError as error:
        channel.send(str(error))


if __name__ == "__main__":
    as_child(_answer)
