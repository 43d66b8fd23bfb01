// Notes on each scenario which module defined it, for a file that gathers the scenarios of others.
import {dirname} from 'node:path';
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

export function withOrigins(dyno) {
  const {file, caller} = callers();
  if ((file === entry.file && caller === file) || !Array.isArray(dyno?.scenarios)) return dyno;
  const scenarios = dyno.scenarios.map((written) => {
    if (!isObject(written)) return written;
    // No other key of the file goes along, but without these `--changed` would skip the scenario wrongly.
    const inherits = file !== entry.file && dyno.inputs;
    const scenario = inherits ? copy(written, {inputs: [dyno.inputs, written.inputs ?? []].flat()}) : written;
    return copy(scenario, {[KEY]: [...(scenario[KEY] ?? []), {file, caller, paths: pathsIn(scenario)}]});
  });
  if (places.has(dyno.scenarios)) places.set(scenarios, places.get(dyno.scenarios));
  return copy(dyno, {scenarios});
}
