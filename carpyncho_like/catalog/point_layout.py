"""How a light curve is packed into one binary value, and the SQL that unpacks it.

A tile has about a million curves of a hundred points. With a row for each curve, and not for each
point, it is written and read in bulk. Against JSON, the packed form is smaller and far quicker to
read, which `python -m benchmarks packed_points` measures. The price is the SQL below.

Each number is a big-endian signed integer that counts ticks, so that SQL recovers it exactly.
`points.py` packs and unpacks the same layout with NumPy, which this module does not import.
"""

# A power of two, fine enough to hold every float64 MJD after 1870 exactly.
TICKS_PER_DAY = 2**40
TICKS_PER_MAG = 10**6
TICKS_PER_OFFSET_MAG = 10**4
# A point's origin is its pawprint's number times this, plus its chip.
ORIGINS_PER_PAWPRINT = 100

# The fields of one point in `light_curve.points`, in order, with their sizes.
POINT_FIELD_BYTES = {"hmjd": 8, "mag": 4, "err": 4, "origin": 4}
POINT_BYTES = sum(POINT_FIELD_BYTES.values())
# `trend.offsets` holds one number of this size for each point of the Ks curve.
OFFSET_BYTES = 2

_DIGITS_PER_BYTE = 2
_BITS_PER_DIGIT = 4
_SQL_INTEGER_BITS = 64
_NO_OFFSET = "00" * OFFSET_BYTES
_CURVES = "light_curve l LEFT JOIN trend d ON d.source_id = l.source_id AND l.band = 'Ks'"

# Both FROM clauses give a row for each point of the curve `l`. In it, `p.value` is the point and
# then its trend offset (zero if there is none), as hexadecimal text.

# SQLite's `generate_series` is an extension that Python's build lacks, and a recursive query would
# unpack every curve before it applied the user's WHERE. So `json_each` counts the points, over an
# array of as many zeros. That text is made from an empty blob: '0000' becomes '[0,0,0]'.
_ARRAY_OF_ZEROS = "'[0' || replace(hex(zeroblob(l.n_points - 1)), '00', ',0') || ']'"
# The second `json_each` has one row. It names the text, so that this is cut only once a point.
SQLITE_POINT_ROWS = f"""{_CURVES}
    JOIN json_each({_ARRAY_OF_ZEROS}) i
    JOIN json_each(json_array(
        hex(substr(l.points, {POINT_BYTES} * i.key + 1, {POINT_BYTES}))
        || hex(substr(d.offsets, {OFFSET_BYTES} * i.key + 1, {OFFSET_BYTES}))
        || '{_NO_OFFSET}')) p"""

# OFFSET 0 keeps PostgreSQL from cutting the text again for each column that uses it.
POSTGRES_POINT_ROWS = f"""{_CURVES}
    CROSS JOIN LATERAL generate_series(0, l.n_points - 1) i
    CROSS JOIN LATERAL (
        SELECT encode(
            substr(l.points, {POINT_BYTES} * i + 1, {POINT_BYTES})
            || coalesce(substr(d.offsets, {OFFSET_BYTES} * i + 1, {OFFSET_BYTES}),
                        '\\x{_NO_OFFSET}'),
            'hex') AS value
        OFFSET 0) p"""


def field_expressions(for_sqlite: bool) -> dict[str, str]:
    """Return the SQL that reads each field of a point, and its `offset`, from `p.value`.

    Neither database reads an integer from bytes, but both can from hexadecimal digits. These go
    into the top bits of a 64-bit integer, and shifting them down then extends the sign.
    """
    top_bits = _sqlite_top_bits if for_sqlite else _postgres_top_bits
    field_bytes = POINT_FIELD_BYTES | {"offset": OFFSET_BYTES}
    expressions = {}
    first_digit = 1  # SQL counts characters from 1.
    for name, size in field_bytes.items():
        digits = size * _DIGITS_PER_BYTE
        unused_bits = _SQL_INTEGER_BITS - digits * _BITS_PER_DIGIT
        expressions[name] = f"(({top_bits(first_digit, digits)}) >> {unused_bits})"
        first_digit += digits
    return expressions


def _sqlite_top_bits(first_digit: int, digits: int) -> str:
    """SQLite has no cast for this. A digit's place in '123456789ABCDEF' is its value, or 0."""
    terms = []
    for place in range(digits):
        value = f"instr('123456789ABCDEF', substr(p.value, {first_digit + place}, 1))"
        shift = _SQL_INTEGER_BITS - (place + 1) * _BITS_PER_DIGIT
        terms.append(f"({value} << {shift})")
    return " | ".join(terms)


def _postgres_top_bits(first_digit: int, digits: int) -> str:
    """The cast to `bit` pads the digits with zeros on the right."""
    return f"('x' || substr(p.value, {first_digit}, {digits}))::bit({_SQL_INTEGER_BITS})::bigint"
