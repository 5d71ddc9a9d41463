"""Values as text: JSON for nested ones, and nothing that a spreadsheet or a terminal would act on."""

import polars as pl
import pyarrow as pa

# One character for one, so that the offsets in reasons still hold. Tabs and line breaks are data; a lone CR is not.
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_NUMBER = r"^[+-]?[0-9.]+$"


def to_frame(rows: pa.RecordBatch) -> pl.DataFrame:
    """Columns are named by position, since Polars reads a name like `*` or `^a$` as a pattern."""
    return pl.DataFrame(pa.record_batch({str(position): _plain(each) for position, each in enumerate(rows.columns)}))


def _plain(column: pa.Array) -> pa.Array:
    if isinstance(column, pa.ExtensionArray):
        return column.storage
    if pa.types.is_timestamp(column.type) and ":" in (column.type.tz or ""):  # Polars knows no zone such as +05:30
        return column.cast(pa.timestamp(column.type.unit, "UTC"))
    return column


def as_text(name: str, dtype: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if dtype.is_nested():
        wrapped = pl.struct(column.alias("v")).struct.json_encode()
        return pl.when(column.is_not_null()).then(wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")).alias(name)
    if dtype == pl.Binary:
        return column.bin.encode("hex")
    return column.dt.to_string("iso") if dtype == pl.Duration else column.cast(pl.String)


def column_as_text(column: pa.Array) -> pa.Array:
    frame = to_frame(pa.record_batch({"0": column}))
    return frame.select(as_text("0", frame.dtypes[0])).to_series().to_arrow(compat_level=pl.CompatLevel.oldest())


def inert(text: pl.Expr) -> pl.Expr:
    """Text for a CSV cell. A plain number, such as +447700900123, is no formula and stays as it is."""
    text = text.str.replace_all(_CONTROL, "\ufffd").str.replace_all(r"(?mR)\r^", "\n")
    return pl.when(text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)).then("'" + text).otherwise(text)
