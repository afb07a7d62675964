// Chooses the view and the theme, and keeps a served page fresh.
const VIEWS = { overview: showOverview, machine: showMachine, memory: showMemory, timeline: showTimeline, catalog: showCatalog };
const statusLine = document.getElementById("status");

function currentView() {
  const name = location.hash.slice(1);
  return Object.hasOwn(VIEWS, name) ? name : data.trace ? "timeline" : data.poll_ms > 0 ? "overview" : "machine";
}

function show() {
  const name = currentView();
  for (const other of Object.keys(VIEWS)) {
    document.getElementById(`${other}-view`).hidden = other !== name;
    const link = document.querySelector(`nav a[href="#${other}"]`);
    other === name ? link.setAttribute("aria-current", "page") : link.removeAttribute("aria-current");
  }
  VIEWS[name](document.getElementById(`${name}-view`));
}

function takeIn(machine) {
  data.machine = machine;
  remember(machine);
  fill(statusLine, machine.host.name, machine.host.name && " · ", data.poll_ms > 0 && "live · ", new Date(machine.unix_time_ms).toLocaleString());
}

async function fetchJson(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

let lastPoll = 0;

async function poll() {
  try {
    const machine = await fetchJson("page/machine");
    takeIn(machine);
    // The server's history covers the time before the page opened, and any that it slept through.
    if (Date.now() - lastPoll > 3 * Math.max(data.poll_ms, 250)) {
      for (const [id, history] of Object.entries(await fetchJson("page/history"))) histories.set(id, history);
    }
    lastPoll = Date.now();
    if (currentView() !== "timeline" && getSelection().isCollapsed) show();
  } catch (error) {
    fill(statusLine, h("span", { class: "bad" }, `Out of date: ${error.message}`));
  }
  setTimeout(poll, Math.max(data.poll_ms, 250));
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  if (currentView() === "timeline") timeline?.resize();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
document.getElementById("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
addEventListener("hashchange", show);
addEventListener("resize", () => currentView() === "timeline" && timeline?.resize());
document.title = `${data.trace?.file ?? data.machine.host.name ?? "machine"} · accelscope`;
setTheme(prefersDark.matches);
takeIn(data.machine);
show();
if (data.poll_ms > 0) poll();
