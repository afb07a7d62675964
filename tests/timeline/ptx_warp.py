"""Runs a kernel's PTX as one warp in lockstep, on this process's memory. It knows only the
instructions that the recorder compiles to, and fails if a lane is missing from a vote or a shuffle.
"""

import ctypes
import functools
import operator
import re
import time

import numpy as np

LANES = np.arange(32, dtype=np.uint64)
TICK = 10  # Nanoseconds and cycles that pass with each read of the cycle counter.
GARBAGE = 0xDEADBEEF
C_TYPES = {"u32": ctypes.c_uint32, "u64": ctypes.c_uint64, "f64": ctypes.c_double}
C_TYPES |= {"b32": ctypes.c_uint32, "b64": ctypes.c_uint64}


def permute(a, b, selector):
    both = b << 32 | a
    return sum((both >> (selector >> 4 * i & 7) * 8 & 255) << 8 * i for i in range(4))


def lookup_bits(a, b, c, table):
    terms = (
        (a if i & 4 else ~a) & (b if i & 2 else ~b) & (c if i & 1 else ~c) * (table >> i & 1)
        for i in range(8)
    )
    return functools.reduce(operator.or_, terms)


def insert_bits(field, into, start, length):
    mask = ((1 << length) - 1) << start
    return into & ~mask | field << start & mask


def extract_bits(a, start, length):
    return a >> start & (1 << length) - 1


def each_lane(function):
    return lambda a: np.array([function(int(value)) for value in a], dtype=np.uint64)


ARITHMETIC = {
    "mov": lambda a: a,
    "cvt": lambda a: a,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "div": lambda a, b: a // np.maximum(b, 1),  # Lanes that are not active may hold 0.
    "rem": operator.mod,
    "min": np.minimum,
    "max": np.maximum,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "not": operator.invert,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "selp": lambda a, b, p: np.where(p != 0, a, b),
    "prmt": permute,
    "lop3": lookup_bits,
    "bfi": insert_bits,
    "bfe": extract_bits,
    "cvta": lambda a: a,
    "neg": lambda a: ~a + 1,
    "popc": each_lane(int.bit_count),
    "clz": each_lane(lambda a: 32 - a.bit_length()),
    "bfind": each_lane(lambda a: 32 - a.bit_length() if a else -1 % 2**32),
    "brev": each_lane(lambda a: int(f"{a:032b}"[::-1], 2)),
    "shfl": lambda a, lane, *_: a[lane % 32],
}


def parts_of(vector):
    return re.findall(r"[^{},\s]+", vector)


@functools.cache
def parse(ptx):
    """Gives the instructions as (guard, opcode, operands, blocks), the labels of each block, and
    the list of names. A register's name gets the number of the block that declares it."""
    words = re.search(r"\.global[^=]*?(\w+)\[\d+\] = \{(.*?)\};", ptx)
    body = re.sub(r"//.*", "", ptx[ptx.index("{", ptx.index(".entry")) :])
    program, labels, blocks, declared = [], {}, (), {}

    def scoped(found):
        name = found[0]
        family = name.rstrip("0123456789") + "<"
        owners = (block for block in reversed(blocks) if {name, family} & declared[block])
        return f"{name}'{owner}" if (owner := next(owners, None)) is not None else name

    for statement in body.split(";"):
        opening = re.match(r"(?:[{}\s]|[\w$]+:)*", statement)[0]
        for token in re.findall(r"[{}]|[\w$]+", opening):
            if token == "{":
                blocks += (len(declared),)
                declared[blocks[-1]] = set()
            elif token == "}":
                blocks = blocks[:-1]
            else:
                labels[blocks[-1], token] = len(program)
        rest = statement[len(opening) :]
        if rest.startswith(".reg"):
            declared[blocks[-1]] |= set(re.findall(r"[%a-z_]\w*<?", rest.split(None, 2)[2]))
        elif found := re.match(r"(?:@(\S+)\s+)?(\w\S*)\s*(.*)", rest, re.S):
            guard, operands = (re.sub(r"[%\w.]+", scoped, found[i] or "") for i in (1, 3))
            operands = re.findall(r"\{.*?\}|[^,\s]+", operands)
            program.append((guard, found[2].split("."), operands, blocks))
    symbol, names = (words[1], [*map(int, words[2].split(","))]) if words else ("", [])
    return program, labels, (symbol, (ctypes.c_uint32 * len(names))(*names))


class Warp:
    """`run` yields at each `brkpt`, so that warps can take turns."""

    def __init__(self, *, grid=1, block=0, warp=0, sm=0, slot=0, barrier_ns=0):
        self.barrier_ns = barrier_ns
        self.global_loads = 0
        self.started = self.now = time.monotonic_ns()
        self.registers = {
            "%tid.x": LANES + 32 * warp,
            "%laneid": LANES,
            "%ntid.x": 64,
            "%ctaid.x": block,
            "%nctaid.x": 100_000,
            "%gridid": grid,
            "%smid": sm,
            "%warpid": slot,
            **dict.fromkeys(["%ntid.y", "%ntid.z", "%nctaid.y"], 1),
            **dict.fromkeys(["%ctaid.y", "%ctaid.z", "%tid.y", "%tid.z"], 0),
        }

    def run(self, ptx, **parameters):
        program, labels, (symbol, names) = parse(ptx)
        self.registers[symbol] = ctypes.addressof(names)
        places = np.zeros(32, dtype=int)
        while (at := places.min()) < len(program):
            guard, opcode, operands, blocks = program[at]
            active = places == at
            if "sync" in opcode and not active.all():  # The others may be further down.
                assert (places > at).any(), "the warp diverged"
                at = places[places > at].min()
                guard, opcode, operands, blocks = program[at]
                active = places == at
                assert "sync" not in opcode, "the warp diverged"
            places += active
            if guard:
                active &= (self.read(guard.lstrip("!")) != 0) != guard.startswith("!")
            if opcode[0] == "bra":
                owner = next(b for b in reversed(blocks) if (b, operands[0]) in labels)
                places[active] = labels[owner, operands[0]]
            elif opcode[0] == "ret":
                places[active] = len(program)
            elif opcode[0] == "brkpt":
                yield
            elif opcode[:2] == ["ld", "param"]:
                self.write(operands[0], np.uint64(parameters[operands[1][1:-1]]), active)
            elif active.any():
                self.execute(opcode, operands, active)

    def read(self, operand):
        if operand.startswith("{"):
            low, high = map(self.read, parts_of(operand))
            return high << 32 | low
        if operand == "%clock64":
            self.now += TICK
        if operand in ("%clock64", "%globaltimer"):
            value = self.now
        elif re.match(r"-?\d", operand):
            value = int(operand, 0) % 2**64
        else:
            value = (
                self.registers.get(operand, GARBAGE) if "'" in operand else self.registers[operand]
            )
        return np.full(32, value, dtype=np.uint64)

    def write(self, name, value, active):
        if name.startswith("{"):
            for part, half in zip(parts_of(name), (value % 2**32, value >> 32), strict=True):
                self.write(part, half, active)
            return
        self.registers[name] = np.where(active, value, self.registers.get(name, 0)).astype("uint64")

    def execute(self, opcode, operands, active):
        name, kind = opcode[0], opcode[-1]
        if name in ("ld", "st", "atom", "red"):
            return self.access(opcode, operands, active)
        if opcode == ["bar", "warp", "sync"]:
            return None
        if opcode == ["bar", "sync"]:
            self.now += self.barrier_ns
            return None
        if name == "activemask":
            return self.write(operands[0], (active.astype("uint64") << LANES).sum(), active)
        if name == "bar":  # The warp is alone in its block.
            return self.write(operands[0], np.uint64(self.read(operands[2]).any()), active)
        if name in ("membar", "nanosleep"):
            return time.sleep(0.001) if name == "nanosleep" else None
        bits = 1 if kind == "pred" else int(kind[1:])
        values = [self.read(operand) for operand in operands[1:]]
        if kind == "f64":  # A count of drops.
            result = values[0]
        elif name == "setp":
            a, b = (value << 64 - bits for value in values[:2])
            signed = np.int64 if kind[0] == "s" else np.uint64
            result, bits = getattr(operator, opcode[1])(a.view(signed), b.view(signed)), 1
            if "and" in opcode:
                result &= values[2] != 0
        elif opcode[:3] == ["shfl", "sync", "bfly"]:
            result = values[0][LANES ^ values[1]]
        elif name == "vote":
            ballot = np.full(32, (values[0] << LANES).sum())
            result = {"ballot": ballot, "any": ballot != 0}[opcode[2]]
        else:
            assert kind[0] != "s" or name in ("add", "sub", "mul", "mad", "neg", "selp"), opcode
            assert "hi" not in opcode
            result = ARITHMETIC[name](*values)
            bits = int(opcode[-2][1:]) if name == "cvt" else 64 if "wide" in opcode else bits
        result = result.astype(np.uint64) & np.uint64(2**bits - 1)
        return self.write(operands[0].split("|")[0], result, active)

    def access(self, opcode, operands, active):
        name, c_type = opcode[0], C_TYPES[opcode[-1]]
        loads = name in ("ld", "atom")
        place, data = (operands[1], operands[0]) if loads else operands
        addresses = sum(map(self.read, place[1:-1].split("+")))
        self.global_loads += loads and "global" in opcode
        arguments = [self.read(operand) for operand in operands[2:]]
        for index, register in enumerate(parts_of(data)):
            values = np.zeros(32, dtype=np.uint64) if loads else self.read(register)
            for lane in np.flatnonzero(active):
                address = int(addresses[lane]) + index * ctypes.sizeof(c_type)
                assert address % ctypes.sizeof(c_type) == 0
                cell = c_type.from_address(address)
                if loads:
                    values[lane] = cell.value
                else:
                    cell.value = int(values[lane]) + (cell.value if name == "red" else 0)
                if name == "atom" and opcode[-2] in ("inc", "dec", "add"):
                    step = {"inc": 1, "dec": -1}.get(opcode[-2]) or int(arguments[0][lane])
                    cell.value = (cell.value + step) % 2**31
                if "exch" in opcode:
                    cell.value = int(arguments[0][lane])
                if "cas" in opcode and cell.value == arguments[0][lane]:
                    cell.value = int(arguments[1][lane])
            if loads:
                self.write(register, values, active)
