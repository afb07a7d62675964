// The timeline's state: what is in view, open, selected and searched for.
import { colorOfName } from "#colors";
import { fetchJson } from "#data";
import { code, facts, faint, fill, h, swatch } from "#dom";
import { bytes, clamp, count, duration, known, plural } from "#format";
import { listenTo } from "#gestures";
import { DROP, firstEnding, framesOf, groupBy, itemsOf, KINDS, nodeOf, once, SCOPE, summarized } from "#lanes";
import { ledgerRow, momentAt, sumOf } from "#ledger";
import { AXIS, LANE, Painter } from "#paint";

export class Timeline {
  // It spans the time up to `end`, takes a `share` of the window's height, and `fetches` from a server.
  constructor(trace, { end, share, fetches }) {
    Object.assign(this, { trace, end, share, fetches, sources: trace.summary.sources, books: trace.ledgers.books, rows: [] });
    this.sites = new Set(trace.summary.lines.map(({ name }) => name));
    this.whole = this.shown = trace.timeline;
    Object.assign(this, { from: 0, to: end, scroll: 0, depth: 0, toggled: new Set(), query: "", textures: false, range: null, launch: null });
    this.canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": `Timeline of ${trace.file}`, "aria-describedby": "keys" });
    this.readout = h("p", { class: "readout", "aria-live": "polite" });
    this.detail = h("p", { class: "faint" });
    this.details = h("div", { class: "details", role: "group", "aria-label": "Details", hidden: true });
    this.painter = new Painter(this.canvas, this);
    this.onChange = () => {};  // Told "view", "range", "launch", "window", "rows" or "query".
    listenTo(this);
  }

  state() {
    return { view: this.to - this.from < this.end ? [this.from, this.to] : null, range: this.range, query: this.query,
      depth: this.depth, toggled: [...this.toggled], launch: this.launch?.launch };
  }

  restore({ view, range, query, depth, toggled, launch }) {
    Object.assign(this, { depth, toggled: new Set(toggled), launch: this.trace.summary.launches.find((one) => one.launch === launch) });
    this.search(query);
    this.select(range);
    this.view(...(view ?? [0, this.end]));
    this.layOut();
    this.onChange("launch");
  }

  matches(name) { return !this.query || name.toLowerCase().includes(this.query); }

  seriesRow(series) {
    const name = this.whole.names[series.name];
    const finer = this.shown.series.find((one) =>
      one.source === series.source && one.kind === series.kind && this.shown.names[one.name] === name);
    const before = series.kind === "gauge" ? series.points.filter(([time]) => time < this.shown.from).slice(-1) : [];
    const points = [...before, ...(finer?.points ?? [])];
    const levels = (series.kind === "gauge" ? series.points.flatMap((point) => point.slice(1)) : points.map((point) => point[1]));
    return { id: `${series.source}:${series.kind}:${name}`, title: name, height: 44, series: { ...series, points },
      low: Math.min(0, ...levels), high: Math.max(0, ...levels), format: this.sources[series.source].kind === "memory" ? bytes : count };
  }

  // Lists every row that is open. `arrange` picks those with something in view.
  layOut() {
    const rows = [];
    const add = (node) => {
      const open = node.children && (node.indent < this.depth) !== this.toggled.has(node.id);
      rows.push({ id: node.id, title: node.title, node, open, height: node.flat ? LANE : LANE * node.content().lanes.length + 2 });
      if (open) node.children().forEach(add);
    };
    // Hundreds of SMs would hide whatever came after them, unless their kernel was asked for.
    const unedited = this.sources.some(({ kind }) => kind === "device");
    const places = { device: 1, ledger: 3, memory: unedited && 4, sensors: 4, kernel: this.launch ? 2 : 5 };
    const order = [...this.sources.keys()].sort((a, b) => (places[this.sources[a].kind] || 0) - (places[this.sources[b].kind] || 0));
    for (const index of order) {
      const source = this.sources[index];
      const series = this.whole.series.filter((one) => one.source === index);
      const own = this.shown.rows.filter((row) => row.source === index);
      const books = this.books.filter((book) => book.source === index);
      if (series.length + own.length + books.length === 0) continue;
      rows.push({ id: `${index}`, title: source.name + (source.simulated && !/simulated/i.test(source.name) ? " (simulated)" : ""), height: 20, heads: true });
      rows.push(...books.map(ledgerRow), ...series.map((one) => this.seriesRow(one)));
      for (const row of own) add(nodeOf(row, this.shown));
    }
    rows.forEach((row, index) => (row.order = index));
    this.open = rows;
    this.fullHeight = rows.reduce((sum, row) => sum + row.height, 0);
    this.arranged = null;
    const coarse = this.shown.rows.filter((row) => !row.items).length;
    fill(this.detail, coarse === 0 ? "Every event in view is here; zoom in to tell them apart." :
      [`${count(coarse)} of ${plural(this.shown.rows.length, "row")} are summaries, at several levels of detail down to ${duration(this.shown.cell)}. `,
        this.fetches ? "Zoom in to read single events." : [code("accelscope serve TRACE"), " reads down to single events."]]);
    this.resize();
  }

  // The row at the top stays there, or else the next that is left.
  arrange() {
    if (this.arranged?.[0] === this.from && this.arranged[1] === this.to) return;
    const top = this.arranged && this.scroll > 0 ? this.rows[firstEnding(this.rows, this.scroll + 1)] : null;
    const into = top && this.scroll - top.start;
    const inView = ({ node, series }) => (node ? node.touches(this.from, this.to)
      : series?.kind !== "counter" || series.points.some(([time]) => time >= this.from && time <= this.to));
    this.rows = this.open.filter(inView).filter((row, index, rows) => !row.heads || (rows[index + 1] && !rows[index + 1].heads));
    this.total = this.rows.reduce((start, row) => (row.end = (row.start = start) + row.height), 0);
    if (top) this.scroll = (this.rows.find(({ order }) => order >= top.order)?.start ?? this.total) + into;
    this.arranged = [this.from, this.to];
  }

  resize() {
    const tallest = Math.max(300 * this.share, (innerHeight - 290) * this.share);
    // A window has other rows than the whole, and the page must not jump as windows arrive.
    this.painter.resize(clamp(this.fullHeight + AXIS, this.shown === this.whole ? 80 : Math.min(this.painter.height, tallest), tallest) | 0);
    this.draw();
  }

  draw() {
    this.arrange();
    const room = this.painter.height - AXIS;
    this.scroll = Math.round(clamp(this.scroll, 0, Math.max(0, this.total - room)));
    this.visible = [];
    for (let index = firstEnding(this.rows, this.scroll); this.rows[index]?.start < this.scroll + room; ++index) {
      this.visible.push({ ...this.rows[index], top: AXIS + this.rows[index].start - this.scroll });
    }
    const { context, theme, width } = this.painter;
    this.painter.draw(this.visible, this.from, this.to, this.cursor);
    this.drawArrows();
    const row = this.picked && this.visible.find(({ id }) => id === this.picked.row.id);
    if (row) this.painter.outline(this.picked.item, row.top + LANE * this.picked.lane);
    if (this.dragged ?? this.range) this.painter.selection(this.dragged ?? this.range);
    context.fillStyle = theme.faint;
    if (this.total > room) context.fillRect(width - 4, AXIS + room * this.scroll / this.total, 4, Math.max(12, room * room / this.total));
  }

  // From the call that the chosen item belongs to, to the work that it started.
  drawArrows() {
    const flow = this.flow || this.picked?.item.flow;
    if (!flow) return;
    const ends = this.rows.flatMap((row) => {
      const own = this.shown.rows.find(({ id }) => id === row.id);
      const items = own?.links ? once(own, "flows", () => groupBy(itemsOf(own, this.shown.names), (item) => item.flow)).get(flow) : null;
      return (items ?? []).slice(0, 64).map(({ start }) =>
        ({ time: start, y: AXIS + row.start - this.scroll + row.height / 2, isCall: this.sources[own.source].kind === "host" }));
    });
    const call = ends.find(({ isCall }) => isCall);
    this.arrows = call ? ends.filter((end) => end !== call) : [];
    for (const work of this.arrows) this.painter.arrow(call, work);
  }

  drawSoon() {
    this.frame ??= requestAnimationFrame(() => { this.frame = null; this.draw(); });
  }

  view(from, to) {
    const span = clamp(to - from, 10, this.end);
    const start = clamp(from, 0, this.end - span);
    if (Math.abs(start - this.from) + Math.abs(start + span - this.to) < 1e-6 * span) return;
    Object.assign(this, { from: start, to: start + span });
    if (this.shown !== this.whole && (this.from < this.shown.from || this.to > this.shown.to)) {
      this.shown = this.whole;
      this.layOut();
    }
    this.drawSoon();
    this.fetchSoon();
    this.onChange("view");
  }

  // [from, to], or null for none.
  select(range) {
    if (String(range) === String(this.range)) return;
    this.range = range;
    this.drawSoon();
    this.onChange("range");
  }

  // The finest timeline that holds all of this time.
  covering(from, to) { return from >= this.shown.from && to <= this.shown.to ? this.shown : this.whole; }

  openTo(depth) {
    Object.assign(this, { depth, toggled: new Set() });
    this.layOut();
    this.onChange("rows");
  }

  useTextures(textures) {
    this.textures = textures;
    this.drawSoon();
  }

  // Shows its SMs under the streams, and the warps of the first SM that has its events.
  openLaunch(launch) {
    const [from, to] = [launch.start_ns, launch.start_ns + launch.duration_ns];
    const inside = (node) => node.touches(from + (to - from) / 10, to - (to - from) / 10);
    const sm = this.shown.rows.filter((row) => row.source === launch.source).map((row) => nodeOf(row, this.shown))
      .find((node) => node.children && inside(node));
    Object.assign(this, { launch, toggled: new Set(sm && this.depth === 0 ? [sm, ...sm.children().filter(inside)].map(({ id }) => id) : []) });
    this.frameAround(from, to);
    this.layOut();
    this.scroll = (this.rows.find(({ id }) => id === `${launch.source}`)?.start ?? 0) - (this.painter.height - AXIS) / 3;
    this.onChange("launch");
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    factor = Math.max(factor, 10 / (this.to - this.from));
    this.view(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  pan(time) { this.view(this.from + time, this.to + time); }
  frameAround(start, end) { this.view(start - (end - start) * 0.1 - 5, end + (end - start) * 0.1 + 5); }

  fetchSoon() {
    clearTimeout(this.timer);
    if (this.fetches) this.timer = setTimeout(() => this.fetchWindow(), 200);
  }

  async fetchWindow() {
    const span = this.to - this.from;
    if (!this.shown.rows.some((row) => !row.items) || span * 2 > this.shown.to - this.shown.from) return;
    const [from, to] = [Math.max(0, Math.floor(this.from - span / 4)), Math.ceil(this.to + span / 4)];
    fill(this.detail, "Reading the trace…");
    try {
      const finer = await fetchJson(`page/timeline?from=${from}&to=${to}`);
      if (finer && from <= this.from && to >= this.to) this.shown = finer;
      this.layOut();
      this.fetchSoon();
      this.onChange("window");
    } catch (error) {
      fill(this.detail, `The trace could not be read: ${error.message}`);
    }
  }

  search(query) {
    this.query = query.toLowerCase();
    this.found = null;
    this.drawSoon();
    this.onChange("query");
  }

  // Moves to the next match, in the row under the cursor if that has lanes.
  findNext() {
    const after = this.found?.start ?? this.from - 1;
    const here = this.rows.find((row) => row.id === this.cursor)?.node;
    const lanesOf = (row) => (!row.items ? summarized(row, this.shown, 0).lanes : [itemsOf(row, this.shown.names)]);
    const places = here && this.canvas === document.activeElement ? [[here, here.content(0).lanes]]
      : this.shown.rows.map((row) => [row, lanesOf(row)]);
    const hits = places.flatMap(([row, lanes]) => lanes.map((lane) =>
      [row, lane.find((item) => item.start > after && known(item.name) && this.matches(item.name))]));
    const [row, item] = hits.filter((hit) => hit[1]).sort((a, b) => a[1].start - b[1].start)[0] ?? [];
    this.found = item ?? { start: -1 };
    if (!item) return fill(this.readout, "No further match. Press again to start from the beginning.");
    this.frameAround(item.start - (item.end - item.start) * 2, item.end + (item.end - item.start) * 2);
    this.arrange();
    this.moveCursor(this.rows.find(({ id }) => id === row.id));
    this.describe(row, item);
    if (this.picked) this.pick(null);
  }

  moveCursor(row) {
    if (!row) return;
    this.cursor = row.id;
    this.scroll = clamp(this.scroll, row.end - (this.painter.height - AXIS), row.start);
    fill(this.readout, row.title);
    this.drawSoon();
  }

  toggle(row) {
    if (!row?.node?.children) return;
    if (!this.toggled.delete(row.id)) this.toggled.add(row.id);
    this.layOut();
    this.onChange("rows");
  }

  valueText({ name, value }) { return this.sites.has(name) ? duration(Number(value)) : value; }

  kindOf(row, item) {
    if (item.coarse) return "summary";
    if (item.working) return `the commonest scope of ${plural(item.working, "warp")}`;
    if (this.sources[parseInt(row.id)].kind !== "device") return KINDS[item.kind];
    return known(item.value) ? "copy" : this.trace.summary.kernels.some(({ name }) => name === item.name) ? "kernel" : "span";
  }

  attributesOf(item) { return this.shown.details[item.details]?.[0] ?? []; }

  describe(row, item) {
    const attributes = this.attributesOf(item).map((pair) => pair.join(" ")).join(", ");
    fill(this.readout, known(item.name) && swatch(colorOfName(item.name)), h("strong", {}, item.name ?? KINDS[item.kind]),
      known(item.value) && (item.kind === DROP ? ` of ${item.value} events`
        : item.kind === SCOPE ? `, ${bytes(Number(item.value))}` : ` = ${this.valueText(item)}`),
      faint(` · ${this.kindOf(row, item)} · ${row.title} · at ${count(Math.round(item.start))} ns`,
        item.end > item.start && ` for ${duration(item.end - item.start)}`,
        attributes && ` · ${attributes}`));
    if (this.flow !== item.flow) this.drawSoon();
    this.flow = item.flow;
  }

  // The launch whose warps ran inside this kernel's span, if the page lists it.
  launchOf({ name, start, end }) {
    return this.trace.summary.launches.find((launch) => {
      const middle = launch.start_ns + launch.duration_ns / 2;
      return launch.name === name && middle >= start && middle <= end;
    });
  }

  // Keeps the details of {row, lane, item} open, or with null closes them.
  pick(found) {
    this.picked = found;
    this.details.hidden = !found;
    this.drawSoon();
    if (!found) return;
    const { row, item } = found;
    const launch = this.launchOf(item);
    const frames = framesOf(this.shown, this.shown.details[item.details]?.[1]);
    const button = (text, onclick) => h("button", { onclick }, text);
    fill(this.details, h("div", { class: "tools" }, h("strong", {}, known(item.name) && swatch(colorOfName(item.name)), item.name ?? KINDS[item.kind]),
      launch && button(`Open launch ${launch.launch}`, () => this.openLaunch(launch)),
      item.end > item.start && button("Select its time", () => this.select([item.start, item.end])), button("Close", () => this.pick(null))),
    facts([["What", this.kindOf(row, item)], ["Where", row.title], ["Start", `${count(Math.round(item.start))} ns`],
      ["Duration", item.end > item.start ? duration(item.end - item.start) : null],
      item.kind === SCOPE && known(item.value) ? ["Size", bytes(Number(item.value))] : ["Value", item.value && this.valueText(item)],
      ...this.attributesOf(item)]),
    frames.length > 0 && h("ol", { class: "stack", "aria-label": "Stack" }, frames.map((frame) => h("li", {}, frame))));
  }

  rowAt(y) { return this.visible.find((row) => y >= row.top && y < row.top + row.height); }

  hover(x, y) {
    const row = this.rowAt(y);
    const { pixelTime } = this.painter;
    const time = this.painter.timeAt(x);
    if (!row || x < this.painter.gutter) return fill(this.readout, row?.title);
    if (row.book) {
      const moment = momentAt(row.book, time);
      return fill(this.readout, moment && [h("strong", {}, bytes(sumOf(moment[1]))), faint(` held at ${count(Math.round(time))} ns`)]);
    }
    if (row.series) {
      const point = row.series.points.findLast(([at]) => at <= time + pixelTime);
      return fill(this.readout, point && [h("strong", {}, row.title), ` ${row.format(point[1])}`, faint(` at ${count(point[0])} ns`)]);
    }
    const item = this.itemAt(x, y)?.item;
    item ? this.describe(row, item) : fill(this.readout);
  }

  itemAt(x, y) {
    const row = this.rowAt(y);
    if (!row?.node) return null;
    const [time, { pixelTime }] = [this.painter.timeAt(x), this.painter];
    const { lanes, stalls, drops } = row.node.content(pixelTime);
    const near = (items, slack) => [items[firstEnding(items, time - slack)]].find((item) => item?.start <= time + slack);
    const lane = Math.floor((y - row.top) / LANE);
    const item = near(drops, 2 * pixelTime) ?? near(stalls, 0) ?? near(lanes[lane] ?? [], 0) ?? near(lanes[lane] ?? [], 3 * pixelTime);
    return item ? { row, lane, item } : null;
  }

  click(x, y) {
    if (x < this.painter.gutter) return this.toggle(this.rowAt(y));
    this.rowAt(y)?.book?.choose?.(this.painter.timeAt(x));
    this.pick(this.itemAt(x, y));
  }

  press(key) {
    const index = this.rows.findIndex((row) => row.id === this.cursor);
    const step = (rows) => () => this.moveCursor(this.rows[clamp(index + rows, 0, this.rows.length - 1)]);
    const span = this.to - this.from;
    const action = {
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2), 0: () => this.view(0, this.end),
      ArrowLeft: () => this.pan(-span / 5), ArrowRight: () => this.pan(span / 5),
      ArrowUp: step(-1), ArrowDown: step(1), PageUp: step(-20), PageDown: step(20),
      Enter: () => this.toggle(this.rows[index]), n: () => this.findNext(), s: () => this.select([this.from, this.to]),
      Escape: () => (this.picked ? this.pick(null) : this.select(null)),
    }[key];
    action?.();
    return known(action);
  }
}
