// What a client holds without searching: the tools that are listed directly, and the prompts and resources.

function directToolsSection() {
  const table = dataTable({
    label: "Listed directly",
    /** @type {Column<DirectTool>[]} */
    columns: [
      { title: "Listed as", key: (tool) => tool.name, cell: (tool) => idCode(tool.name) },
      { title: "Tool", key: (tool) => tool.id, cell: (tool) => idCode(tool.id), minor: true },
      { title: "Why", cell: ({ calls }) => (calls === null ? "the config lists it" : `on stdio, for its ${counted(calls, "call")}`) },
    ],
  });
  const note = el("span");
  return {
    element: section("Listed directly", note, table.element),
    /** @param {DirectTool[]} tools */
    show(tools) {
      const none = "No tool is, so an agent finds each by searching. `always` in the config lists one.";
      fill(note, tools.length ? "An agent holds these from the start, and needs no search for them." : withCode(none));
      table.element.hidden = !tools.length;
      table.update(tools);
    },
  };
}

/** One server's prompts or resources. @type {(title: string, items: ListedItem[]) => Child} */
function listedItems(title, items) {
  const table = tableOf(items, {
    label: title,
    pageSize: 10,
    columns: [
      {
        title,
        cell: ({ name, title, description }) => [idCode(name), title && ` ${visible(title)}`, description && el("p", { class: "note" }, visible(description))],
      },
    ],
  });
  return items.length > 0 && table;
}
