// Turns a file's default export into JSON in which every value has its line.
import {places} from './places.mjs';

const MAX_DEPTH = 64;
const MAX_VALUES = 500_000;
const PATTERN_KEYS = ['matches', 'originalMatches', 'argsMatching', 'pattern'];

function pattern({source, flags, sticky}) {
  // g and d change no answer, and patterns are always read as with u. v stays, to be refused by name.
  const kept = flags.replace(/[^imsv]/g, '');
  return (kept && `(?${kept})`) + (sticky ? `(?<![^])(?:${source})` : source);
}

export function encode(root, handlers) {
  let count = 0;
  return (function visit(value, path, near) {
    const place = places.get(value);
    const line = place?.line ?? near;
    const key = path.findLast((part) => typeof part === 'string') ?? 'default';
    const refuse = (message) => {
      throw Object.assign(new Error(message), {name: '', dynoLine: line});
    };
    if (path.length > MAX_DEPTH) refuse(`values are nested more than ${MAX_DEPTH} deep; does '${key}' hold itself?`);
    if (++count > MAX_VALUES) refuse(`the file makes more than ${MAX_VALUES} values; split it`);
    if (path.at(-4) === 'httpMocks' && path.at(-2) === 'response' && path.at(-1) === 'json') {
      try {
        value = JSON.parse(JSON.stringify(value)); // as a handler's is, so that it may hold a Date
      } catch {
        refuse("'json' holds something that cannot be written as JSON");
      }
    }
    if (typeof value === 'string') return {line, value: value.toWellFormed()};
    if (value == null || typeof value === 'boolean' || Number.isFinite(value)) return {line, value: value ?? null};
    if (value instanceof RegExp) {
      if (!PATTERN_KEYS.includes(key)) refuse(`'${key}' takes no RegExp; these do: ${PATTERN_KEYS.join(', ')}`);
      return {line, value: pattern(value)};
    }
    if (typeof value === 'function') {
      if (key !== 'handler' || !['cliMocks', 'httpMocks'].includes(path.at(-3))) {
        refuse(`'${key}' holds a function; only the 'handler' of one of 'cliMocks' or 'httpMocks' may be one`);
      }
      const id = JSON.stringify(path);
      handlers.set(id, value);
      return {line, handler: id};
    }
    const at = (part) => (place && Object.hasOwn(place.keys, part) ? place.keys[part] : line);
    if (Array.isArray(value)) {
      return {line, items: Array.from(value, (item, index) => visit(item, [...path, index], at(index)))};
    }
    const kind = Object.prototype.toString.call(value).slice(8, -1);
    if (kind !== 'Object' && kind !== 'Module') {
      refuse(`'${key}' holds ${kind === 'Number' ? value : `a ${kind}`}, which is not plain data`);
    }
    const given = Object.entries(value).filter(([, item]) => item !== undefined);
    const pairs = given.map(([name, item]) => [name, at(name), visit(item, [...path, name], at(name))]);
    return {line, pairs, ...(place?.repeated?.length > 0 && {repeated: place.repeated})};
  })(root, [], 1);
}
