// A sortable table whose rows can open. It draws one page at a time, so any number of rows stays quick.

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child | Child[]} cell
 * @property {(row: Row) => string | number} [key] What the column sorts by.
 * @property {boolean} [numeric] Aligned right, and sorted largest first.
 * @property {boolean} [minor] Left out on a narrow screen.
 */

/**
 * @template Row
 * @param {object} options
 * @param {string} options.label
 * @param {Column<Row>[]} options.columns
 * @param {string} [options.sortBy] The title of a column.
 * @param {number} [options.pageSize]
 * @param {(row: Row) => Child | Child[]} [options.details] What a row opens to.
 */
function dataTable({ label, columns, sortBy, pageSize = 25, details }) {
  const collator = new Intl.Collator("en", { numeric: true });
  const body = el("tbody");
  const status = el("span", { role: "status" });
  const previous = button("Previous", () => drawPage(page - 1));
  const next = button("Next", () => drawPage(page + 1));
  /** @type {Row[]} */
  let rows = [];
  let page = 0;
  let sorted = columns.find((column) => column.title === sortBy);
  let descending = Boolean(sorted?.numeric);

  /** @param {Column<Row>} column */
  const classOf = (column) => `${column.numeric ? "numeric" : ""} ${column.minor ? "minor" : ""}`;

  const headers = columns.map((column) => {
    const choose = () => {
      descending = column === sorted ? !descending : Boolean(column.numeric);
      sorted = column;
      show(rows);
    };
    return el("th", { scope: "col", class: classOf(column) }, column.key ? button(column.title, choose) : column.title);
  });

  /** @param {Row} row */
  function drawRow(row) {
    const cells = columns.map((column) => el("td", { class: classOf(column) }, column.cell(row)));
    const line = el("tr", details ? { class: "opens" } : {}, cells);
    if (!details) return line;
    const toggle = el("button", { type: "button", "aria-expanded": "false" }, [...cells[0].childNodes]);
    fill(cells[0], toggle);
    line.addEventListener("click", () => {
      const open = toggle.ariaExpanded === "false";
      toggle.ariaExpanded = String(open);
      if (!open) return line.nextElementSibling?.remove();
      const cell = el("td", { colspan: `${columns.length}` }, el("div", { class: "stack" }, details(row)));
      line.after(el("tr", { class: "details" }, cell));
    });
    return line;
  }

  /** @param {number} wanted */
  function drawPage(wanted) {
    const last = Math.max(Math.ceil(rows.length / pageSize) - 1, 0);
    page = Math.min(Math.max(wanted, 0), last);
    const start = page * pageSize;
    const shown = rows.slice(start, start + pageSize);
    fill(body, shown.map(drawRow));
    const range = last > 0 && `${whole(start + 1)}–${whole(start + shown.length)} of ${whole(rows.length)}`;
    fill(status, rows.length ? range : "Nothing matches.");
    previous.hidden = next.hidden = last === 0;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    previous.ariaDisabled = String(page === 0);
    next.ariaDisabled = String(page === last);
  }

  /** @param {Row[]} given */
  function show(given) {
    const key = sorted?.key ?? (() => 0);
    const keyed = given.map((row) => ({ row, key: key(row) }));
    keyed.sort(({ key: a }, { key: b }) => {
      const order = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`);
      return descending ? -order : order;
    });
    rows = keyed.map(({ row }) => row);
    const direction = descending ? "descending" : "ascending";
    headers.forEach((header, at) => (header.ariaSort = columns[at] === sorted ? direction : null));
    drawPage(0);
  }

  /** Turns to a row's page, and opens it. @param {Row} row */
  function open(row) {
    const at = rows.indexOf(row);
    drawPage(Math.floor(at / pageSize));
    const toggle = body.rows[at % pageSize]?.querySelector("button");
    toggle?.click();
    toggle?.focus();
    toggle?.scrollIntoView({ block: "center" });
  }

  const table = el("table", { "aria-label": label }, el("thead", {}, el("tr", {}, headers)), body);
  const pager = el("div", { class: "pager" }, status, previous, next);
  const element = el("div", {}, el("div", { class: "scroll" }, table), pager);
  return { element, show, open };
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => number} key
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
function numberColumn(title, key, format = whole) {
  return { title, key, cell: (row) => format(key(row)), numeric: true };
}

/**
 * A table whose rows never change.
 * @template Row
 * @param {Row[]} rows
 * @param {Parameters<typeof dataTable<Row>>[0]} options
 */
function tableOf(rows, options) {
  const table = dataTable(options);
  table.show(rows);
  return table.element;
}
