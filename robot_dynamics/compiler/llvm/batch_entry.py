"""The loop that runs `@core` over rows of arrays, a vector of rows at a time, and over steps."""

from __future__ import annotations

from robot_dynamics.compiler.llvm import cpython
from robot_dynamics.compiler.llvm.syntax import Function, mask, vector_type
from robot_dynamics.compiler.program import Signature

_PAIR = "<2 x double>"
_PREFETCH = "declare void @llvm.prefetch.p0i8(i8*, i32, i32, i32)"
_PARAMETERS = (
    "i8* %data, i64 %stride, i64 %pitch, i64 %ahead, i64 %row, i64 %last, i64 %bytes, i8* %slots"
)


def _row_addresses(f: Function, lanes: int) -> list[str]:
    """Return each lane's row. Lanes past the end repeat the last row, so no tail loop is needed."""
    addresses = []
    for lane in range(lanes):
        row = f.value(f"add i64 %row, {lane}")
        inside = f.value(f"icmp slt i64 {row}, %last")
        clamped = f.value(f"select i1 {inside}, i64 {row}, i64 %last")
        offset = f.value(f"mul i64 {clamped}, %stride")
        addresses.append(f.value(f"getelementptr i8, i8* %data, i64 {offset}"))
    return addresses


def _joined(f: Function, vectors: list[str], width: int) -> str:
    while len(vectors) > 1:
        V, both = vector_type(width), mask(range(2 * width))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors = [f.value(f"shufflevector {V} {a}, {V} {b}, {both}") for a, b in pairs]
        width *= 2
    return vectors[0]


def _transposed(f: Function, a: str, b: str, lanes: int) -> list[str]:
    """Transpose each 2 by 2 block of two vectors: the one shuffle that every CPU does quickly."""
    V = vector_type(lanes)
    picks = ([k + odd + side for k in range(0, lanes, 2) for side in (0, lanes)] for odd in (0, 1))
    return [f.value(f"shufflevector {V} {a}, {V} {b}, {mask(pick)}") for pick in picks]


def _prefetch(f: Function, address: str, offset: str, write: bool) -> None:
    """Ask for memory that a later vector of rows needs. An address past the array is harmless."""
    ahead = f.value(f"getelementptr i8, i8* {address}, i64 {offset}")
    f.add(f"call void @llvm.prefetch.p0i8(i8* {ahead}, i32 {int(write)}, i32 3, i32 1)")


def _copy_pairs(f: Function, gather: bool, rows: list[str]) -> None:
    """Copy rows whose values lie side by side, two columns at a time."""
    lanes = len(rows)
    V, width = vector_type(lanes), 8 * lanes
    last_pair = f.value("sub i64 %bytes, 16")
    counter = f.begin_loop("pair")
    inside = f.value(f"icmp slt i64 {counter}, {last_pair}")
    at = f.value(f"select i1 {inside}, i64 {counter}, i64 {last_pair}")
    slots = f.value(f"getelementptr i8, i8* %slots, i64 {f.value(f'mul i64 {at}, {lanes}')}")
    if gather:
        pairs = [f.load(row, at, _PAIR) for row in rows]
        even, odd = _joined(f, pairs[::2], 2), _joined(f, pairs[1::2], 2)
        for k, column in enumerate(_transposed(f, even, odd, lanes)):
            f.store(column, slots, k * width, V, width)
    else:
        first, second = (f.load(slots, k * width, V, width) for k in (0, 1))
        halves = _transposed(f, first, second, lanes)
        for lane, row in enumerate(rows):
            part = mask([lane & ~1, lane | 1])
            pair = f.value(f"shufflevector {V} {halves[lane % 2]}, {V} undef, {part}")
            f.store(pair, row, at, _PAIR)
    for line in range(0, 16 * lanes, 64):
        passed = f.value(f"add i64 {f.value(f'mul i64 {counter}, {lanes}')}, {line}")
        _prefetch(f, rows[0], f.value(f"add i64 {passed}, %ahead"), not gather)
    f.end_loop("pair", 16, "%bytes")
    f.add("ret void")


def _begin_column(f: Function, loop: str, lanes: int) -> tuple[str, str]:
    """Open a loop over the columns. Return the column's offset in a row, and its slot."""
    counter = f.begin_loop(loop)
    at = f.value(f"mul i64 {f.value(f'lshr i64 {counter}, 3')}, %pitch")
    return at, f.value(
        f"getelementptr i8, i8* %slots, i64 {f.value(f'mul i64 {counter}, {lanes}')}"
    )


def _copy_columns(f: Function, gather: bool, lanes: int) -> None:
    """Copy columns whose values lie side by side."""
    V = vector_type(lanes)
    first = f.value(f"getelementptr i8, i8* %data, i64 {f.value('mul i64 %row, 8')}")
    at, slot = _begin_column(f, "column", lanes)
    if gather:
        f.store(f.load(first, at, V), slot, 0, V)
    else:
        f.store(f.load(slot, 0, V), first, at, V)
    _prefetch(f, first, f.value(f"add i64 {at}, 128"), not gather)
    f.end_loop("column", 8, "%bytes")
    f.add("ret void")


def _copy_values(f: Function, gather: bool, rows: list[str]) -> None:
    """Copy one value at a time. A slot is written whole, or its next read would have to wait."""
    V, vector = vector_type(len(rows)), "undef"
    at, slot = _begin_column(f, "value", len(rows))
    _prefetch(f, rows[0], f.value(f"add i64 {at}, %ahead"), not gather)
    for lane, row in enumerate(rows):
        if gather:
            value = f.load(row, at, "double")
            vector = f.value(f"insertelement {V} {vector}, double {value}, i32 {lane}")
        else:
            f.store(f.load(slot, 8 * lane, "double"), row, at, "double")
    if gather:
        f.store(vector, slot, 0, V)
    f.end_loop("value", 8, "%bytes")
    f.add("ret void")


def _copier(name: str, lanes: int) -> Function:
    """Return `@gather`, from rows into slots, or `@scatter`, back, for an array of any strides."""
    f, gather = Function(f"internal void @{name}({_PARAMETERS}) noinline"), name == "gather"
    f.require("icmp eq i64 %stride, 8", otherwise="by_row")
    f.require(f"icmp sle i64 {f.value(f'add i64 %row, {lanes - 1}')}, %last", otherwise="by_row")
    _copy_columns(f, gather, lanes)
    f.add("by_row:")
    rows = _row_addresses(f, lanes)
    f.require("icmp eq i64 %pitch, 8", otherwise="by_value")
    f.require("icmp sgt i64 %bytes, 8", otherwise="by_value")
    _copy_pairs(f, gather, rows)
    f.add("by_value:")
    _copy_values(f, gather, rows)
    return f


def _layout(f: Function, k: int) -> tuple[str, str, str, str]:
    """Return the k-th array's address, and its strides between rows, steps and columns."""
    array = f.load("%arrays", cpython.TUPLE_ITEMS + 8 * k, "i8*")
    ndim, strides = (
        f.load(array, cpython.ARRAY_NDIM, "i32"),
        f.load(array, cpython.ARRAY_STRIDES, "i8*"),
    )
    found = []
    for axis in (0, 1):
        exists = f.value(f"icmp sgt i32 {ndim}, {axis + 1}")
        stride = f.load(strides, f.value(f"select i1 {exists}, i64 {8 * axis}, i64 0"), "i64")
        found.append(f.value(f"select i1 {exists}, i64 {stride}, i64 0"))
    last_axis = f.value(f"sub i64 {f.value(f'sext i32 {ndim} to i64')}, 1")
    pitch = f.load(strides, f.value(f"mul i64 {last_axis}, 8"), "i64")
    return f.load(array, cpython.ARRAY_DATA, "i8*"), found[0], found[1], pitch


def emit_batch_entry(signature: Signature, lanes: int) -> str:
    """Return `@entry(arrays, first, end, steps, carried)`: rows first to end - 1, with no GIL.

    `arrays` is a tuple of the inputs, the outputs, and scratch for the slots and 64 bytes more.
    Each is float64, with any strides, and has shape (n,), (N, n) or (N, steps, n). After each step
    but the last, the first `carried` output values take the place of the first input values. An
    output with no axis of steps is written after the last.
    """
    V, width = vector_type(lanes), 8 * lanes
    inputs, outputs = signature.input_sizes, signature.output_sizes
    f = Function("void @entry(i8* %arrays, i64 %first, i64 %end, i64 %steps, i64 %carried)")
    *layouts, (scratch, *_) = (_layout(f, k) for k in range(len(inputs + outputs) + 1))
    negated = f.value(f"sub i64 0, {f.value(f'ptrtoint i8* {scratch} to i64')}")
    f.add(f"%memory = getelementptr i8, i8* {scratch}, i64 {f.value(f'and i64 {negated}, 63')}")
    last = f.value("sub i64 %end, 1")
    row = f.begin_loop("row", "%first")
    step = f.begin_loop("step")
    first_step = f.value(f"icmp eq i64 {step}, 0")
    last_step = f.value(f"icmp eq i64 {f.value(f'add i64 {step}, 1')}, %steps")
    slot = 0
    for k, (size, (data, stride, step_stride, pitch)) in enumerate(
        zip(inputs + outputs, layouts, strict=True)
    ):
        if k == len(inputs):
            f.add("call void @core(i8* %memory)")
        if size == 0:
            continue
        offset = f.value(f"mul i64 {step}, {step_stride}")
        due = first_step if k < len(inputs) else last_step
        f.require(f"or i1 {due}, {f.value(f'icmp ne i64 {step_stride}, 0')}", f"copied{k}")
        now = f.value(f"getelementptr i8, i8* {data}, i64 {offset}")
        slots = f.value(f"getelementptr i8, i8* %memory, i64 {slot * width}")
        # Over its steps, a vector of rows prefetches all of the next one, from front to back.
        passed = f.value(f"mul i64 {offset}, {lanes - 1}")
        ahead = f.value(f"add i64 {passed}, {f.value(f'mul i64 {stride}, {lanes}')}")
        numbers = ", ".join(f"i64 {x}" for x in (stride, pitch, ahead, row, last, 8 * size))
        arguments = f"i8* {now}, {numbers}, i8* {slots}"
        f.add(f"call void @{'gather' if k < len(inputs) else 'scatter'}({arguments})")
        f.add(f"br label %copied{k}", f"copied{k}:")
        slot += size
    f.require(f"xor i1 {last_step}, true", otherwise="stepped")
    f.require("icmp sgt i64 %carried, 0", otherwise="stepped")
    results = f.value(f"getelementptr i8, i8* %memory, i64 {sum(inputs) * width}")
    carried_bytes = f.value(f"mul i64 %carried, {width}")
    at = f.begin_loop("at")
    f.store(f.load(results, at, V, width), "%memory", at, V, width)
    f.end_loop("at", width, carried_bytes)
    f.add("br label %stepped", "stepped:")
    f.end_loop("step", 1, "%steps")
    f.end_loop("row", lanes, "%end")
    f.add("ret void")
    return "\n".join(map(str, (_PREFETCH, _copier("gather", lanes), _copier("scatter", lanes), f)))
