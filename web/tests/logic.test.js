// Run with `node --test web/tests/logic.test.js`.
import assert from "node:assert/strict";
import test from "node:test";

import { formatAddress, parseAddress } from "#address";
import { colorOfName } from "#colors";
import { briefName, briefNames, bytes, duration, printable, share } from "#format";
import { ASYNC, firstEnding, framesOf, largestMark, MARK, nodeOf, SCOPE } from "#lanes";
import { flameTree, frameLabel } from "#ledger";
import { measureRange } from "#measure";
import { sourceLines } from "#source";

const NAMES = ["tile", "load", "gemm"];

// Each item is [name, start, end, {warp, lane, depth, kind}], in order of start.
function rowOf(items, fields = {}) {
  const tracks = [];
  let previous = 0;
  const packed = items.flatMap(([name, start, end, { warp = 0, lane = 0, depth = 0, kind = SCOPE } = {}]) => {
    if (!tracks.some((track) => track[1] === warp && track[2] === lane)) tracks.push([7, warp, lane]);
    const step = start - previous;
    previous = start;
    return [step, end - start, NAMES.indexOf(name), depth * 8 + kind, tracks.findIndex((track) => track[1] === warp && track[2] === lane)];
  });
  return { id: "0:0", source: 0, title: "SM 0", sm: true, items: packed, tracks, values: {}, ...fields };
}
const timelineOf = (...rows) => ({ from: 0, to: 1000, cell: 100, names: NAMES, rows });
const outline = (lane) => lane.map(({ name, start, end }) => [name, start, end]);

test("a kernel's label leaves out its namespaces, and other names stay", () => {
  assert.equal(briefName("void at::(anonymous namespace)::fill<c10::Half>(int)"), "fill<Half>(int)");
  assert.equal(briefName("__main__::tiled[abi:v1][abi:cw51_3d](Array<float, 2>)"), "tiled(Array<float, 2>)");
  assert.equal(briefName("aten::add"), "aten::add");
});

test("kernels that differ only in their namespaces keep their whole names", () => {
  const names = ["void a::fill()", "void b::fill()", "void a::fill()", "void a::copy()", "void a::copy()"];
  assert.deepEqual(names.map(briefNames(names.map((name) => ({ name })))), [...names.slice(0, 3), "copy()", "copy()"]);
});

test("marks at one place are labelled by the largest", () => {
  const lane = [[1, "9000"], [5, "20"], [5, "700"], [6, "3"], [40, "8000"]].map(([start, value]) => ({ start, end: start, value }));
  assert.deepEqual(largestMark(lane, 4, 7), { item: lane[2], others: 2 });
  assert.deepEqual(largestMark(lane, 40, 41), { item: lane[4], others: 0 });
});

test("figures have three digits, and what is unknown says so", () => {
  assert.deepEqual([duration(1234), duration(null), bytes(3 * 2 ** 29), share(1, 8), share(0, 0)], ["1.23 µs", "unknown", "1.5 GiB", "12.5%", "unknown"]);
  assert.equal(printable("a\x1b\u202eb"), "a\\x1b\\x202eb");
});

test("a name's colour is fixed, and like names get unlike colours", () => {
  assert.equal(colorOfName("tile"), "#7faee1");
  const colors = Array.from({ length: 50 }, (_, line) => colorOfName(`loop f.py:${line}`));
  assert.ok(colors.every((color) => /^#[0-9a-f]{6}$/.test(color)));
  assert.ok(new Set(colors).size >= 47);
});

test("an address keeps the view", () => {
  const state = { view: [10, 2000], range: [20, 30], query: "a&b=#?", depth: 2, toggled: ["0:1", "0:1/5"], launch: 0 };
  assert.deepEqual(parseAddress(formatAddress("timeline", state)), { name: "timeline", state });
  assert.equal(formatAddress("timeline", { view: null, query: "", depth: 0 }), "#timeline");
});

test("nonsense in an address is left out", () => {
  assert.deepEqual(parseAddress("#timeline?view=9-3&range=NaN-4&rows=77&launch=-1").state,
    { view: null, range: null, query: "", depth: 2, toggled: [], launch: null });
});

test("bisection finds the first item that has not ended", () => {
  assert.deepEqual([0, 5, 6, 99].map((time) => firstEnding([{ end: 5 }, { end: 9 }], time)), [0, 0, 1, 2]);
});

test("an SM shows the innermost scope, and a warp a lane for each depth and kind", () => {
  const row = rowOf([["tile", 0, 100], ["load", 10, 40, { depth: 1 }], ["load", 50, 50, { kind: MARK }]]);
  const sm = nodeOf(row, timelineOf(row));
  assert.deepEqual(sm.content(1).lanes.map(outline), [[["tile", 0, 10], ["load", 10, 40], ["tile", 40, 100]]]);
  const [warp] = sm.children()[0].children();
  assert.deepEqual(warp.content(1).lanes.map(outline), [[["tile", 0, 100]], [["load", 10, 40]], [["load", 50, 50]]]);
});

test("a row has something in view under a long scope, but not between scopes", () => {
  const row = rowOf([["tile", 0, 500], ["load", 10, 20, { warp: 1 }], ["tile", 800, 900]]);
  const sm = nodeOf(row, timelineOf(row));
  assert.deepEqual([sm.touches(300, 400), sm.touches(600, 700), sm.touches(900, 950)], [true, false, true]);
  assert.deepEqual(sm.children()[0].children().map((warp) => warp.touches(300, 400)), [true, false]);
});

test("a range counts what touches it whole, keeps kinds apart, and tells what it lacks", () => {
  const sm = rowOf([["tile", 0, 50], ["tile", 90, 110], ["tile", 95, 105, { lane: 1 }], ["tile", 120, 160], ["tile", 130, 131, { kind: ASYNC }],
    ["load", 140, 140, { kind: MARK }], ["tile", 300, 310]]);
  const summaries = [[0, 32, 0, 0], [0, 0, 0, 32]].map((cells) => ({ source: 0, sm: true, levels: [cells] }));
  const { rows, missing } = measureRange(timelineOf(sm, rowOf([["gemm", 0, 900]], { source: 1, sm: false }), ...summaries),
    [{ kind: "kernel" }, { kind: "device" }], [100, 150]);
  assert.deepEqual(rows.map((row) => [row.name, row.count, row.total_ns, row.p50_ns, row.onStream, row.otherLanes, row.async]), [
    ["gemm", 1, 900, 900, true, false, false], ["tile", 2, 60, 20, false, false, false],
    ["tile", 1, 10, 10, false, true, false], ["tile", 1, 1, 1, false, false, true]]);
  assert.equal(missing, 1);
});

test("a loop and a wait on one line share it", () => {
  const site = (name, line, role) => ({ name, file: "/a/f.py", line, role, source: "x" });
  const lines = sourceLines([site("loop", 3, "producer"), site("wait", 3, "producer"), site("wait", 3, "consumer"), site("wait ptx:9", null, null)]);
  assert.deepEqual(lines.map(({ place, byRole }) => [place, [...byRole.values()].map(({ length }) => length)]), [["f.py:3", [2, 1]], ["wait ptx:9", [1]]]);
});

test("a flame graph joins stacks from the outermost frame, and keeps the total", () => {
  const stacks = { frames: [null, [1, 0], [2, 1]], frame_texts: [null, "main", "step"] };
  assert.deepEqual(framesOf(stacks, 2), ["step", "main"]);
  const root = flameTree({ owners: ["a"], rows: { 0: [0, 1, ""], 1: [0, 2, ""] } }, stacks, [0, [10], [0, 3, 1, 5]]);
  assert.deepEqual([root.size, ...[...root.children.values()].map(({ title, size }) => [title, size])], [10, ["main", 8], ["smaller stacks", 2]]);
});

test("a flame graph joins bare addresses of one library, and keeps recursion", () => {
  const frame_texts = ["f (/a/b.py:3)", "0x1a (libx.so)", "0x2b (libx.so)", "0x3c (liby.so)"];
  const stacks = { frame_texts, frames: [null, [0, 0], [0, 1], [1, 2], [2, 3], [3, 4]] };
  const labels = (node) => [frameLabel(node.title), ...[...node.children.values()].flatMap(labels)];
  assert.deepEqual(labels(flameTree({ owners: ["a"], rows: { 0: [0, 5, ""] } }, stacks, [0, [8], [0, 8]])),
    ["all", "f (b.py:3)", "f (b.py:3)", "in libx.so", "in liby.so", "a"]);
});
