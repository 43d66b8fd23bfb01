// A view is all that the reader has chosen, and the address holds it: #<trial id>?search=push&tier=live
const FILTERS = ["search", ...FACETS];
// `list` is "square" for the trials of one square, `claim` a claim's place, and `things` "all" or "troubled".
const VIEW_KEYS = [...FILTERS, "list", "claim", "things"];

function viewOf(hash) {
  const [, id, query] = /^#?([^?]*)\??(.*)$/.exec(hash);
  // Unlike decodeURIComponent, this takes an address that was cut in the middle of an escape.
  const given = new URLSearchParams(`trial=${id}&${query}`);
  const view = Object.fromEntries(["trial", ...VIEW_KEYS].map((key) => [key, given.get(key) ?? ""]));
  // Result files spell a status with an underscore.
  return { ...view, status: view.status.toLowerCase().replaceAll("_", " ") };
}

function addressOf(view) {
  const query = String(new URLSearchParams(VIEW_KEYS.filter((key) => view[key]).map((key) => [key, view[key]])));
  return `#${encodeURIComponent(view.trial)}${query && `?${query}`}`;
}
