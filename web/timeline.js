// The timeline's state and controls: what is in view, what is open, and what was searched for.
class Timeline {
  constructor(trace) {
    this.sources = trace.summary.sources;
    this.books = trace.ledgers.books;
    this.whole = this.shown = trace.timeline;
    this.end = Math.max(this.whole.to, 10);
    Object.assign(this, { from: 0, to: this.end, scroll: 0, depth: 0, toggled: new Set(), query: "", textures: false });
    this.ranks = new Map();
    for (const name of [...[...trace.summary.kernels, ...trace.summary.scopes].map((scope) => scope.name), ...this.whole.names.slice(2)]) this.rank(name);
    this.canvas = h("canvas", { id: "canvas", tabindex: 0, role: "application", "aria-label": "Timeline", "aria-describedby": "keys" });
    this.readout = h("p", { id: "readout", "aria-live": "polite" });
    this.detail = h("p", { id: "detail", class: "faint" });
    this.stack = h("ol", { id: "stack", class: "faint", "aria-label": "Stack" });
    this.painter = new Painter(this.canvas, this);
    this.listen();
  }

  rank(name) {
    if (!this.ranks.has(name)) this.ranks.set(name, this.ranks.size);
    return this.ranks.get(name);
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

  layOut() {
    const rows = [];
    const add = (node) => {
      const open = node.children && (node.indent < this.depth) !== this.toggled.has(node.id);
      rows.push({ id: node.id, title: node.title, node, open, height: node.flat ? LANE : LANE * node.content().lanes.length + 2 });
      if (open) node.children().forEach(add);
    };
    // Hundreds of SMs would hide whatever came after them.
    const unedited = this.sources.some(({ kind }) => kind === "device");
    const place = (index) => ({ kernel: 2, memory: unedited && 1, sensors: 1 })[this.sources[index].kind] || 0;
    const order = range(this.sources.length).sort((a, b) => place(a) - place(b));
    for (const index of order) {
      const source = this.sources[index];
      const series = this.whole.series.filter((one) => one.source === index);
      const own = this.shown.rows.filter((row) => row.source === index);
      const books = this.books.filter((book) => book.source === index);
      if (series.length + own.length + books.length === 0) continue;
      rows.push({ id: `${index}`, title: source.name + (source.simulated && !/simulated/i.test(source.name) ? " (simulated)" : ""), height: 20 });
      rows.push(...books.map(ledgerRow), ...series.map((one) => this.seriesRow(one)));
      for (const row of own) add(nodeOf(row, this.shown));
    }
    this.total = rows.reduce((start, row) => (row.end = (row.start = start) + row.height), 0);
    this.rows = rows;
    const coarse = this.shown.rows.filter((row) => !row.items).length;
    fill(this.detail, coarse === 0 ? "Every event in view is here; zoom in to tell them apart." :
      [`${count(coarse)} of ${plural(this.shown.rows.length, "row")} are summaries, at several levels of detail down to ${duration(this.shown.cell)}. `,
        data.poll_ms ? "Zoom in to read single events." : [code("accelscope serve TRACE"), " reads down to single events."]]);
    this.resize();
  }

  resize() {
    const tallest = Math.max(300, innerHeight - 290);
    // A window has other rows than the whole, and the page must not jump as windows arrive.
    this.painter.resize(clamp(this.total + AXIS, this.shown === this.whole ? 80 : Math.min(this.painter.height, tallest), tallest));
    this.draw();
  }

  draw() {
    const room = this.painter.height - AXIS;
    this.scroll = Math.round(clamp(this.scroll, 0, Math.max(0, this.total - room)));
    this.visible = [];
    for (let index = firstEnding(this.rows, this.scroll); this.rows[index]?.start < this.scroll + room; ++index) {
      this.visible.push({ ...this.rows[index], top: AXIS + this.rows[index].start - this.scroll });
    }
    const { context, theme, width } = this.painter;
    this.painter.draw(this.visible, this.from, this.to, this.cursor);
    this.drawArrows();
    context.fillStyle = theme.faint;
    if (this.total > room) context.fillRect(width - 4, AXIS + room * this.scroll / this.total, 4, Math.max(12, room * room / this.total));
  }

  // From the call that the chosen item belongs to, to the work that it started.
  drawArrows() {
    if (!this.flow) return;
    const ends = this.rows.flatMap((row) => {
      const own = this.shown.rows.find(({ id }) => id === row.id);
      const items = own?.links ? once(own, "flows", () => groupBy(itemsOf(own, this.shown.names), ({ flow }) => flow)).get(this.flow) : null;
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
    this.from = clamp(from, 0, this.end - span);
    this.to = this.from + span;
    if (this.shown !== this.whole && (this.from < this.shown.from || this.to > this.shown.to)) {
      this.shown = this.whole;
      this.layOut();
    }
    this.drawSoon();
    this.fetchSoon();
  }

  zoom(factor, around = (this.from + this.to) / 2) {
    factor = Math.max(factor, 10 / (this.to - this.from));
    this.view(around - (around - this.from) * factor, around + (this.to - around) * factor);
  }

  pan(time) { this.view(this.from + time, this.to + time); }
  frameAround(start, end) { this.view(start - (end - start) * 0.1 - 5, end + (end - start) * 0.1 + 5); }

  fetchSoon() {
    clearTimeout(this.timer);
    if (data.poll_ms) this.timer = setTimeout(() => this.fetchWindow(), 200);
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
    } catch (error) {
      fill(this.detail, `The trace could not be read: ${error.message}`);
    }
  }

  search(query) {
    this.query = query.toLowerCase();
    this.found = null;
    this.drawSoon();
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
    this.moveCursor(this.rows.find(({ id }) => id === row.id));
    this.describe(row, item);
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
  }

  describe(row, item) {
    const [attributes, stack] = this.shown.details[item.details] ?? [];
    const what = item.coarse ? "summary" : item.working ? `the commonest scope of ${plural(item.working, "warp")}` : KINDS[item.kind];
    fill(this.readout, known(item.name) && swatch(colorOf(this.rank(item.name))), h("strong", {}, item.name ?? KINDS[item.kind]),
      known(item.value) && (item.kind === DROP ? ` of ${item.value} events` : item.kind === SCOPE ? `, ${bytes(Number(item.value))}` : ` = ${item.value}`),
      faint(` · ${what} · ${row.title} · at ${count(Math.round(item.start))} ns`, item.end > item.start && ` for ${duration(item.end - item.start)}`,
        attributes && ` · ${attributes}`));
    fill(this.stack, framesOf(this.shown, stack).map((frame) => h("li", {}, frame)));
    if (this.flow !== item.flow) this.drawSoon();
    this.flow = item.flow;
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
    const { lanes = [], stalls = [], drops = [] } = row.node?.content(pixelTime) ?? {};
    const near = (lane, slack) => [lane[firstEnding(lane, time - slack)]].find((item) => item?.start <= time + slack);
    const lane = lanes[Math.floor((y - row.top) / LANE)] ?? [];
    const item = near(drops, 2 * pixelTime) ?? near(stalls, 0) ?? near(lane, 0) ?? near(lane, 3 * pixelTime);
    item ? this.describe(row, item) : fill(this.readout);
  }

  press(key) {
    const index = this.rows.findIndex((row) => row.id === this.cursor);
    const step = (rows) => () => this.moveCursor(this.rows[clamp(index + rows, 0, this.rows.length - 1)]);
    const span = this.to - this.from;
    const action = {
      "+": () => this.zoom(0.5), "=": () => this.zoom(0.5), "-": () => this.zoom(2), 0: () => this.view(0, this.end),
      ArrowLeft: () => this.pan(-span / 5), ArrowRight: () => this.pan(span / 5),
      ArrowUp: step(-1), ArrowDown: step(1), PageUp: step(-20), PageDown: step(20),
      Enter: () => this.toggle(this.rows[index]), n: () => this.findNext(),
    }[key];
    action?.();
    return known(action);
  }

  listen() {
    let dragged = null;
    dress(this.canvas, {
      onkeydown: (event) => !event.ctrlKey && !event.metaKey && !event.altKey && this.press(event.key) && event.preventDefault(),
      onwheel: (event) => {
        event.preventDefault();
        if (event.shiftKey || event.offsetX < this.painter.gutter) this.scroll += event.deltaY || event.deltaX;
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX * this.painter.pixelTime);
        else this.zoom(1.003 ** event.deltaY, this.painter.timeAt(event.offsetX));
        this.drawSoon();
      },
      onpointerdown: (event) => {
        dragged = { x: event.clientX, y: event.clientY, distance: 0 };
        this.canvas.setPointerCapture(event.pointerId);
      },
      onpointermove: (event) => {
        if (!dragged) return this.hover(event.offsetX, event.offsetY);
        const [across, down] = [event.clientX - dragged.x, event.clientY - dragged.y];
        dragged = { x: event.clientX, y: event.clientY, distance: dragged.distance + Math.hypot(across, down) };
        this.scroll -= down;
        this.pan(-across * this.painter.pixelTime);
      },
      onpointerup: (event) => {
        if (dragged?.distance < 4 && event.offsetX < this.painter.gutter) this.toggle(this.rowAt(event.offsetY));
        else if (dragged?.distance < 4) this.rowAt(event.offsetY)?.book?.choose(this.painter.timeAt(event.offsetX));
        this.hover(event.offsetX, event.offsetY);
        dragged = null;
      },
      onpointercancel: () => { dragged = null; },
    }, []);
  }
}
