// One runner's report: a file of JSON lines in the listener's folder.
'use strict';
// Bound now, because tests may mock any of these.
const { openSync, writeSync, readFileSync, realpathSync, existsSync } = require('fs');
const { dirname, join, relative, resolve } = require('path');
const { stringify } = JSON;

const folder = process.env.DONENESS_LISTENER;
const request = JSON.parse(readFileSync(join(folder, 'request.json'), 'utf8'));
const narrowed = request.paths !== null || request.names.length > 0;
const LONE_SURROGATE = /\p{Surrogate}/gu;
const BUILT = /^((?:.*?\/)??)\.?(?:[\w-]+-)?(?:dist|build|out|lib|compiled)(?:[-_]\w+)?\/(?:(?:cjs|esm)\/)?(.+)\.([cm]?)js$/;
const [selected, others] = [request.paths, request.others].map((paths) => new Set(paths));
const sources = new Map();

// Tests that are compiled before they run are known by their TypeScript file, which is what a change edits.
function sourceOf(file) {
  if (!sources.has(file)) {
    const [, place, stem, kind] = BUILT.exec(relative(request.root, resolve(file))) ?? [];
    const folders = stem ? ['', 'src', 'test', 'tests'] : [];
    const stems = folders.map((name) => join(request.root, place, name, stem));
    sources.set(file, stems.flatMap((path) => [`${path}.${kind}ts`, `${path}.tsx`]).find(existsSync) ?? file);
  }
  return sources.get(file);
}

const liesIn = (paths, path) => paths.has(path) || (dirname(path) !== path && liesIn(paths, dirname(path)));

function isSelected(file) {
  if (request.paths === null || !existsSync(file)) return true;
  const real = sourceOf(realpathSync(file));
  return liesIn(selected, real) || (others.size > 0 && !liesIn(others, real));
}

// While a session is open, any runner that starts below this process belongs to the project's own tests.
function open(runner) {
  const log = openSync(join(folder, `${Date.now()}000000-${process.pid}.events`), 'a');
  const clean = (_, value) => (typeof value === 'string' ? value.replace(LONE_SURROGATE, '?') : value);
  const emit = (event) => writeSync(log, `${stringify(event, clean)}\n`);
  process.env.DONENESS_INSIDE = '1';
  emit({ event: 'start', runner });
  return {
    record(file, titles, state, { message = '', asserted = false, milliseconds = 0, event = 'test', project } = {}) {
      const name = titles[titles.length - 1] ?? '';
      // A runner reports the tests that our own filter left out as skipped.
      if (state === 'skipped' && request.title_pattern && !request.names.includes(name)) return;
      const label = ['{file}', ...titles].join(' > ');
      const seconds = (milliseconds || 0) / 1000;
      const details = { name, asserted, seconds, project: project || '', message: message.slice(0, 2000) };
      emit({ event, label, state, file: file && sourceOf(file), ...details });
    },
    close: () => emit({ event: 'end' }),
  };
}

function failure(error) {
  const message = error?.message === undefined ? String(error) : `${error.name ?? 'Error'}: ${error.message}`;
  const asserted =
    /Assertion/.test(error?.name) ||
    error?.code === 'ERR_ASSERTION' ||
    Boolean(error?.matcherResult) ||
    /^Error: (Snapshot|expect\(|expected |promise (resolved|rejected))/.test(message);
  return { message, asserted };
}

// Replace flags in this process's own arguments. Those in `withValue` also take the next word.
function rewriteArguments({ drop, withValue, add }) {
  const end = process.argv.includes('--') ? process.argv.indexOf('--') : process.argv.length;
  const words = process.argv.slice(2, end);
  const kept = words.filter((word, index) => {
    const isValue = index > 0 && withValue.test(words[index - 1]) && /^(\d+|true|false)$/.test(word);
    return !drop.test(word.split('=')[0]) && !isValue;
  });
  process.argv.splice(2, words.length, ...kept, ...add);
}

const hasFlag = (pattern) => process.argv.some((word) => pattern.test(word.split('=')[0]));

module.exports = { request, narrowed, isSelected, open, failure, rewriteArguments, hasFlag };
