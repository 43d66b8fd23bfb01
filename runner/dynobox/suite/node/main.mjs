// Loads one scenario file, sends it to the runner, and then answers calls of its mocks' handlers.
// Arguments: the descriptor of the link to the runner, the file, and where the TypeScript stripper would be.
import {realpathSync} from 'node:fs';
import modules from 'node:module';
import {Socket} from 'node:net';
import {createInterface} from 'node:readline';
import {pathToFileURL} from 'node:url';
import {inspect} from 'node:util';
import {MessageChannel, receiveMessageOnPort} from 'node:worker_threads';
import {encode} from './encode.mjs';
import {entry, frames, listen} from './places.mjs';

const [descriptor, file, stripper] = process.argv.splice(2);
const link = new Socket({fd: Number(descriptor)});
const send = (message) => link.write(`${JSON.stringify(message)}\n`);
const {port1: notes, port2: port} = new MessageChannel();
const imported = new Map(); // file -> the line of its syntax error, if it has one
const handlers = new Map();
let printed = '';
let room; // for what handlers print, once the file has loaded

function print(stream, chunk) {
  const text = String(chunk instanceof Uint8Array ? Buffer.from(chunk) : chunk);
  if (room === undefined) {
    if (stream === process.stdout && printed.length < 200) printed += text.slice(0, 200);
  } else if (room >= 0) {
    room -= text.length; // kept whole or not at all, since half of a secret would not be redacted
    send({print: room < 0 ? '[the rest was left out]\n' : text});
  }
}

function readNotes() {
  for (let note; (note = receiveMessageOnPort(notes)?.message); ) imported.set(note.file, note.mistake);
}

function failure(error) {
  readNotes();
  const trail = frames(error?.stack).filter((frame) => imported.has(frame.file));
  const [broken, line] = [...imported].find(([, mistake]) => mistake) ?? [];
  if (error?.name === 'SyntaxError' && broken && !trail.length) trail.push({file: broken, line});
  const text = error instanceof Error ? [error.name, error.message].filter(Boolean).join(': ') : `threw ${inspect(error)}`;
  return {
    error: text.slice(0, 2000).toWellFormed(),
    line: error?.dynoLine ?? trail.find((frame) => frame.file === entry.file)?.line,
    elsewhere: trail[0]?.file === entry.file ? undefined : trail[0],
    needsStripper: error?.code === 'NO_STRIPPER',
  };
}

async function load() {
  entry.file = realpathSync(file);
  const url = pathToFileURL(entry.file).href;
  modules.register('./hooks.mjs', import.meta.url, {data: {entry: url, stripper, port}, transferList: [port]});
  const exported = await (await import(url)).default;
  if (exported == null) return {error: 'the file has no default export; end it with: export default defineDyno({...})'};
  const data = encode(exported, handlers);
  readNotes();
  return {data, printed, modules: [...imported.keys()].filter((each) => each !== entry.file)};
}

async function answer({id, call}) {
  if (!handlers.has(id)) return {error: 'the file no longer has it when loaded again'};
  const response = await handlers.get(id)(call);
  return {response: response ?? null, shown: inspect(response, {breakLength: Infinity}).slice(0, 200)};
}

if (!modules.register) {
  send({error: `JavaScript and TypeScript files need Node 20.6 or later, and this is ${process.version}`});
} else {
  for (const stream of [process.stdout, process.stderr]) {
    stream.write = (text, ...rest) => {
      print(stream, text);
      rest.find((each) => typeof each === 'function')?.();
      return true;
    };
  }
  Error.stackTraceLimit = 50;
  process.setSourceMapsEnabled(true);
  process.on('uncaughtException', (error) => (send(failure(error)), process.exit(1)));
  listen();
  send(await load().catch(failure));
  room = 1_000_000;
  for await (const line of createInterface({input: link})) {
    const {number, ...request} = JSON.parse(line);
    const reply = (outcome) => send({number, ...outcome});
    answer(request).then(reply).catch((error) => reply(failure(error))); // calls may overlap
  }
  process.exit(0);
}
