// The pages work without this. It adds the keys, acts without a reload, and shows suggestions as they arrive.
"use strict";

const POLL_MILLISECONDS = 2000;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const chosen = () => document.activeElement.closest(".item");
const narrow = matchMedia("(max-width: 48rem)");
let busy = false;
let actions = 0;

const foldTree = () => (one("#side").open = !narrow.matches);
const parsed = async (response) => new DOMParser().parseFromString(await response.text(), "text/html");

function take(page, ...selectors) {
  for (const selector of selectors) one(selector).replaceChildren(...one(selector, page).childNodes);
  document.body.dataset.stamp = page.body.dataset.stamp;
}

function complain(text) {
  one("#notice").replaceChildren(Object.assign(document.createElement("div"), { className: "notice failed", textContent: text }));
}

async function act(form) {
  const place = all(".item").indexOf(form.closest(".item") ?? chosen());
  const list = all(".item")[place]?.closest("section")?.id;
  // A field named "action" hides the form's property of that name.
  const response = await fetch(form.getAttribute("action"), { method: "POST", body: new FormData(form) });
  if (!response.redirected) return complain(await response.text());
  const page = await parsed(response);
  if (one(".notice.failed", page)) return take(page, "#notice"); // what was typed stays, to be put right
  const address = new URL(response.url);
  address.searchParams.delete("notice");
  history.replaceState(null, "", address);
  document.title = page.title;
  form.reset();
  take(page, "#tree", "#side > summary", "main", "#notice", "#paths");
  for (const back of all("input[name=back]:not(main *)")) back.value = address.pathname + address.search;
  const next = all(".item")[place];
  // After a list's last item, stay in that list: the same key must not act on something of another kind.
  if (list) (next?.closest(`#${list}`) ? next : all(`#${list} .item`).at(-1))?.focus({ preventScroll: true });
}

document.addEventListener("submit", async (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  if (busy) return;
  busy = true;
  actions += 1;
  await act(event.target).catch(() => complain("The agent does not answer. Is `p2pagent serve` still running?"));
  busy = false;
});

document.addEventListener("toggle", (event) => event.target.matches(".menu[open]") && one("input[list]", event.target).focus(), true);

function step(by) {
  const items = all(".item");
  items[Math.max(0, Math.min(items.length - 1, items.indexOf(chosen()) + by))]?.focus();
}

function nextFolder() {
  const folders = all("#tree a");
  const at = folders.findIndex((link) => link.ariaCurrent) + 1;
  [...folders.slice(at), ...folders.slice(0, at)].find((link) => "waiting" in link.dataset)?.click();
}

const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  n: nextFolder,
  u: () => one("#undo").click(),
  o: () => chosen()?.querySelector("a.title")?.click(),
};

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    chosen()?.focus();
    for (const menu of all(".menu[open]")) menu.open = false;
    return one("#notice").replaceChildren();
  }
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  const button = /^[a-z]$/.test(event.key) && chosen()?.querySelector(`[data-key=${event.key}]`);
  const action = button ? () => button.click() : KEYS[event.key];
  if (!action || (event.repeat && !"jk".includes(event.key))) return;
  event.preventDefault();
  action();
});

async function follow() {
  const before = actions;
  if (document.hidden || busy || (await (await fetch("/bookmarks/stamp")).text()) === document.body.dataset.stamp) return;
  const page = await parsed(await fetch(location.href));
  if (actions !== before || !one("#tree", page) || one("#tree :focus")) return;
  take(page, "#tree", "#side > summary", "#paths");
  // A list is left alone while someone is in it, or a click would land on another document.
  const inUse = one("#suggestions :is(.item:hover, :focus)");
  if (!inUse) take(page, ...["#suggestions", "#community"].filter((part) => one(part) && one(part, page)));
  if (!inUse && one("#suggestions.tiles") && one("#suggestions", page)) take(page, "h1");
  if (inUse) document.body.dataset.stamp = "";
}

foldTree();
narrow.addEventListener("change", foldTree);
one("#side").scrollTop = (one("#tree [aria-current]")?.offsetTop ?? 0) - innerHeight / 2;
setInterval(() => follow().catch(() => {}), POLL_MILLISECONDS);
