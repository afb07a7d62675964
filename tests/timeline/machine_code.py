"""Reads the sm_90 code of a cubin that holds one kernel."""

import struct
from collections import Counter

# The low bits of an sm_90 instruction. HFMA2 is left out, since it also loads constants.
OPCODES = {0x20: "FMUL", 0x21: "FADD", 0x23: "FFMA", 0x30: "HADD2", 0x32: "HMUL2"}


def arithmetic_in(cubin):
    (table,), (count,) = struct.unpack_from("Q", cubin, 40), struct.unpack_from("H", cubin, 60)
    sections = [struct.unpack_from("IIQQQQ", cubin, table + 64 * i) for i in range(count)]
    (code,) = [cubin[at : at + size] for _, _, flags, _, at, size in sections if flags & 4]
    opcodes = (word & 0x1FF for word, _ in struct.iter_unpack("QQ", code))
    return Counter(OPCODES[opcode] for opcode in opcodes if opcode in OPCODES)
