// p2pagent's widget: lists related documents where its script tag stands, and hands trails on to member sites.
(() => {
  "use strict";
  const script = document.currentScript;
  const options = script.dataset;
  const agent = new URL(".", script.src);
  const mayReport = !navigator.globalPrivacyControl;
  const TOKEN = /([?&])p2pagent=[^&#]*(&?)/;

  const withoutToken = (url) => url.replace(TOKEN, (_, before, after) => (after ? before : ""));

  function report(beacon) {
    if (mayReport) navigator.sendBeacon(new URL("v1/beacon", agent), JSON.stringify(beacon));
  }

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), { className, textContent: text });
  }

  function show(results) {
    const list = element("ul", "p2pagent-list");
    for (const { url, title, peer } of results) {
      if (!/^(https?:\/\/|\/(?![/\\]))/i.test(url || "")) continue;
      const item = list.appendChild(element("li", "p2pagent-item"));
      item.append(Object.assign(element("a", "p2pagent-link", title), { href: url }));
      if (peer) item.append(" ", element("small", "p2pagent-peer", `(${peer})`));
    }
    if (!list.children.length) return;
    const heading = options.heading || "Related documents";
    const box = element("nav", "p2pagent");
    box.setAttribute("aria-label", heading);
    box.append(element("h2", "p2pagent-heading", heading), list);
    if (document.body.contains(script)) script.before(box);
    else document.body.append(box);
  }

  function handOff(issuer, sites) {
    const isMember = (url) => sites.some((site) => url.startsWith(`${site}/`) || url.startsWith(`${site}?`));
    const onClick = (event) => {
      const link = event.target.closest?.("a[href]");
      if (!link || event.button > 1 || typeof link.href !== "string" || !isMember(link.href)) return;
      const written = link.getAttribute("href");
      const random = Array.from(crypto.getRandomValues(new Uint8Array(16)), (b) => b.toString(16).padStart(2, "0"));
      const url = new URL(withoutToken(link.href));
      url.search += `${url.search ? "&" : ""}p2pagent=${issuer}.${random.join("")}`;
      link.href = url.href;
      report({ url: location.pathname, leaving: url.href });
      // The browser has taken the address by then, and a link that is copied later carries no token.
      setTimeout(() => link.setAttribute("href", written));
    };
    document.addEventListener("click", onClick, true);
    document.addEventListener("auxclick", onClick, true);
  }

  async function start() {
    const arrivedAt = location.pathname + location.search;
    report({ url: arrivedAt, document: options.document });
    if (TOKEN.test(location.search)) history.replaceState(history.state, "", withoutToken(location.href));

    const question = new URL("v1/widget", agent);
    question.search = new URLSearchParams({
      document: options.document || withoutToken(arrivedAt),
      n: options.count || 5,
    });
    const answer = await (await fetch(question, { credentials: "omit", referrerPolicy: "no-referrer" })).json();
    show(answer.results);
    if (mayReport) handOff(answer.agent, answer.sites);
  }

  // Whatever goes wrong, the page carries on without a list.
  const run = () => start().catch(() => {});
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", run);
  else run();
})();
