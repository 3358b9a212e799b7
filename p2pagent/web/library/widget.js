// p2pagent's widget: lists related documents, reports the view, and hands trails on to member sites.
(() => {
  "use strict";
  const script = document.currentScript;
  if (!script || window.p2pagentWidget) return;
  window.p2pagentWidget = true;
  const options = script.dataset;
  const agent = new URL(".", script.src);
  const TOKEN = /([?&])p2pagent=[^&#]*(&?)/;
  const withoutToken = (url) => url.replace(TOKEN, (_, before, after) => (after ? before : ""));
  let page = {}; // what is known of the address that is showing
  let members = { sites: [] };

  const mayReport = () =>
    !navigator.globalPrivacyControl &&
    (!("consent" in options) || document.documentElement.dataset.p2pagentConsent === "yes");

  // Whatever goes wrong, the page carries on.
  const quietly = (work) => async (event) => {
    try {
      await work(event);
    } catch {}
  };

  function report(more, url = page.url) {
    const beacon = JSON.stringify({ url, document: options.document, ...more });
    if (mayReport()) navigator.sendBeacon(new URL("v1/beacon", agent), beacon);
  }

  // Kept in this tab only.
  function stored(name, value) {
    try {
      if (!mayReport()) sessionStorage.removeItem(`p2pagent-${name}`);
      else if (value) sessionStorage.setItem(`p2pagent-${name}`, JSON.stringify(value));
      else return JSON.parse(sessionStorage.getItem(`p2pagent-${name}`));
    } catch {}
  }

  function element(tag, name, ...children) {
    const made = document.createElement(tag);
    made.className = name ? `p2pagent-${name}` : "p2pagent";
    made.append(...children);
    return made;
  }

  function list(heading, results, onClick) {
    const items = results.flatMap(({ url, title, peer }, position) => {
      if (!/^(https?:\/\/|\/(?![/\\]))/i.test(url || "")) return [];
      const link = Object.assign(element("a", "link", title), { href: url, dir: "auto" });
      link.onclick = link.onauxclick = quietly((event) => event.button < 2 && onClick?.(position));
      return element("li", "item", link, ...(peer ? [" ", element("small", "peer", `(${peer})`)] : []));
    });
    if (!items.length) return [];
    const level = /^[1-6]$/.test(options.headingLevel) ? options.headingLevel : 2;
    const nav = element("nav", "section", element(`h${level}`, "heading", heading), element("ul", "list", ...items));
    nav.setAttribute("aria-label", heading);
    return [nav];
  }

  function ratingBar() {
    const labels = (options.ratingLabels || "Not at all|A little|Fairly|Very|Extremely").split("|").slice(0, 5);
    const status = element("p", "thanks");
    status.setAttribute("role", "status");
    const buttons = labels.map((label, position) => {
      const button = Object.assign(element("button", "rate", label), { type: "button" });
      button.onclick = quietly(() => {
        report({ ...stored("click"), stars: position + 1 });
        buttons.forEach((each) => (each.disabled = true));
        status.textContent = options.thanks || "Thank you.";
      });
      return button;
    });
    const question = element("legend", "question", options.ratingQuestion || "How useful is this document?");
    return element("fieldset", "rating", question, ...buttons.flatMap((button) => [button, " "]), status);
  }

  async function load(own) {
    const trail = ("forYou" in options && stored("trail")) || [];
    const question = new URL("v1/widget", agent);
    question.search = new URLSearchParams([
      ["document", options.document || own.address],
      ["n", options.count || 5],
      ...trail.map((id) => ["trail", id]),
    ]);
    const answer = await (await fetch(question, { credentials: "omit", referrerPolicy: "no-referrer" })).json();
    if (page !== own || !answer.results) return;
    members = answer;
    const { ticket, document: id } = answer;
    const earlier = trail.filter((each) => each !== id);
    if (id && "forYou" in options) stored("trail", [...earlier, id].slice(-8));
    const parts = [
      ...list(options.heading || "Related documents", answer.results, (clicked) => {
        report({ ticket, clicked });
        if (answer.rating_bar) stored("click", { ticket, clicked });
      }),
      ...list(options.forYou || "For you", earlier.length ? answer.for_you : []),
    ];
    if (ticket && parts.length) {
      const watcher = new IntersectionObserver((changes) => {
        if (!changes.some((change) => change.isIntersecting)) return;
        watcher.disconnect();
        report({ ticket });
      });
      watcher.observe(parts[0]);
    }
    if (id && answer.rating_bar && mayReport()) parts.push(ratingBar());
    if (parts.length) own.box = element("div", "", ...parts);
    place();
  }

  // A single-page app may draw the target late, and again at any time.
  function place() {
    const { box } = page;
    if (!box || box.isConnected) return;
    if (options.target) document.querySelector(options.target)?.append(box);
    else if (document.body.contains(script)) script.before(box);
    else document.body.append(box);
  }

  const keepUp = quietly(() => {
    const url = location.pathname + location.search;
    const address = withoutToken(url);
    const moved = address !== page.address;
    if (moved) {
      page.box?.remove();
      page = { url, address };
      if (url !== address) history.replaceState(history.state, "", withoutToken(location.href));
    }
    if (!page.reported && mayReport()) {
      page.reported = true;
      report();
    }
    return moved ? load(page) : place();
  });

  const handOff = quietly((event) => {
    const link = event.target.closest?.("a[href]");
    if (!link || event.button > 1 || !mayReport()) return;
    if (!members.sites.some((site) => link.href.startsWith(`${site}/`) || link.href.startsWith(`${site}?`))) return;
    const written = link.getAttribute("href");
    const random = Array.from(crypto.getRandomValues(new Uint8Array(16)), (b) => b.toString(16).padStart(2, "0"));
    const url = new URL(withoutToken(link.href));
    url.search += `${url.search ? "&" : ""}p2pagent=${members.agent}.${random.join("")}`;
    link.href = url.href;
    report({ leaving: url.href }, location.pathname);
    // The browser has taken the address by then, and a link that is copied later carries no token.
    setTimeout(() => link.setAttribute("href", written));
  });

  function start() {
    document.addEventListener("click", handOff, true);
    document.addEventListener("auxclick", handOff, true);
    // Looking is simpler than wrapping the page's history functions, and cannot break them.
    setInterval(keepUp, 300);
    keepUp();
  }

  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", start);
  else start();
})();
