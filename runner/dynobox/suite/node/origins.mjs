// Notes on each scenario which module defined it, for a file that gathers the scenarios of others.
import {statSync} from 'node:fs';
import {dirname, join} from 'node:path';
import {fileURLToPath} from 'node:url';
import {entry, frames, places} from './places.mjs';

const KEY = '(origins)'; // an ordinary key, so that a copy of the scenario keeps it; origins.py takes it out
const HERE = dirname(fileURLToPath(import.meta.url));
const PATH_KEYS = ['fixtures', 'skills', 'plugins', 'project', 'path', 'inputs'];

const isObject = (value) => Object(value) === value && !Array.isArray(value);

function copy(value, changes) {
  const made = {...value, ...changes};
  if (places.has(value)) places.set(made, places.get(value));
  return made;
}

// The module that is being loaded, and the one that calls defineDyno for it. Mostly they are the same.
function callers() {
  const [stack] = new Error().stack.split(/^.*\bModuleJob(?:Sync)?\.run.*$/m); // below lie those that wait for it
  const files = frames(stack).map((frame) => frame.file).filter((file) => dirname(file) !== HERE);
  return {file: files.at(-1) ?? entry.file, caller: files[0] ?? entry.file};
}

function pathsIn(scenario) {
  const commands = Object.values(scenario.mcpServers ?? {}).map((server) => server?.command);
  const texts = (value) => [value].flat().filter((each) => typeof each === 'string');
  return Object.fromEntries([...PATH_KEYS.map((key) => [key, texts(scenario[key])]), ['mcpServers', texts(commands)]]);
}

// Written into the scenario, so that another file can add to it. origins.py gives the entry its own.
function fixturesBeside(...files) {
  const folders = files.filter((each) => each !== entry.file).map((each) => join(dirname(each), 'fixtures'));
  return folders.find((each) => statSync(each, {throwIfNoEntry: false})?.isDirectory());
}

export function withOrigins(dyno) {
  const {file, caller} = callers();
  if ((file === entry.file && caller === file) || !Array.isArray(dyno?.scenarios)) return dyno;
  const fixtures = fixturesBeside(caller, file);
  const scenarios = dyno.scenarios.map((written) => {
    if (!isObject(written)) return written;
    const scenario = copy(written, written.fixtures === undefined && {fixtures});
    // No other key of the file goes along, but without these `--changed` would skip the scenario wrongly.
    if (file !== entry.file && dyno.inputs) scenario.inputs = [dyno.inputs, written.inputs ?? []].flat();
    scenario[KEY] = [...(written[KEY] ?? []), {file, caller, paths: pathsIn(scenario)}];
    return scenario;
  });
  if (places.has(dyno.scenarios)) places.set(scenarios, places.get(dyno.scenarios));
  return copy(dyno, {scenarios});
}
