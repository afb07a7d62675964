"""Runs pasted PTX as one warp in lockstep, on this process's memory. It knows only the instructions
that the recorder compiles to, and fails if a lane is missing from a vote or a shuffle."""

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


def each_lane(function):
    return lambda a: np.array([function(int(value)) for value in a], dtype=np.uint64)


ARITHMETIC = {
    "mov": lambda a: a,
    "cvt": lambda a: a,
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "mad": lambda a, b, c: a * b + c,
    "div": operator.floordiv,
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
    """Gives the instructions as (guard, opcode, operands), the labels and the constant's words."""
    constant = re.search(r"\.const[^=]*= \{(.*?)\}", ptx)
    program, labels = [], {}
    for statement in ptx.split(";"):
        opening = re.match(r"(?:[{}\s]|\w+:)*", statement)[0]
        labels.update(dict.fromkeys(re.findall(r"(\w+):", opening), len(program)))
        if found := re.match(r"(?:@(\S+)\s+)?(\w\S*)\s*(.*)", statement[len(opening) :], re.S):
            operands = re.findall(r"\{.*?\}|[^,\s]+", found[3])
            program.append((found[1], found[2].split("."), operands))
    return program, labels, constant and tuple(map(int, constant[1].split(",")))


class Module:
    """What the warps of a kernel share: constant memory and the time."""

    def __init__(self):
        self.constants = (ctypes.c_uint32 * 16384)()
        self.places = {}
        self.now = time.monotonic_ns()

    def place(self, words):
        if words not in self.places:
            first = sum(map(len, self.places))
            self.constants[first : first + len(words)] = words
            self.places[words] = first * 4
        return self.places[words]


class Warp:
    def __init__(self, module, *, grid=1, block=0, warp=0, sm=0, slot=0):
        self.module = module
        self.global_loads = 0
        self.local = np.full((32, 33), 2**64 - 1, dtype=np.uint64)
        self.registers = {
            "%tid.x": LANES + 32 * warp,
            "%laneid": LANES,
            "%lanemask_lt": (1 << LANES) - 1,
            "%ntid.x": 64,
            "%ctaid.x": block,
            "%nctaid.x": 1000,
            "%gridid": grid,
            "%smid": sm,
            "%warpid": slot,
            "accelscope_rows": 0,
            **dict.fromkeys(["%ntid.y", "%ntid.z", "%nctaid.y"], 1),
            **dict.fromkeys(["%ctaid.y", "%ctaid.z"], 0),
        }

    def run(self, ptx, operand=0):
        program, labels, constant = parse(ptx)
        self.registers["$1"] = operand % 2**64
        if constant:
            self.registers["accelscope_name"] = self.module.place(constant)
        places = np.zeros(32, dtype=int)
        while (at := places.min()) < len(program):
            guard, opcode, operands = program[at]
            active = places == at
            assert active.all() or "sync" not in opcode, "the warp diverged"
            places += active
            if guard:
                active &= (self.read(guard.lstrip("!")) != 0) != guard.startswith("!")
            if opcode[0] == "bra":
                places[active] = labels[operands[0]]
            elif active.any():
                self.execute(opcode, operands, active)

    def read(self, operand):
        if operand.startswith("{"):
            low, high = map(self.read, parts_of(operand))
            return high << 32 | low
        if operand == "%clock64":
            self.module.now += TICK
        if operand in ("%clock64", "%globaltimer"):
            value = self.module.now
        elif re.match(r"-?\d", operand):
            value = int(operand, 0) % 2**64
        else:
            value = self.registers[operand]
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
        if name in ("bar", "membar", "nanosleep"):
            return time.sleep(0.001) if name == "nanosleep" else None
        bits = 1 if kind == "pred" else int(kind[1:])
        if name == "mov" and operands[1].startswith("%accelscope"):
            self.registers.setdefault(operands[1], GARBAGE)  # As a struct's padding is copied.
        values = [self.read(operand) for operand in operands[1:]]
        if name == "setp":
            a, b = (value << 64 - bits for value in values)
            signed = np.int64 if kind[0] == "s" else np.uint64
            result, bits = getattr(operator, opcode[1])(a.view(signed), b.view(signed)), 1
        elif name == "vote":
            ballot = np.full(32, (values[0] << LANES).sum())
            result = {"ballot": ballot, "any": ballot != 0}[opcode[2]]
        else:
            assert kind[0] != "s" or name in ("add", "sub", "mul", "mad"), opcode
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
        if "local" in opcode:
            addresses = np.where(active, addresses, 0)
            assert (addresses < self.local[0].nbytes).all(), "beyond the local memory"
            addresses += self.local.ctypes.data + LANES * self.local[0].nbytes
        self.global_loads += loads and "global" in opcode
        if "const" in opcode:
            addresses += ctypes.addressof(self.module.constants)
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
                if "or" in opcode:
                    cell.value |= int(arguments[0][lane])
                if "cas" in opcode and cell.value == arguments[0][lane]:
                    cell.value = int(arguments[1][lane])
            if loads:
                self.write(register, values, active)
