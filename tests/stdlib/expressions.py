"""Evaluates many Metal expressions in one kernel, since compiling is what these tests spend their time on."""

import numpy as np

METAL_TYPES = {
    "int8": "char",
    "uint8": "uchar",
    "int16": "short",
    "uint16": "ushort",
    "int32": "int",
    "uint32": "uint",
    "int64": "long",
    "uint64": "ulong",
    "float16": "half",
    "float32": "float",
}


def metal_type(dtype, lanes=1):
    return METAL_TYPES[np.dtype(dtype).name] + (str(lanes) if lanes > 1 else "")


def evaluate(tombac, expressions, result, options="", *, lanes=1, setup="", arguments="", **inputs):
    """The value of each expression for each row of the inputs, which it knows by name. `i` is the row's index.

    An input of two dimensions is a vector in each row, and so is a result with `lanes`.
    """
    count = len(next(iter(inputs.values())))
    kind = metal_type(result, lanes)
    declared = "".join(
        f"const device {metal_type(array.dtype, array[0].size)} *{name}_in, " for name, array in inputs.items()
    )
    loads = "".join(f"const auto {name} = {name}_in[i];\n" for name in inputs)
    stores = "".join(f"out[{k * count} + i] = {kind}({text});\n" for k, text in enumerate(expressions))
    source = f"""kernel void evaluate({declared}{arguments} device {kind} *out, uint i [[thread_position_in_grid]])
                 {{\n{loads}{setup}\n{stores}}}"""
    bound = {f"{name}_in": array for name, array in inputs.items()}
    line = f"out=zeros:{count * len(expressions)} --threads {count} {options}"
    out = tombac.run(source, line, save="out", **bound)["out"]
    return dict(zip(expressions, out.reshape(len(expressions), count, *([lanes] if lanes > 1 else []))))


def check(tombac, cases, result, options="", *, rtol=0, atol=0, **more):
    """`cases` maps each expression to the values that it must have."""
    for text, got in evaluate(tombac, cases, result, options, **more).items():
        want = np.broadcast_to(cases[text], got.shape)
        if rtol or atol:
            np.testing.assert_allclose(got.astype(np.float64), want, rtol=rtol, atol=atol, err_msg=text)
        else:
            np.testing.assert_array_equal(got, want.astype(result), err_msg=text)
