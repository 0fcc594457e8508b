"""Sixteen numbers side by side, for kernels whose loops the compiler cannot vectorise by itself.

Within a kernel, lanes behave like a NumPy array of `LANES` elements that lives in registers. They
have arithmetic, comparisons and, if boolean, `&`, `|` and `~`. A plain number beside them takes
their type. LLVM splits them to fit the processor, and the results are the same on any.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from .arrays import BoolArray, FloatArray, IntArray, Whole
from .kernels import inlined, lowest_bit

LANES = 16
NUMBERS = np.arange(LANES, dtype=np.int32)
"""Each lane's number, to `load`."""

_WORD = ir.IntType(32)
# LLVM's instruction for each operator, on floats and on integers or booleans.
_ARITHMETIC = {
    operator.add: ("fadd", "add"),
    operator.sub: ("fsub", "sub"),
    operator.mul: ("fmul", "mul"),
    operator.truediv: ("fdiv", None),
    operator.and_: (None, "and_"),
    operator.or_: (None, "or_"),
}
_COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.eq: "==",
    operator.ge: ">=",
    operator.gt: ">",
}


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def _step(define: Callable[..., Any]) -> Callable[..., Any]:
    """A function for kernels. Given its arguments' types, `define` says how to compile it."""
    return intrinsic(define)


@_step
def load(_: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]`, a tuple, and run along its contiguous last axis."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_address(context, builder, signature, values), align=1, typ=vector)

    return (_Lanes(array.dtype)(array, index), build) if array.layout == "C" else None


@_step
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write where `load` reads."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        value = _spread(context, builder, values[2], lanes, _Lanes(array.dtype))
        builder.store(value, _address(context, builder, signature, values), align=1)

    return (types.none(array, index, lanes), build) if array.layout == "C" else None


@_step
def full(_: Any, number: Any) -> Any:
    """A number in every lane."""
    kind = _Lanes(number)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], number, kind)

    return kind(number), build


@_step
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, False)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _WORD, _WORD, _WORD])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        options = _WORD(0), _WORD(3), _WORD(1)  # to read, into every level, as data
        builder.call(fetch, [builder.bitcast(address, cgutils.voidptr_t), *options])

    return types.none(array, index), build


@_step
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """As `np.where`. Two plain numbers give lanes of the first one's type."""
    kind = _common(chosen, other) or _Lanes(chosen)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values[1:], (chosen, other), strict=True)
        return builder.select(values[0], *(_spread(context, builder, *p, kind) for p in pairs))

    return kind(mask, chosen, other), build


@_step
def cast(_: Any, lanes: Any, dtype: Any) -> Any:
    """Lanes as another `dtype`: a float, or from unsigned integers a wider integer."""
    given, kind = lanes.dtype, _Lanes(dtype.dtype)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if isinstance(given, types.Float):
            convert = builder.fpext if given.bitwidth < kind.dtype.bitwidth else builder.fptrunc
        elif isinstance(kind.dtype, types.Float):
            convert = builder.sitofp if given.signed else builder.uitofp
        else:
            convert = builder.zext
        return convert(values[0], context.get_value_type(kind))

    return kind(lanes, dtype), build


@_step
def sqrt(_: Any, lanes: Any) -> Any:
    """Each lane's square root."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, name = values[0].type, f"llvm.sqrt.v{LANES}f{lanes.dtype.bitwidth}"
        root = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(vector, [vector]), name
        )
        return builder.call(root, values)

    return lanes(lanes), build


@_step
def total(_: Any, lanes: Any) -> Any:
    """The sum of lanes of floats, added in pairs."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (sums,) = values
        for bit in range(LANES.bit_length() - 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, (NUMBERS ^ 1 << bit).tolist()))
        return builder.extract_element(sums, _WORD(0))

    return lanes.dtype(lanes), build


@_step
def bits(_: Any, mask: Any) -> Any:
    """Boolean lanes as a number, with the first in its lowest bit. It is 0 if none is true."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), build


@inlined
def first_true(mask: BoolArray) -> Whole:
    """The number of the first lane that is true, or `LANES` if none is."""
    return lowest_bit(bits(mask) | 1 << LANES)


@inlined
def larger(one: FloatArray | IntArray | float, other: FloatArray | float) -> FloatArray:
    """The larger in each lane; `other` where either is NaN."""
    return where(one > other, one, other)


@inlined
def smaller(one: FloatArray | IntArray | float, other: FloatArray | float) -> FloatArray:
    """The smaller in each lane; `other` where either is NaN."""
    return where(one < other, one, other)


def _address(context: Any, builder: Any, signature: Any, values: Any, read: bool = True) -> Any:
    """Where the first lane lies. With Numba's bounds checks on, the last one is checked too."""
    kind, index = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    steps = zip(cgutils.unpack_tuple(builder, values[1]), index, strict=True)
    first = [context.cast(builder, *step, types.intp) for step in steps]
    checked = {"boundscheck": read and context.enable_boundscheck}
    last = [*first[:-1], builder.add(first[-1], first[-1].type(LANES - 1))]
    cgutils.get_item_pointer(context, builder, kind, array, last, **checked)
    pointer = cgutils.get_item_pointer(context, builder, kind, array, first, **checked)
    return builder.bitcast(pointer, context.get_value_type(_Lanes(kind.dtype)).as_pointer())


def _common(*kinds: Any) -> _Lanes | None:
    """The type of the lanes among some operands, if there are any and they agree."""
    found = {kind for kind in kinds if isinstance(kind, _Lanes)}
    return found.pop() if len(found) == 1 else None


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_WORD, LANES), order))


def _spread(context: Any, builder: Any, value: Any, given: Any, kind: _Lanes) -> Any:
    """A value as lanes: a plain number goes into every one."""
    if given == kind:
        return value
    number = context.cast(builder, value, given, kind.dtype)
    vector = builder.insert_element(context.get_value_type(kind)(None), number, _WORD(0))
    return _shuffled(builder, vector, [0] * LANES)


def _define(sign: Callable[..., Any]) -> None:
    """Give lanes a binary operator."""

    def result(left: Any, right: Any) -> _Lanes | None:
        kind = _common(left, right)
        return _Lanes(types.boolean) if kind and sign in _COMPARISONS else kind

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind: Any = _common(*signature.args)
        pairs = zip(values, signature.args, strict=True)
        operands = [_spread(context, builder, *pair, kind) for pair in pairs]
        floats = isinstance(kind.dtype, types.Float)
        if sign in _ARITHMETIC:
            return getattr(builder, str(_ARITHMETIC[sign][not floats]))(*operands)
        whole = builder.icmp_signed if getattr(kind.dtype, "signed", 0) else builder.icmp_unsigned
        return (builder.fcmp_ordered if floats else whole)(_COMPARISONS[sign], *operands)

    type_callable(sign)(lambda context: result)
    for operands in (_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes):
        lower_builtin(sign, *operands)(build)


for _sign in _ARITHMETIC | _COMPARISONS:
    _define(_sign)
for _sign in operator.neg, operator.invert:
    type_callable(_sign)(lambda context: lambda lanes: _common(lanes))
lower_builtin(operator.neg, _Lanes)(lambda context, builder, _, values: builder.fneg(values[0]))
lower_builtin(operator.invert, _Lanes)(lambda context, builder, _, values: builder.not_(values[0]))
