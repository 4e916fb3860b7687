"""A cache line of floats as one value, for loops too short for the compiler to vectorise well.

LLVM maps them onto whatever vector registers the processor has. Arrays are addressed by their flat
position, without a check.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from reco.arrays import LINE

WIDTH = LINE

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_VECTOR = ir.VectorType(_FLOAT, WIDTH)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_LANES = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, result: Any, arguments: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
    return builder.call(function, arguments, fastmath=["reassoc"])


def _instruction(function: Callable[..., Any]) -> Callable[..., Any]:
    return intrinsic(function)  # type: ignore[no-any-return]


@_instruction
def load(typing: Any, array: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(array, types.intp), generate


@_instruction
def store(typing: Any, array: Any, at: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _LANES), generate


@_instruction
def repeated(typing: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))

    return _LANES(types.float32), generate


@_instruction
def multiply_add(typing: Any, first: Any, second: Any, added: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "fmuladd", _VECTOR, arguments)

    return _LANES(_LANES, _LANES, _LANES), generate


@_instruction
def total(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "vector.reduce.fadd", _FLOAT, [_FLOAT(-0.0), arguments[0]])

    return types.float32(_LANES), generate


@_instruction
def reaching(typing: Any, lanes: Any, floor: Any, absent: Any) -> Any:
    """A bit for each lane that is at least `floor`, and is not `absent`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        high = builder.fcmp_ordered(">=", arguments[0], arguments[1])
        bits = builder.and_(high, builder.fcmp_unordered("!=", arguments[0], arguments[2]))
        return builder.zext(builder.bitcast(bits, ir.IntType(WIDTH)), ir.IntType(64))

    return types.int64(_LANES, _LANES, _LANES), generate


@_instruction
def lowest_bit(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate
