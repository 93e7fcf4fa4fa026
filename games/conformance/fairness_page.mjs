// Runs a game's scripts under Node.js as the fairness page would, for `casino games check`. scripts.py starts it.
//
// The page's own modules do the checking. They run in a context that has a browser's basic globals and none of Node's.
// The input is one JSON object. The output has a line for loading the scripts, a line for recomputing each round, and
// a line for drawing each round. A line is null, or a description of the problem, after which nothing more is checked.

import { createHash, createHmac } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import vm from "node:vm";

const arrayBuffer = (bytes) => Uint8Array.from(bytes).buffer;

// These give what WebCrypto does. Node's own sends each word of the stream to another thread, which is far slower.
const subtle = {
  importKey: async (_format, key) => key,
  sign: async (_algorithm, key, message) => arrayBuffer(createHmac("sha256", key).update(message).digest()),
  digest: async (_algorithm, message) => arrayBuffer(createHash("sha256").update(message).digest()),
};

const DRAWN_ROUNDS = 100; // of each rules document

// The page here is a small stand-in. Once a script asks it for something that it lacks, an error proves nothing.
let hasNeededBrowser = false;
const standIn = (object) =>
  new Proxy(object, {
    get(target, name) {
      if (typeof name === "string" && !(name in target)) hasNeededBrowser = true;
      return target[name];
    },
  });

// The page adds a game's style and strings to its head, and waits for them to load. Here they load at once.
function createElement() {
  const members = { style: standIn({}), dataset: standIn({}), setAttribute() {}, append() {} };
  return standIn(Object.assign(new EventTarget(), members));
}

const context = vm.createContext({
  crypto: standIn({ subtle }),
  document: standIn({
    documentElement: standIn({ lang: "en", dataset: {} }),
    head: standIn({ append: (element) => element.dispatchEvent(new Event("load")) }),
    createElement,
    createElementNS: createElement,
  }),
  navigator: standIn({ languages: ["en"] }),
  matchMedia: () => standIn({ matches: false }),
  ...{ atob, btoa, clearTimeout, setTimeout, structuredClone, TextDecoder, TextEncoder, URL, URLSearchParams },
});
context.window = context.self = standIn(vm.runInContext("globalThis", context));

const input = vm.runInContext("JSON.parse", context)(await text(process.stdin));
const modules = new Map();

// Return the module that a browser would fetch for this import.
function resolve(specifier, importer) {
  const isAddress = /^\.{0,2}\//.test(specifier);
  const address = isAddress ? new URL(specifier, `file://${importer.identifier}`).pathname : specifier;
  if (!modules.has(address)) {
    const [prefix, folder] = Object.entries(input.folders).find(([each]) => address.startsWith(each)) ?? [];
    const file = prefix && join(folder, decodeURIComponent(address.slice(prefix.length)));
    if (!file || !existsSync(file)) {
      throw new Error(`${importer.identifier} imports "${specifier}", which a browser would not find`);
    }
    modules.set(address, compile(address, readFileSync(file, "utf8")));
  }
  return modules.get(address);
}

function compile(address, source) {
  try {
    return new vm.SourceTextModule(address.endsWith(".json") ? `export default ${source}` : source, {
      context,
      identifier: address,
      importModuleDynamically: evaluated,
      initializeImportMeta: (meta) => Object.assign(meta, { url: `https://localhost${address}` }),
    });
  } catch (error) {
    throw new Error(`${address} is not valid JavaScript: ${error.message}`);
  }
}

async function linked(specifier, importer = { identifier: "/" }) {
  const module = resolve(specifier, importer);
  if (module.status === "unlinked") await module.link(resolve);
  return module;
}

async function evaluated(specifier, importer) {
  const module = await linked(specifier, importer);
  await module.evaluate();
  return module;
}

// Describe an error, with the line of the game's scripts that threw it.
function explained(thrown) {
  const error = thrown?.cause ?? thrown;
  const place = /\/static\/games\/[^\s:]+:\d+/.exec(error?.stack ?? "");
  return `${String(error).replace(/^Error: /, "")}${place ? ` (${place[0]})` : ""}.`;
}

// Linking finds syntax errors and missing imports without running a script, so it needs no page.
async function problemWithLoading() {
  for (const [script, names] of Object.entries(input.exports)) {
    try {
      const { namespace } = await linked(`/static/games/${input.kind}/${script}`);
      const missing = names.filter((name) => !(name in namespace));
      if (missing.length) return `${script} must export ${missing.join(" and ")}.`;
    } catch (error) {
      return `${script} cannot be loaded. ${explained(error)}`;
    }
  }
  return null;
}

// Describe the first place at which two outcomes differ, or return null if they are equal.
function difference(script, engine, place) {
  if (script === engine) return null;
  const areAlike = [script, engine].every((each) => each && typeof each === "object");
  if (!areAlike || Array.isArray(script) !== Array.isArray(engine)) {
    const [got, wanted] = [script, engine].map((each) => JSON.stringify(each) ?? "nothing");
    return `recompute.js gives ${got} for ${place}, and the engine gives ${wanted}.`;
  }
  for (const key of new Set([...Object.keys(engine), ...Object.keys(script)])) {
    const inner = Array.isArray(engine) ? `${place}[${key}]` : `${place}.${key}`;
    if (!(key in engine) && script[key] === undefined) return `recompute.js sets ${inner} to undefined. Leave it out.`;
    const found = difference(script[key], engine[key], inner);
    if (found) return found;
  }
  return null;
}

// Explain a round whose outcome is right, but of which the fairness page would deny this claim.
async function whyDenied(claim, round) {
  const rules = input.rules[round.rules_hash];
  const { betOf, recompute } = (await evaluated("/static/client/fairness/check.js")).namespace;
  const { totalStake } = (await evaluated(`/static/games/${input.kind}/recompute.js`)).namespace;
  const { stake } = await recompute(rules, betOf(round), round.fairness, round.actions);
  if (stake === round.stake) {
    const advice = "recompute.js must seal what the engine seals, and leave the rules unchanged.";
    return `the outcome is right, but the fairness page would deny this: "${claim}". ${advice}`;
  }
  const cause = totalStake ? `totalStake() gives ${JSON.stringify(stake)}` : "does not export totalStake()";
  return `the round staked ${round.stake} in all, but recompute.js${totalStake ? "'s" : ""} ${cause}.`;
}

async function problemWithRound({ round, seal, table }) {
  round.fairness.fetchBookFile = async (name) => input.bookFiles[name];
  try {
    const { check, recomputeTable } = (await evaluated("/static/client/fairness/check.js")).namespace;
    const { outcome, checks } = await check(round, input.rules[round.rules_hash], seal);
    const [claim] = checks.find(([, holds]) => !holds) ?? [];
    if (!claim && table === null) return null;
    if (!claim) {
      const recomputed = await recomputeTable(input.rules[round.rules_hash], round.fairness, table);
      return difference(recomputed, table, "the table's outcome");
    }
    return difference(outcome, round.outcome, "outcome") ?? (await whyDenied(claim, round));
  } catch (error) {
    return `recompute.js failed. ${explained(error)}`;
  }
}

const timesDrawn = new Map();

// Draw a finished round, and describe an error only if a browser would have thrown it too.
async function problemWithDrawing({ round }) {
  timesDrawn.set(round.rules_hash, (timesDrawn.get(round.rules_hash) ?? 0) + 1);
  if (timesDrawn.get(round.rules_hash) > DRAWN_ROUNDS) return null;
  const { betOf } = (await evaluated("/static/client/fairness/check.js")).namespace;
  const sdk = (await linked("/static/client/sdk.js")).namespace;
  try {
    const { draw } = (await evaluated(`/static/games/${input.kind}/draw.js`)).namespace;
    draw(input.rules[round.rules_hash], round.outcome, betOf(round));
    return null;
  } catch (error) {
    // An unknown name may be one of a browser's globals, unless it is a name that should have come from sdk.js.
    const unknownName = /^(\S+) is not defined$/.exec(error?.message)?.[1];
    const isCertain = unknownName ? unknownName in sdk : !hasNeededBrowser;
    return isCertain ? `draw.js failed. ${explained(error)}` : null;
  }
}

// Write one line of the output, and return whether to go on.
function report(problem) {
  process.stdout.write(`${JSON.stringify(problem)}\n`);
  return problem === null;
}

async function passesEveryRound(findProblem) {
  for (const each of input.rounds) {
    if (!report(await findProblem(each))) return false;
  }
  return true;
}

if (report(await problemWithLoading()) && (await passesEveryRound(problemWithRound))) {
  hasNeededBrowser = false;
  await passesEveryRound(problemWithDrawing);
}
process.stdout.write("", () => process.exit()); // A timer that a script has left running must not keep Node alive.
