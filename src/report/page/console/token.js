// The bearer token: asked for when the server wants one, and kept for this tab only.

const token = {
  key: "toolcrib token",
  value: "",
  /** A browser that blocks storage throws, and the token then lasts until the page is left. */
  restore() {
    try {
      this.value = sessionStorage.getItem(this.key) ?? "";
    } catch {
      this.value = "";
    }
  },
  /** @param {string} value Empty to forget it. */
  keep(value) {
    this.value = value;
    try {
      if (value) sessionStorage.setItem(this.key, value);
      else sessionStorage.removeItem(this.key);
    } catch {
      // As in `restore`.
    }
  },
};

/** The code of a sign-in link, if the address has one. */
const signInCode = () => new URLSearchParams(location.hash.slice(1)).get("code");

/** Trades a link's code, which works once, for the token. Says whether that worked. @param {string} code */
async function redeem(code) {
  history.replaceState(null, "", href({}));
  try {
    const response = await fetch("sign-in", { method: "POST", headers: { Authorization: `Bearer ${code}` } });
    if (response.ok) token.keep((await response.json()).token);
    return response.ok;
  } catch {
    return false;
  }
}

/** @type {(refusal: string, onToken: (secret: string) => void) => HTMLElement} */
function tokenForm(refusal, onToken) {
  // With no name, the field could not get into a URL even if the form were sent.
  const input = el("input", { type: "password", "aria-label": "Token", placeholder: "tcrib_…", autocomplete: "off" });
  const fault = el("p", { class: "error", role: "alert" }, refusal);
  const form = el("form", { class: "controls" }, input, el("button", { class: "primary" }, "Sign in"));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const secret = input.value.trim().replace(/^bearer\s+/i, "");
    if (/^[!-~]+$/.test(secret)) onToken(secret);
    else fill(fault, "That is not a token. A token is one word that starts with tcrib_.");
  });
  return el(
    "section",
    { class: "sign-in" },
    el("h1", {}, "This server needs a token"),
    el("p", {}, "You will see the tools that the token may use. It is kept in this tab only."),
    form,
    fault,
    el(
      "p",
      { class: "note" },
      withCode(
        "If you started toolcrib, open the link that it printed, or paste the contents of `http-token`. " +
          "Otherwise its operator makes you one with `toolcrib token add NAME`.",
      ),
    ),
  );
}
