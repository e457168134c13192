"""Checks on the integers that callers give."""

import operator


def in_range(name: str, value: int, least: int, most: int) -> int:
    value = operator.index(value)
    if not least <= value <= most:
        raise IndexError(f"{name} {value} is out of range ({least} to {most})")
    return value


def unsigned(value: int, bits: int) -> int:
    """Give a number as unsigned. A negative one becomes its two's complement, as in C++."""
    value = operator.index(value)
    if value >> bits == 0:
        return value
    if not -(1 << bits - 1) <= value < 1 << bits:
        raise OverflowError(f"{value} does not fit in {bits} bits")
    return value & (1 << bits) - 1


def signed(value: int, bits: int) -> int:
    """The Java integer with the same bits."""
    return value - (value >> bits - 1 << bits)
