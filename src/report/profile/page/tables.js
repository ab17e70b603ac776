// Sortable tables. Only their first rows are in the document, so a table of any length stays quick.

const FIRST_ROWS = 25, MORE_ROWS = 250;
const collator = new Intl.Collator("en", { numeric: true });

// A column has a `title` and gives the `value` of a row. One of numbers has a function to `show` them, and may have a `bar`.
// One of text may be `long`, and may give a `colour` for each row. The table is sorted by the column whose title is `first`.
// Returns a function that keeps only the rows which pass a test.
function table(id, allRows, columns, first) {
  const section = byId(id), body = element("tbody"), footer = element("p", "hint");
  let sorted, rows, limit, order, passes = () => true;
  section.hidden = allRows.length === 0;
  // A column with nothing in it is left out.
  columns = columns.filter((column) => column.title === first || allRows.some(column.value));
  for (const column of columns) {
    const button = element("button", "", column.title);
    button.onclick = () => sort(column, order.column === column ? -order.sign : undefined);
    column.heading = element("th", column.show ? "number" : "", button);
    if (column.bar) column.longest = allRows.reduce((most, row) => Math.max(most, column.value(row)), 0);
  }
  const headings = columns.flatMap((column) => (column.bar ? [column.heading, element("th")] : [column.heading]));
  section.append(element("table", "", element("thead", "", element("tr", "", ...headings)), body), footer);

  function cells(column, row) {
    const value = column.value(row);
    if (!column.show) {
      const mark = column.colour ? [swatch({ background: column.colour(row) })] : [];
      return [element("td", column.long ? "long" : "", ...mark, value ?? "")];
    }
    const figure = element("td", "number", value === null ? "" : column.show(value));
    if (!column.bar) return [figure];
    const bar = element("div");
    bar.style.width = `${(100 * value) / (column.longest || 1)}%`;
    return [figure, element("td", "bar", bar)];
  }

  function draw() {
    const shown = rows.slice(0, limit);
    body.replaceChildren(...shown.map((row) => element("tr", "", ...columns.flatMap((column) => cells(column, row)))));
    const more = element("button", "", "Show more");
    more.onclick = () => { limit += MORE_ROWS; draw(); };
    footer.replaceChildren(...(rows.length > limit ? [`${count(limit)} of ${count(rows.length)}`, more] : []));
  }

  function select() {
    rows = sorted.filter(passes);
    limit = FIRST_ROWS;
    draw();
  }

  function sort(column, sign = column.show && !column.ascends ? -1 : 1) {
    order?.column.heading.removeAttribute("aria-sort");
    order = { column, sign };
    column.heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    let keys = allRows.map((row) => column.value(row) ?? (column.show ? -1 : ""));
    if (!column.show) {
      // Texts repeat and are slow to compare, so each gets its rank once.
      const ranks = new Map([...new Set(keys)].sort(collator.compare).map((text, rank) => [text, rank]));
      keys = keys.map((text) => ranks.get(text));
    }
    sorted = [...keys.keys()].sort((a, b) => sign * (keys[a] - keys[b])).map((at) => allRows[at]);
    select();
  }

  sort(columns.find((column) => column.title === first));
  return (test) => { passes = test; select(); };
}
