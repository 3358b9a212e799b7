// The page works without this. It adds arrow keys, a tip on each cell, and moves that keep the page in place.
"use strict";

const one = (selector) => document.querySelector(selector);
const cells = () => [...document.querySelectorAll("#map a")];
let latest = 0;

// The map is one stop for the Tab key.
function makeStop(chosen) {
  for (const cell of cells()) cell.setAttribute("tabindex", cell === chosen ? 0 : -1);
}

function prepare() {
  makeStop(one("#map a[aria-current]") ?? one("#map a"));
}

function point(cell) {
  const tip = one("#tip");
  if (!tip) return;
  one(".pointed")?.classList.remove("pointed");
  tip.hidden = !cell;
  if (!cell) return;
  cell.classList.add("pointed");
  tip.textContent = cell.getAttribute("aria-label");
  const box = cell.getBoundingClientRect(), frame = one("figure").getBoundingClientRect();
  const left = box.left - frame.left + (box.width - tip.offsetWidth) / 2, above = box.top - frame.top - tip.offsetHeight - 4;
  tip.style.left = `${Math.max(0, Math.min(left, frame.width - tip.offsetWidth))}px`;
  tip.style.top = `${above < 0 ? box.bottom - frame.top + 4 : above}px`;
}

function cellFor(element) {
  return element.closest?.("#map a") ?? cells()[element.closest?.("[data-cell]")?.dataset.cell];
}

async function show(address, focus, remember = true) {
  const turn = ++latest;
  one("main").setAttribute("aria-busy", "true");
  let page;
  try {
    page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
  } catch {
    // The browser's own page will say what is wrong.
  }
  if (turn !== latest) return;
  if (!page?.querySelector("main")) return location.assign(address);
  if (remember) history.pushState(null, "", address);
  document.title = page.title;
  one("main").replaceWith(page.querySelector("main"));
  prepare();
  (one(focus) ?? one("#panel"))?.focus({ preventScroll: true });
  const heading = one("#panel .notice, #panel h2");
  one("#status").textContent = heading?.textContent ?? "";
  if (remember && focus !== "#colouring") heading?.scrollIntoView({ block: "nearest" });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='?']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  show(link.getAttribute("href"), link.closest("#map") ? "#map a[aria-current]" : `#${link.id || "panel"}`);
});

document.addEventListener("submit", (event) => {
  if (event.target.method !== "get") return;
  event.preventDefault();
  show(`?${new URLSearchParams(new FormData(event.target))}`, "#panel");
});

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") return point(null);
  if (event.key === "/" && !event.target.closest("input")) {
    event.preventDefault();
    return one("input[type=search]")?.select();
  }
  const all = cells(), at = all.indexOf(event.target);
  if (at < 0) return;
  const columns = Number(one("#map").dataset.columns), first = at - (at % columns), last = first + columns - 1;
  const to = {
    ArrowLeft: Math.max(at - 1, first), ArrowRight: Math.min(at + 1, last), Home: first, End: last,
    ArrowUp: at - columns, ArrowDown: at + columns,
  }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  makeStop(all[to] ?? event.target);
  all[to]?.focus();
});

document.addEventListener("pointerover", (event) => event.pointerType === "touch" || point(cellFor(event.target)));
document.addEventListener("focusin", (event) => point(event.target.matches(":focus-visible") && cellFor(event.target)));
// "Skip the map" changes only the fragment, and needs no new page.
addEventListener("popstate", () => location.hash || show(location.href, "#panel", false));
prepare();
