// Small builders. The run's text enters the page only as text nodes, through el().
const $ = (id) => document.getElementById(id);
const number = (n) => n.toLocaleString("en");

function el(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.flat().filter(Boolean));
  return node;
}

function button(className, onclick, ...children) {
  return Object.assign(el("button", className, ...children), { type: "button", onclick });
}

function group(items, key) {
  const groups = new Map();
  for (const item of items) groups.get(key(item))?.push(item) ?? groups.set(key(item), [item]);
  return groups;
}

// Shows one page of `items` at a time, so that the document stays small whatever the run's size.
// It starts on the page of the item at `at`.
function paged(items, size, noun, draw, at = 0) {
  const body = el("div"), where = el("span", "dim");
  let start = Math.floor(Math.max(at, 0) / size) * size;
  const turn = (by) => {
    start += by * size;
    body.replaceChildren(draw(items.slice(start, start + size)));
    where.textContent = `${noun} ${number(start + 1)}–${number(Math.min(start + size, items.length))} of ${number(items.length)}`;
    back.disabled = !start;
    next.disabled = start + size >= items.length;
    if (by && (by > 0 ? next : back).disabled) (by > 0 ? back : next).focus();
  };
  const back = button("", () => turn(-1), "Previous"), next = button("", () => turn(1), "Next");
  turn(0);
  return el("div", "", body, items.length > size && el("p", "bar", back, next, where));
}

// Makes a list or table one tab stop, with the arrow keys moving inside it.
function roving(box, neighbour) {
  const stops = [...box.querySelectorAll("button")];
  const rest = (on) => stops.forEach((each) => { each.tabIndex = each === on ? 0 : -1; });
  rest(stops.find((each) => each.ariaCurrent === "true") ?? stops[0]);
  box.addEventListener("focusin", (event) => stops.includes(event.target) && rest(event.target));
  box.addEventListener("keydown", (event) => {
    const by = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    if (!by || event.altKey || event.metaKey) return;
    event.preventDefault();
    const line = stops.filter((each) => neighbour(each, event));
    line[line.indexOf(event.target) + by]?.focus();
  });
  return box;
}

const heading = (scope, ...words) => Object.assign(el("th", "", ...words), { scope });

// A narrow screen has no row of column headings, so each cell carries its own.
function gridCell(column, content) {
  const node = el("td", "", content);
  if (content) node.dataset.column = column;
  return node;
}

// A table wider than the page must not look green while its failure lies past the edge.
function showWorst(box) {
  const worst = box.querySelector("td .bad") ?? box.querySelector("td .warn");
  if (worst) box.scrollLeft = worst.getBoundingClientRect().right + 3 - box.getBoundingClientRect().right;
}

function grid(columns, body) {
  const head = el("tr", "", el("td"), columns.map((name) => heading("col", name)));
  const box = el("div", "grid", el("table", "", el("thead", "", head), el("tbody", "", body)));
  queueMicrotask(() => showWorst(box)); // by then it is in the page
  return roving(box, (each, event) =>
    /Left|Right/.test(event.key) || each.parentNode.cellIndex === event.target.parentNode.cellIndex);
}
