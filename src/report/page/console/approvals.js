// The approvals view: the calls that wait for a person, and those that one has allowed always. It only reads.

/** @type {(row: {token: string | null}) => string} */
const callerName = ({ token }) => (token === null ? "the user" : `the token ${visible(token)}`);

/** @param {WaitingCall} call */
const waitingCall = (call) =>
  el(
    "div",
    { class: "finding stack" },
    el("p", {}, el("code", {}, el("b", {}, `toolcrib approve ${call.code}`)), el("span", { class: "note" }, ` from ${callerName(call)}`)),
    el("pre", { class: "listing" }, visible(call.question)),
  );

function approvalsView() {
  const headline = el("h1");
  const calls = el("div", { class: "stack" });
  const table = dataTable({
    label: "Always allowed",
    /** @type {Column<StandingApproval>[]} */
    columns: [
      { title: "Tool", key: (row) => row.id, cell: (row) => idCode(row.id) },
      {
        title: "Allowed",
        cell: (row) => [visible(row.allowed), !row.holds && el("p", { class: "warning" }, "Not now: the tool has changed or is not on offer.")],
      },
      { title: "For", key: callerName, cell: callerName },
    ],
  });
  const none = el("p", {}, "Nothing is always allowed.");
  const waiting = section("Waiting", "To answer one, run its command in a terminal. A request lasts ten minutes.", calls);
  const revoking = el("span", {}, withCode("These calls run without asking. `toolcrib approve --revoke ID` ends that for a tool."));
  const element = el(
    "div",
    { class: "loaded" },
    el("header", {}, el("p", { class: "brand" }, "Approvals"), headline, el("p", {}, "The console cannot approve, so that no token can approve its own call.")),
    waiting,
    section("Always allowed", revoking, none, table.element),
  );
  return {
    element,
    /** @param {Approvals} approvals */
    show({ waiting: pending, always }) {
      const count = pending.length ? counted(pending.length, "call") : "No call";
      fill(headline, `${count} ${pending.length > 1 ? "are" : "is"} waiting for approval`);
      fill(calls, pending.map(waitingCall));
      [waiting.hidden, none.hidden, table.element.hidden] = [!pending.length, always.length > 0, !always.length];
      table.update(always);
    },
  };
}
