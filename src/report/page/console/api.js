// Asking the JSON API.

/**
 * The `data` of a reply. A failure is thrown, with a message to show. One that calls for another token is also
 * an `unauthorized` event on the window.
 * @param {string} route
 * @param {AbortSignal} [signal]
 * @param {object} [body] Makes it a POST.
 * @returns {Promise<any>}
 */
async function ask(route, signal, body) {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  const secret = token.value;
  if (secret) headers.set("Authorization", `Bearer ${secret}`);
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  // The path is relative, so that a proxy can serve toolcrib under a prefix.
  const response = await fetch(`v1/${route}`, { headers, signal, cache: "no-store", ...sent }).catch(() => null);
  if (!response) throw new Error("toolcrib cannot be reached. Check that it is still running.");
  const reply = await response
    .text()
    .then((text) => JSON.parse(text, body && keepLargeNumbers))
    .catch(() => null);
  if (reply?.success) return reply.data;
  if (reply?.error?.code === "unauthorized" && secret === token.value) dispatchEvent(new Event("unauthorized"));
  throw new Error(reply?.error?.message ?? `The reply, with status ${response.status}, is not toolcrib's. Check the proxy.`);
}

/**
 * So that a bound such as 2^63 - 1 is shown as its schema has it.
 * @type {(key: string, value: unknown, raw?: {source: string}) => unknown}
 */
const keepLargeNumbers = (_key, value, raw) =>
  (raw && Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON?.(raw.source)) || value;
