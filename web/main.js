// Chooses the view and the theme, and keeps a served page fresh.
import { parseAddress } from "#address";
import { showCatalog } from "#catalog";
import { data, fetchJson } from "#data";
import { fill, h } from "#dom";
import { showMachine } from "#machine";
import { showMemory } from "#memory";
import { histories, remember, showOverview } from "#overview";
import { resizeTimeline, showTimeline } from "#trace_view";

const VIEWS = { overview: showOverview, machine: showMachine, memory: showMemory, timeline: showTimeline, catalog: showCatalog };
const statusLine = document.getElementById("status");

let current = null;

function go(hash) {
  const { name, state } = parseAddress(hash);
  current = Object.hasOwn(VIEWS, name) ? name : data.trace ? "timeline" : data.poll_ms > 0 ? "overview" : "machine";
  for (const other of Object.keys(VIEWS)) {
    document.getElementById(`${other}-view`).hidden = other !== current;
    const link = document.querySelector(`nav a[href="#${other}"]`);
    other === current ? link.setAttribute("aria-current", "page") : link.removeAttribute("aria-current");
  }
  show(hash.includes("?") ? state : null);
}

const show = (state) => VIEWS[current](document.getElementById(`${current}-view`), state);

function takeIn(machine) {
  data.machine = machine;
  remember(machine);
  fill(statusLine, machine.host.name, machine.host.name && " · ", data.poll_ms > 0 && "live · ", new Date(machine.unix_time_ms).toLocaleString());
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
    if (current !== "timeline" && getSelection().isCollapsed) show();
  } catch (error) {
    fill(statusLine, h("span", { class: "bad" }, `Out of date: ${error.message}`));
  }
  setTimeout(poll, Math.max(data.poll_ms, 250));
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  if (current === "timeline") resizeTimeline();
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
document.getElementById("theme").addEventListener("click", () => setTheme(document.documentElement.dataset.theme !== "dark"));
addEventListener("hashchange", () => go(location.hash));
// Inside a notebook, a link would lead to the notebook's own address.
document.querySelector("nav").addEventListener("click", (event) => {
  if (location.protocol !== "about:" || !event.target.hash) return;
  event.preventDefault();
  go(event.target.hash);
});
addEventListener("resize", () => current === "timeline" && resizeTimeline());
document.title = `${data.trace?.file ?? data.machine.host.name ?? "machine"} · accelscope`;
setTheme(prefersDark.matches);
takeIn(data.machine);
go(location.hash);
if (data.poll_ms > 0) poll();
