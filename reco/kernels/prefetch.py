"""The processor's prefetch instruction, which numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts loading that cache line. Past the end it does nothing."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        offset = context.cast(builder, arguments[1], index, types.intp)
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        for_reading, keep_close, is_data = flag(0), flag(3), flag(1)
        address = builder.bitcast(builder.gep(data, [offset]), pointer)
        builder.call(instruction, [address, for_reading, keep_close, is_data])

    return types.void(array, index), generate


prefetch = intrinsic(_prefetch)
