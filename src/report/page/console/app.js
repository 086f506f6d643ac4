// The console's frame: the bar, which view the address shows, and signing in and out.

const viewTitles = new Map([["", "Search"], ["audit", "Token tax"], ["prune", "Overlaps"], ["servers", "Servers"]]);
/** How often the servers view asks again while someone can see it. */
const refreshMillis = 5000;

async function startConsole() {
  const tabs = el("nav", { "aria-label": "Views" });
  const account = el("div", { class: "account" });
  const main = el("main");
  const logo = el("p", { class: "logo" }, el("span", { "aria-hidden": "true" }), "toolcrib");
  document.body.append(el("header", { class: "bar" }, el("div", {}, logo, tabs, account)), main);

  /** All that one token was shown goes with it. */
  let session = new AbortController();
  function signIn() {
    session = new AbortController();
    showViews({ tabs, account, main }, session.signal, () => signOut(""));
  }
  /** @param {string} refusal */
  function signOut(refusal) {
    session.abort();
    token.keep("");
    document.title = "toolcrib";
    fill(tabs);
    fill(account);
    const form = tokenForm(refusal, (secret) => {
      token.keep(secret);
      signIn();
    });
    fill(main, form).querySelector("input")?.focus();
  }
  token.restore();
  const code = signInCode();
  let linkRefusal = code && !(await redeem(code)) ? "This link has been used, or is of an earlier run." : "";
  addEventListener("unauthorized", () => {
    if (!session.signal.aborted) signOut(token.value ? "This token is not known, or has been removed." : linkRefusal);
    linkRefusal = "";
  });
  // A link that is pasted over the open console changes only the fragment, which loads nothing.
  addEventListener("hashchange", () => signInCode() && location.reload());
  signIn();
}

/**
 * Follows the address until `signal` ends the session.
 * @param {Record<"tabs" | "account" | "main", HTMLElement>} frame
 * @param {AbortSignal} signal
 * @param {() => void} signOut
 */
function showViews({ tabs, account, main }, signal, signOut) {
  const search = searchView();
  const size = el("span", { class: "note minor" });
  const trouble = el("span");
  const links = new Map([...viewTitles].map(([view, title]) => [view, link(title, { view })]));
  links.get("servers")?.append(trouble);
  fill(tabs, [...links.values()]);
  fill(account, size, token.value && button("Sign out", signOut));

  /** The bar and the search form follow every reply about the servers. */
  async function askServers() {
    /** @type {Servers} */
    const data = await ask("servers", signal);
    const failing = data.servers.filter(isFailing).length;
    fill(size, catalogSize(data.servers));
    fill(trouble, failing > 0 && [" ", badge("error", `${whole(failing)} down`)]);
    search.offer(data.servers);
    return data;
  }

  let refresh = 0;
  function watchServers() {
    const { element, load } = loader("Asking the servers…");
    let drawn = "";
    const update = () =>
      load(askServers, (data) => {
        // Drawing the same again would take away the focus and the order of the table.
        if (drawn !== JSON.stringify(data) || !element.querySelector("table")) serversView(element, data);
        drawn = JSON.stringify(data);
      });
    update();
    refresh = setInterval(() => document.hidden || element.ariaBusy === "true" || update(), refreshMillis);
    return element;
  }

  /** @type {(route: string, waiting: string, view: (container: HTMLElement, data: any) => void) => HTMLElement} */
  function report(route, waiting, view) {
    const { element, load } = loader(waiting);
    load(() => ask(route, signal), (data) => view(element, data));
    return element;
  }

  /** @param {string} view */
  function open(view) {
    clearInterval(refresh);
    if (view === "servers") return watchServers();
    // If this fails, so does the view's own request, which says why.
    askServers().catch(() => {});
    if (view === "audit") return report("audit", "Counting tokens…", auditView);
    if (view === "prune") return report("prune", "Comparing the tools…", pruneView);
    return search.element;
  }

  /** @type {string | undefined} */
  let shown;
  function follow() {
    const asked = address();
    const view = viewTitles.has(asked.view) ? asked.view : "";
    search.settle();
    for (const [name, tab] of links) {
      tab.href = href({ view: name });
      tab.ariaCurrent = name === view ? "page" : null;
    }
    document.title = `${(!view && visible(asked.query.trim())) || viewTitles.get(view)} · toolcrib`;
    if (view !== shown) {
      fill(main, open(view));
      if (!view && !asked.query) search.focus();
    }
    shown = view;
    if (!view) search.show(asked);
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const isInField = event.target instanceof HTMLInputElement;
    if (event.key !== "/" || isInField || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    if (shown) go({ view: "" });
    search.focus();
  }

  addEventListener("popstate", follow, { signal });
  addEventListener("keydown", onKey, { signal });
  signal.addEventListener("abort", () => {
    clearInterval(refresh);
    search.settle();
  });
  follow();
}
