// What a scenario file gets when it imports '@dynobox/sdk'. Values are checked later, as YAML's are.
import {join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {strict} from './arguments.mjs';
import {withOrigins} from './origins.mjs';
import {placed} from './places.mjs';

const claim = (type, fields) => placed({type, ...fields});
const named = (keys, values) => Object.fromEntries(keys.slice(0, values.length).map((key, at) => [key, values[at]]));

const ADVICE = '; make one call for each claim, and add other keys as in {...helper(), critical: true}';
const helper = (name, keys, make) => strict(name, keys, make, ADVICE);

// A helper whose arguments are the values of `keys`.
const taking = (type, ...keys) => helper(type, keys, (...values) => claim(type, named(keys, values)));

// The same, followed by an object of further keys.
const withOptions = (type, ...keys) => helper(type, [...keys, 'options'], (...values) => {
  const options = values[keys.length] ?? {};
  if (options.constructor !== Object) throw new TypeError(`the last argument of ${type} must be an object`);
  return claim(type, {...named(keys, values), ...options});
});

const eitherWay = (family, make) => ({called: make(`${family}.called`), notCalled: make(`${family}.notCalled`)});

export const defineDyno = strict('defineDyno', ['dyno'], (dyno) => withOrigins(placed(dyno)));
export const defineConfig = defineDyno; // its name in early releases of the npm tool
export const defineScenario = strict('defineScenario', ['scenario'], placed);

// The npm tool's own lists. Ours are longer, and a file that spreads one must keep its matrix.
export const HARNESS_IDS = ['claude-code', 'codex', 'opencode', 'pi', 'cursor', 'antigravity'];
export const PERMISSION_MODES = ['default', 'dangerous'];
export const HTTP_METHODS = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS'];

export const tool = eitherWay('tool', (type) => helper(type, ['kind', 'matcher'], (kind, matcher) => {
  if (matcher?.path === undefined) return claim(type, {tool: kind, ...(matcher !== undefined && {command: matcher})});
  const {path, ...rest} = matcher;
  return claim(type, {tool: kind, path, ...(Object.keys(rest).length > 0 && {command: rest})});
}));
export const command = eitherWay('command', (type) => taking(type, 'executable', 'command'));
export const mcp = eitherWay('mcp', (type) => withOptions(type, 'server', 'tool'));
export const http = {
  endpoint: strict('http.endpoint', ['endpoint'], (endpoint) => placed({...endpoint})),
  ...eitherWay('http', (type) => withOptions(type, 'endpoint')),
};
export const sequence = {inOrder: taking('sequence.inOrder', 'steps')};
export const anyOf = taking('anyOf', 'steps');
export const skill = {referenced: taking('skill.referenced', 'skill')};
export const artifact = {
  exists: taking('artifact.exists', 'path'),
  notExists: taking('artifact.notExists', 'path'),
  contains: taking('artifact.contains', 'path', 'text'),
  unchanged: taking('artifact.unchanged', 'path'),
};
export const transcript = {contains: taking('transcript.contains', 'text')};
export const finalMessage = {contains: taking('finalMessage.contains', 'text')};
export const verify = {
  command: withOptions('verify.command', 'command'),
  succeeds: helper('verify.succeeds', ['command'], (line) => claim('verify.command', {command: line, exitCode: 0})),
};

const quoted = (value) => `'${String(value).split("'").join("'\\''")}'`;
const fromUrl = (base, path) => fileURLToPath(new URL(path, base));

export const dyno = {
  fsPath: strict('dyno.fsPath', ['url'], (url) => fileURLToPath(url)),
  fromUrl: strict('dyno.fromUrl', ['base', 'path'], fromUrl),
  shellQuote: strict('dyno.shellQuote', ['value'], quoted),
  q: strict('dyno.q', ['value'], quoted),
  here: strict('dyno.here', ['url'], (base) => ({
    path: strict('here.path', ['path'], (path) => fromUrl(base, path)),
    q: strict('here.q', ['path'], (path) => quoted(fromUrl(base, path))),
    fixtures: strict('here.fixtures', ['path'], (inside = '') => join(fromUrl(base, 'fixtures'), inside)),
  })),
};
