// What the command wrote into the page, and what a server adds to it.
const embedded = (id) => JSON.parse(document.getElementById(id).textContent);
const withTimeline = (facts, id) => facts && { ...facts, timeline: embedded(`${id}-timeline`) };
const traceOf = (id) => withTimeline(embedded(id), id);
export const data = { ...embedded("data"), trace: traceOf("trace"), before: traceOf("before"), diff: embedded("diff") };

export async function fetchJson(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}
