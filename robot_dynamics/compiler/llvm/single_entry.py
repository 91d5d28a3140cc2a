"""A CPython fast-call function that runs `@core` on one sample.

A single call is mostly the crossing from Python, so the checks of the arguments and the making of
the results are machine code too.
"""

from __future__ import annotations

from robot_dynamics.compiler.llvm import cpython
from robot_dynamics.compiler.llvm.syntax import Function
from robot_dynamics.compiler.program import Shape, Signature

_STACK_BYTES = 32 * 1024
_CALL = "i8* (i8*, i8*, i64, i8*)"
_DECLARATIONS = """
@rd_ndarray = external global i8
declare i8* @rd_PyArray_New(i8*, i32, i8*, i32, i8*, i8*, i32, i32, i8*)
declare i8* @PyFloat_FromDouble(double)
declare i8* @PyTuple_New(i64)
declare i8* @PyMem_RawMalloc(i64)
declare void @PyMem_RawFree(i8*)
declare i8* @PyErr_NoMemory()
declare void @Py_DecRef(i8*)
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
"""


def _copy(f: Function, target: str, source: str, count: int) -> None:
    arguments = f"i8* {target}, i8* {source}, i64 {8 * count}, i1 false"
    f.add(f"call void @llvm.memcpy.p0i8.p0i8.i64({arguments})")


def _data_of(f: Function, array: str, size: int) -> str:
    """Return the values of a plain contiguous float64 vector of that size, or leave for `other`."""
    f.require(f"icmp eq i8* {f.load(array, cpython.OBJECT_TYPE, 'i8*')}, @rd_ndarray", "other")
    f.require(f"icmp eq i32 {f.load(array, cpython.ARRAY_NDIM, 'i32')}, 1", "other")
    length = f.load(f.load(array, cpython.ARRAY_SHAPE, "i8*"), 0, "i64")
    f.require(f"icmp eq i64 {length}, {size}", "other")
    if size > 1:
        stride = f.load(f.load(array, cpython.ARRAY_STRIDES, "i8*"), 0, "i64")
        f.require(f"icmp eq i64 {stride}, 8", "other")
    dtype = f.load(array, cpython.ARRAY_DTYPE, "i8*")
    f.require(f"icmp eq i8 {f.load(dtype, cpython.DTYPE_LETTER, 'i8')}, {ord('d')}", "other")
    f.require(f"icmp ne i8 {f.load(dtype, cpython.DTYPE_BYTE_ORDER, 'i8')}, {ord('>')}", "other")
    return f.load(array, cpython.ARRAY_DATA, "i8*")


def _new_output(f: Function, number: int, shape: Shape, size: int, values: str) -> str:
    if not shape:
        output = f.value(f"call i8* @PyFloat_FromDouble(double {f.load(values, 0, 'double')})")
    else:
        dimensions = f.value(f"bitcast [{len(shape)} x i64]* @shape{number} to i8*")
        output = f.value(
            f"call i8* @rd_PyArray_New(i8* @rd_ndarray, i32 {len(shape)}, i8* {dimensions}, "
            f"i32 {cpython.FLOAT64.num}, i8* null, i8* null, i32 0, i32 0, i8* null)"
        )
    f.require(f"icmp ne i8* {output}, null", "failed")
    if shape:
        _copy(f, f.load(output, cpython.ARRAY_DATA, "i8*"), values, size)
    return output


def _run(signature: Signature) -> Function:
    """Return `@run(memory)`: the core, then its outputs as Python objects, or null on failure."""
    f = Function("internal i8* @run(i8* %memory) noinline")
    f.add("call void @core(i8* %memory)")
    result = "null"
    if signature.returns_tuple:
        result = f.value(f"call i8* @PyTuple_New(i64 {len(signature.outputs)})")
        f.require(f"icmp ne i8* {result}, null", "failed")
    owned, slot = result, sum(signature.input_sizes)
    for k, (shape, size) in enumerate(zip(signature.outputs, signature.output_sizes, strict=True)):
        values = f.value(f"getelementptr i8, i8* %memory, i64 {8 * slot}")
        output = _new_output(f, k, shape, size, values)
        if signature.returns_tuple:
            f.store(output, result, cpython.TUPLE_ITEMS + 8 * k, "i8*")
        else:
            result = output
        slot += size
    f.add(f"ret i8* {result}", "failed:", f"call void @Py_DecRef(i8* {owned})", "ret i8* null")
    return f


def emit_single_entry(signature: Signature, slots: int) -> str:
    """Return `@entry(self, args, nargs, kwnames)`.

    `self` is a tuple. Its first item is a Python function that takes over any call whose arguments
    are not exactly right. Its second is a tuple of arrays that stand in for the last inputs.
    """
    sizes = signature.input_sizes
    on_stack = 8 * slots <= _STACK_BYTES
    f = Function("i8* @entry(i8* %self, i8* %args, i64 %nargs, i8* %kwnames)")
    stack = f.value(f"alloca i8, i64 {8 * slots if on_stack else 8}, align 16")
    f.require("icmp eq i8* %kwnames, null", "other")
    bound = f.load("%self", cpython.TUPLE_ITEMS + 8, "i8*")
    total = f.value(f"add i64 %nargs, {f.load(bound, cpython.HEADER, 'i64')}")
    f.require(f"icmp eq i64 {total}, {len(sizes)}", "other")
    before_bound = f.value(f"sub i64 {cpython.TUPLE_ITEMS}, {f.value('mul i64 %nargs, 8')}")
    rest = f.value(f"getelementptr i8, i8* {bound}, i64 {before_bound}")
    sources = []
    for k, size in enumerate(sizes):
        given = f.value(f"icmp sgt i64 %nargs, {k}")
        array = f.load(f.value(f"select i1 {given}, i8* %args, i8* {rest}"), 8 * k, "i8*")
        sources.append(_data_of(f, array, size))

    memory = stack if on_stack else f.value(f"call i8* @PyMem_RawMalloc(i64 {8 * slots})")
    f.require(f"icmp ne i8* {memory}, null", "no_memory")
    for k, (source, size) in enumerate(zip(sources, sizes, strict=True)):
        _copy(f, f.value(f"getelementptr i8, i8* {memory}, i64 {8 * sum(sizes[:k])}"), source, size)
    result = f.value(f"call i8* @run(i8* {memory})")
    if not on_stack:
        f.add(f"call void @PyMem_RawFree(i8* {memory})")
    f.add(f"ret i8* {result}", "no_memory:")
    f.add(f"ret i8* {f.value('call i8* @PyErr_NoMemory()')}", "other:")

    other = f.load("%self", cpython.TUPLE_ITEMS, "i8*")
    offset = f.load(
        f.load(other, cpython.OBJECT_TYPE, "i8*"), cpython.TYPE_VECTORCALL_OFFSET, "i64"
    )
    call = f.load(other, offset, f"{_CALL}*")
    f.add(
        f"ret i8* {f.value(f'call i8* {call}(i8* {other}, i8* %args, i64 %nargs, i8* %kwnames)')}"
    )

    shapes = [
        f"@shape{k} = internal constant [{len(shape)} x i64] "
        f"[{', '.join(f'i64 {n}' for n in shape)}]"
        for k, shape in enumerate(signature.outputs)
    ]
    return "\n".join([_DECLARATIONS, *shapes, str(_run(signature)), str(f)])
