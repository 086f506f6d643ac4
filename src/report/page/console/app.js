// The console's frame: the bar, which view the address shows, and signing in and out.

const viewTitles = new Map([
  ["", "Search"],
  ["audit", "Token tax"],
  ["prune", "Overlaps"],
  ["servers", "Servers"],
  ["approvals", "Approvals"],
]);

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
  function endSession() {
    session.abort();
    document.title = "toolcrib";
    for (const part of [tabs, account, main]) fill(part);
  }
  /** @param {string} refusal */
  function signOut(refusal) {
    endSession();
    token.keep("");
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
  // Some browsers keep even a `no-store` page for Back, as it was left, although a later one has signed out.
  addEventListener("pagehide", endSession);
  addEventListener("pageshow", ({ persisted }) => {
    if (!persisted) return;
    token.restore();
    signIn();
  });
  signIn();
}

/** An audit whose model and server last through Back and a reload. @type {(container: HTMLElement, audit: Audit) => void} */
function auditInAddress(container, audit) {
  const { tax_model: model, tax_server: server } = address();
  auditView(container, audit, { model, server }, (chosen) => go({ tax_model: chosen.model, tax_server: chosen.server }, true));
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

  /** The bar and the search form follow every reply about the servers. @type {(route: string, until: AbortSignal) => Promise<Servers>} */
  async function askServers(route, until) {
    /** @type {Servers} */
    const data = await ask(route, until);
    const failing = data.servers.filter(isFailing).length;
    fill(size, catalogSize(data.servers));
    fill(trouble, failing > 0 && [" ", badge("error", `${whole(failing)} down`)]);
    search.offer(data.servers);
    return data;
  }

  /** @type {(route: string, waiting: string, view: (container: HTMLElement, data: any) => void) => HTMLElement} */
  function report(route, waiting, view) {
    const { element, load } = loader(waiting);
    load((until) => ask(route, until), (data) => view(element, data));
    return element;
  }

  /** Aborted when the view is left. */
  let visit = new AbortController();
  /** @param {string} view */
  function open(view) {
    visit.abort();
    visit = new AbortController();
    if (view === "servers") {
      const request = serversRequest((until) => askServers("servers?check=true", until));
      return watch("Asking the servers…", request, serversView(), visit.signal);
    }
    // If this fails, so does the view's own request, which says why.
    askServers("servers", signal).catch(() => {});
    if (view === "approvals") return watch("Reading the approvals…", (until) => ask("approvals", until), approvalsView(), visit.signal);
    if (view === "audit") return report("audit", "Counting tokens…", auditInAddress);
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
    visit.abort();
    search.settle();
  });
  follow();
}
