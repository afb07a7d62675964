// Adds up the scopes, kernels and copies that touch a range of time. Each counts whole.
import { ASYNC, itemsOf, nodeOf, SCOPE } from "#lanes";

function statsOf(durations) {
  const sorted = Float64Array.from(durations).sort();
  const percentile = (percent) => sorted[Math.ceil(sorted.length * percent / 100) - 1];
  return { count: sorted.length, total_ns: sorted.reduce((sum, one) => sum + one, 0),
    min_ns: sorted[0], p50_ns: percentile(50), p99_ns: percentile(99), max_ns: sorted.at(-1) };
}

// `missing` counts the rows that have something there but hold only a summary of it.
export function measureRange(timeline, sources, [from, to]) {
  const found = new Map();
  let missing = 0;
  for (const row of timeline.rows) {
    if (!row.items) missing += nodeOf(row, timeline).touches(from, to);
    for (const { kind, name, start, end, track } of row.items ? itemsOf(row, timeline.names) : []) {
      if (start > to) break;
      if (end < from || (kind !== SCOPE && kind !== ASYNC)) continue;
      const where = sources[row.source].kind === "device" ? "stream" : kind === ASYNC ? "async" : track[2] ? "lanes" : "scope";
      const key = `${where} ${name}`;
      if (!found.has(key)) found.set(key, { name, where, durations: [] });
      found.get(key).durations.push(end - start);
    }
  }
  const rows = [...found.values()].map(({ name, where, durations }) => ({ name, async: where === "async", onStream: where === "stream",
    otherLanes: where === "lanes" && found.has(`scope ${name}`), ...statsOf(durations) }));
  return { rows: rows.sort((a, b) => b.total_ns - a.total_ns), missing };
}
