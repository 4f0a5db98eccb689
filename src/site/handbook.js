// The pillar and the search of the handbook. Text reaches the page only as text nodes, never as markup.
"use strict";

// By number. A key is [name, value, children, origins]; an origin is [fate, [file, line], text, references].
const items = {};
// Each is [path, page].
let files;
const base = document.documentElement.dataset.top;
const field = document.querySelector("input[name=q]");
let root;

function element(tag, style, ...children) {
  const made = document.createElement(tag);
  made.className = style;
  made.append(...children);
  return made;
}

function link(address, style, text) {
  const made = element(address ? "a" : "span", style, text);
  if (address) made.href = address;
  return made;
}

const row = (...pieces) => element("p", "", element("span", "", ...pieces));
const fragmentOf = (keys) => keys.map((key) => "/" + encodeURIComponent(key)).join("");
const childOf = (item, key) => item?.[2].map((number) => items[number]).find(([name]) => name === key);

function keysOf(fragment) {
  try {
    return fragment.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return []; // An address that was cut off in a mail.
  }
}

// The lines that make a value, the strongest first. Those that survive have their references followed.
function why([, , , origins], followed) {
  const box = element("div", "why rows");
  for (const [fate, place, text, references] of origins.map((number) => items[number])) {
    const origin = row(element("span", fate, fate.padEnd(7)), element("code", "", text ?? ""));
    const [path, page] = place ? files[place[0]] : [];
    origin.append(link(page && `${base}${page}#L${place[1]}`, "dim", place ? `${path}:${place[1]}` : "automatic"));
    box.append(origin);
    for (const [name, fragment = fragmentOf(name.split(":"))] of fate === "lost" ? [] : references) {
      const target = fragment && keysOf(fragment).reduce(childOf, root);
      const value = !target ? "not defined" : target[2].length ? `${target[2].length} entries` : target[1];
      box.append(row("  ", link(target && "#" + fragment, "key", name), " = ", value));
      if (target?.[3].length && !followed.has(fragment)) box.append(why(target, followed.add(fragment)));
    }
  }
  if (!origins.length) box.append(row("No file writes it."));
  return box;
}

// What lies inside is built when it is first opened, so that a large pillar opens at once.
function entry(item, keys) {
  const [name, value, children] = item;
  const size = value === "{}" ? `{${children.length}}` : `[${children.length}]`;
  const shown = children.length ? element("span", "dim", "  " + size) : ": " + value;
  const details = element("details", children.length ? "" : "value");
  details.append(element("summary", "", element("span", "key", name), shown));
  details.dataset.key = name;
  details.fill = () => {
    if (details.children.length > 1) return;
    if (children.length) return fill(details, item, keys);
    const box = why(item, new Set([fragmentOf(keys)]));
    box.append(row(link("#" + fragmentOf(keys), "dim", "link to " + keys.join(":"))));
    details.append(box);
  };
  details.addEventListener("toggle", details.fill);
  details.firstChild.addEventListener("click", () => history.replaceState(null, "", "#" + fragmentOf(keys)));
  return details;
}

function fill(parent, [, , children], keys) {
  for (const number of children) parent.append(entry(items[number], [...keys, items[number][0]]));
}

function openLinkedValue() {
  const pillar = document.getElementById("pillar");
  let reached = pillar;
  document.getElementById("gone")?.remove();
  for (const key of keysOf(location.hash)) {
    const next = [...reached.children].find((child) => child.dataset.key === key);
    if (!next) {
      const notice = element("p", "warning", `This pillar has no ${keysOf(location.hash).join(":")}.`);
      notice.id = "gone";
      pillar.before(notice);
      return notice.scrollIntoView();
    }
    next.fill();
    next.open = true;
    reached = next;
  }
  if (reached === pillar) return;
  reached.firstChild.scrollIntoView();
  reached.firstChild.focus();
}

function search({ pages, paths, values }) {
  const MOST = 200;
  const keys = [];
  for (const [parent, key] of paths) keys.push([...(keys[parent] ?? []), key]);
  const spelled = keys.map((path) => path.join(":"));
  const results = document.getElementById("results");
  const pageRow = ([name, page]) => row(element("span", "dim", page.split("/")[0].padEnd(9)), link(page, "", name));
  const valueRow = ([path, value, count, nodes]) => {
    const made = row(element("span", "key", spelled[path]), ": " + value);
    const links = nodes.flatMap((node) => [link(pages[node][1] + "#" + fragmentOf(keys[path]), "", pages[node][0]), " "]);
    made.append(element("span", "dim", ...links, count > nodes.length ? `and ${count - nodes.length} more` : ""));
    return made;
  };
  const show = () => {
    const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);
    const fits = (text) => words.length && words.every((word) => text.toLowerCase().includes(word));
    const names = pages.filter(([name]) => fits(name));
    const hits = values.filter(([path, value]) => fits(`${spelled[path]}: ${value}`));
    const isParameter = ([path]) => keys[path][0] === "_param";
    hits.sort((a, b) => isParameter(a) - isParameter(b));
    const isCut = names.length > MOST || hits.length > MOST;
    const counts = `${names.length} names and ${hits.length} values${isCut ? `; the first ${MOST} of each` : ""}.`;
    const summary = row(words.length ? counts + " Masked secrets are not searched." : "Type a name, a key or a value.");
    results.replaceChildren(summary, ...names.slice(0, MOST).map(pageRow), ...hits.slice(0, MOST).map(valueRow));
  };
  field.value = new URLSearchParams(location.search).get("q") ?? "";
  field.addEventListener("input", show);
  field.focus();
  show();
}

window.handbook = {
  add: (more) => Object.assign(items, more),
  addFiles: (all) => (files = all),
  show(number) {
    root = items[number];
    fill(document.getElementById("pillar"), root, []);
    addEventListener("hashchange", openLinkedValue);
    // The page's own scrolling to a fragment comes first.
    addEventListener("load", openLinkedValue);
  },
  search,
};

addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== field) {
    event.preventDefault();
    field.focus();
  }
});
