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

/** Paper has no Next button, so every table draws all its rows meanwhile. */
let isPrinting = false;
for (const name of ["beforeprint", "afterprint"]) {
  addEventListener(name, () => {
    isPrinting = name === "beforeprint";
    for (const table of document.querySelectorAll("table")) table.dispatchEvent(new Event("redraw"));
  });
}

const collator = new Intl.Collator("en", { numeric: true });

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string | number} key
 * @param {boolean} descending
 */
function sortedBy(rows, key, descending) {
  const keyed = rows.map((row) => ({ row, key: key(row) }));
  keyed.sort(({ key: a }, { key: b }) => {
    const order = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(`${a}`, `${b}`);
    return descending ? -order : order;
  });
  return keyed.map(({ row }) => row);
}

/**
 * Its order, its filter, its open rows and the focus last through every change of rows.
 * @template Row
 * @param {object} options
 * @param {string} options.label
 * @param {Column<Row>[]} options.columns
 * @param {string} [options.sortBy] The title of a column.
 * @param {number} [options.pageSize]
 * @param {(row: Row) => Child | Child[]} [options.details] What a row opens to.
 * @param {(row: Row) => unknown} [options.id] What makes a new row the same as an old one.
 */
function dataTable({ label, columns, sortBy, pageSize = 25, details, id = (row) => row }) {
  const body = el("tbody");
  const status = el("span", { role: "status" });
  const previous = button("Previous", () => drawPage(page - 1));
  const next = button("Next", () => drawPage(page + 1));
  /** Every row in order, and those that pass the filter. @type {Record<"all" | "kept", Row[]>} */
  const rows = { all: [], kept: [] };
  /** @type {(row: Row) => boolean} */
  let isKept = () => true;
  const opened = new Set();
  /** By id: the line of each row that is drawn, and that of its details. @type {Map<unknown, HTMLElement[]>} */
  let drawn = new Map();
  let page = 0;
  let sorted = columns.find((column) => column.title === sortBy);
  let descending = Boolean(sorted?.numeric);

  /** @param {Column<Row>} column */
  const classOf = (column) => `${column.numeric ? "numeric" : ""} ${column.minor ? "minor" : ""}`;

  const headers = columns.map((column) => {
    const choose = () => {
      descending = column === sorted ? !descending : Boolean(column.numeric);
      sorted = column;
      show(rows.all);
    };
    const title = [column.key && button(column.title, choose), el("span", {}, column.title)];
    return el("th", { scope: "col", class: classOf(column) }, title);
  });

  /** @param {Row} row */
  function drawRow(row) {
    const cells = columns.map((column) => el("td", { class: classOf(column) }, column.cell(row)));
    const lines = [el("tr", details ? { class: "opens" } : {}, cells)];
    if (!details) return lines;
    const toggle = el("button", { type: "button" }, [...cells[0].childNodes]);
    fill(cells[0], toggle);
    const drawDetails = () => {
      toggle.ariaExpanded = String(opened.has(id(row)));
      if (!opened.has(id(row))) return lines.splice(1)[0]?.remove();
      const cell = el("td", { colspan: `${columns.length}` }, el("div", { class: "stack" }, details(row)));
      lines[0].after((lines[1] = el("tr", { class: "details" }, cell)));
    };
    lines[0].addEventListener("click", () => {
      if (!opened.delete(id(row))) opened.add(id(row));
      drawDetails();
    });
    drawDetails();
    return lines;
  }

  /** @type {(rowId: unknown) => HTMLElement[]} */
  const controlsOf = (rowId) =>
    (drawn.get(rowId) ?? []).flatMap((line) => [.../** @type {NodeListOf<HTMLElement>} */ (line.querySelectorAll("a, button"))]);

  /** @param {Row[]} shown */
  function drawRows(shown) {
    const focused = document.activeElement;
    const holder = body.contains(focused) && [...drawn].find(([, lines]) => lines.some((line) => line.contains(focused)));
    const place = holder ? controlsOf(holder[0]).findIndex((control) => control === focused) : -1;
    drawn = new Map(shown.map((row) => [id(row), drawRow(row)]));
    fill(body, [...drawn.values()].flat());
    if (holder) controlsOf(holder[0])[place]?.focus({ preventScroll: true });
  }

  /** @param {number} wanted */
  function drawPage(wanted) {
    const { kept } = rows;
    const last = Math.max(Math.ceil(kept.length / pageSize) - 1, 0);
    page = Math.min(Math.max(wanted, 0), last);
    const start = page * pageSize;
    const shown = isPrinting ? kept : kept.slice(start, start + pageSize);
    drawRows(shown);
    const range = shown.length < kept.length && `${whole(start + 1)}–${whole(start + shown.length)} of ${whole(kept.length)}`;
    fill(status, kept.length ? range : "Nothing matches.");
    previous.hidden = next.hidden = last === 0;
    // Not `disabled`, which would drop the keyboard's focus on the last page.
    previous.ariaDisabled = String(page === 0);
    next.ariaDisabled = String(page === last);
  }

  /** @type {(given: Row[], wantedPage?: number) => void} */
  function show(given, wantedPage = 0) {
    rows.all = sorted?.key ? sortedBy(given, sorted.key, descending) : given;
    rows.kept = rows.all.filter(isKept);
    const direction = descending ? "descending" : "ascending";
    headers.forEach((header, at) => (header.ariaSort = columns[at] === sorted ? direction : null));
    drawPage(wantedPage);
  }

  const table = el("table", { "aria-label": label }, el("thead", {}, el("tr", {}, headers)), body);
  table.addEventListener("redraw", () => drawPage(page));
  const pager = el("div", { class: "pager" }, status, previous, next);
  return {
    element: el("div", {}, el("div", { class: "scroll" }, table), pager),
    show,
    /** Shows a newer state of the same rows, on the same page. @param {Row[]} given */
    update: (given) => show(given, page),
    /** The rows that pass the filter. */
    kept: () => rows.kept,
    /** It sorts nothing, so it is quick enough for each key. @param {(row: Row) => boolean} test */
    filter(test) {
      isKept = test;
      rows.kept = rows.all.filter(isKept);
      drawPage(0);
    },
    /** Opens these rows, and no others. @param {Row[]} wanted */
    unfold(wanted) {
      opened.clear();
      for (const row of wanted) opened.add(id(row));
      drawPage(page);
    },
    /** Turns to a row's page, and opens it. @param {Row} row */
    open(row) {
      page = Math.floor(rows.kept.indexOf(row) / pageSize);
      this.unfold([row]);
      controlsOf(id(row))[0]?.focus();
      controlsOf(id(row))[0]?.scrollIntoView({ block: "center" });
    },
  };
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
