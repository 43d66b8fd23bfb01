// Node's module hooks. They run on a thread of their own.
import {existsSync, readFileSync, statSync} from 'node:fs';
import modules from 'node:module';
import {fileURLToPath} from 'node:url';
import {applied, marks, parse, unusedImports} from './rewrite.mjs';

const SDK = new URL('sdk.mjs', import.meta.url).href;
const OWN = [SDK, ...['arguments.mjs', 'origins.mjs'].map((name) => new URL(name, import.meta.url).href)];
const ENDINGS = ['.ts', '.mts', '.js', '.mjs'];
let settings;

export function initialize(given) {
  settings = given;
  // A file stuck in a loop cannot notice that the runner was killed; this thread can.
  const runner = process.ppid;
  setInterval(() => process.ppid === runner || process.kill(-process.pid, 'SIGKILL'), 1000);
}

function fault(message, url, line) {
  return Object.assign(new Error(message), {name: '', stack: `    at ${url}:${line}:1`});
}

function importFault(message, specifier, parent) {
  const rows = readFileSync(new URL(parent), 'utf8').split('\n');
  const line = rows.findIndex((row) => row.includes(`'${specifier}'`) || row.includes(`"${specifier}"`)) + 1;
  return fault(message, parent, line || 1);
}

function neighbour(url) {
  const choices = [
    url,
    url.replace(/\.(m?)js$/, '.$1ts'),
    ...ENDINGS.map((ending) => url + ending),
    ...ENDINGS.map((ending) => `${url.replace(/\/$/, '')}/index${ending}`),
  ];
  return choices.find((each) => existsSync(new URL(each)) && statSync(new URL(each)).isFile());
}

export async function resolve(specifier, context, next) {
  if (specifier === '@dynobox/sdk') return {url: SDK, shortCircuit: true};
  const parent = context.parentURL ?? '';
  const local = parent.startsWith('file:');
  const near = local && /^(\.\.?(\/|$)|\/)/.test(specifier) && neighbour(new URL(specifier, parent).href);
  try {
    const found = await next(near || specifier, context);
    return found.url.endsWith('.json') ? {...found, importAttributes: {type: 'json'}} : found;
  } catch (error) {
    if (!local || error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
    const message = specifier.startsWith('@dynobox/sdk/')
      ? `'${specifier}' is the npm tool's own machinery, which dynobox does not have; ` +
        'export defineDyno({...}) as it is, and check it with `dynobox validate`'
      : `cannot find the module '${specifier}'`;
    throw Object.assign(importFault(message, specifier, parent), {code: error.code});
  }
}

function withoutTypes(code, url) {
  try {
    if (modules.stripTypeScriptTypes) return {code: modules.stripTypeScriptTypes(code, {sourceUrl: url})};
  } catch (error) {
    if (error.code !== 'ERR_UNSUPPORTED_TYPESCRIPT_SYNTAX') throw error;
  }
  if (!existsSync(settings.stripper)) throw Object.assign(new Error('no stripper'), {code: 'NO_STRIPPER'});
  const {transformSync} = modules.createRequire(import.meta.url)(settings.stripper);
  try {
    return transformSync(code, {mode: 'strip-only'});
  } catch {
    // Enums and the like need new code, and so a map back to the lines.
  }
  try {
    return transformSync(code, {mode: 'transform', sourceMap: true, filename: url});
  } catch (error) {
    throw fault(`not valid TypeScript: ${error.message}`, url, error.startLine ?? 1);
  }
}

export async function load(url, context, next) {
  if (!url.startsWith('file:') || OWN.includes(url)) return next(url, context);
  const file = fileURLToPath(url);
  const isEntry = url === settings.entry;
  if (!isEntry && file.includes('/node_modules/')) return next(url, context);
  settings.port.postMessage({file});
  if (!isEntry && !/\.m?[jt]s$/.test(file)) return next(url, context);
  const typed = /\.m?ts$/i.test(file);
  const written = readFileSync(file, 'utf8').replace(/^\uFEFF/, '');
  let {code, map} = typed ? withoutTypes(written, url) : {code: written};
  const original = map && new modules.SourceMap(JSON.parse(map));
  const lineAt = ({line, column}) => (original ? (original.findEntry(line - 1, column).originalLine ?? 0) + 1 : line);
  let tree;
  try {
    tree = parse(code);
  } catch (error) {
    // The engine has the last word on syntax, but does not tell where the mistake is.
    settings.port.postMessage({file, mistake: error.loc && lineAt(error.loc)});
  }
  if (tree) {
    const plain = !isEntry && file.endsWith('.js') && !tree.body.some((node) => /^(Import|Export)/.test(node.type));
    if (plain && /\bexports\b/.test(code)) return next(url, context); // CommonJS
    code = applied(code, [...(typed ? unusedImports(tree, code) : []), ...(isEntry ? marks(tree, lineAt) : [])]);
  }
  if (map) code += `\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString('base64')}`;
  return {format: 'module', source: code, shortCircuit: true};
}
