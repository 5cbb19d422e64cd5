// Adds a reporter to Vitest's arguments. The reporter also steers the run, since it is handed the live configuration.
'use strict';
const { mkdirSync, writeFileSync } = require('fs');
const { join } = require('path');
const { request, narrowed, isSelected, open, failure, rewriteArguments, hasFlag } = require('./session.cjs');

const STATES = { pass: 'passed', fail: 'failed' };
let session;
let started = false;

exports.install = () => {
  if (/^(list|init|bench)$/.test(process.argv[2]) || hasFlag(/^(--version|--help|-[vh])$/)) return;
  session = open('vitest');
  if (/^(watch|dev)$/.test(process.argv[2])) process.argv[2] = 'run';
  const drop = new RegExp(`^(-[wu]|--(watch|update|run|ui|bail${narrowed ? '|coverage(\\.enabled)?' : ''}))$`);
  const add = ['--run', ...(hasFlag(/^--reporters?$/) ? [] : ['--reporter=default'])];
  add.push(`--reporter=${reporterFile()}`, ...(narrowed ? ['--coverage.enabled=false'] : []));
  rewriteArguments({ drop, withValue: drop, add });
  process.on('exit', (code) => started || (code === 0 && !narrowed) || session.close());
};

// Vite refuses to load a file outside the project, but leaves any module under node_modules to Node.
function reporterFile() {
  const folder = join(process.env.DONENESS_LISTENER, 'node_modules');
  const file = join(folder, `reporter-${process.pid}.mjs`);
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, "export default globalThis[Symbol.for('doneness.vitest')];");
  globalThis[Symbol.for('doneness.vitest')] = Reporter;
  return file;
}

class Reporter {
  onInit(vitest) {
    for (const { config } of [vitest, ...vitest.projects]) {
      config.bail = Number(request.stop_at_failure);
      if (config.snapshotOptions) config.snapshotOptions.updateSnapshot = 'none';
      if (narrowed) config.passWithNoTests = true;
      if (request.title_pattern) config.testNamePattern ??= new RegExp(request.title_pattern);
    }
    // Shards are cut from the files found, so fewer files would move the selected ones to another shard.
    if (narrowed && !vitest.config.shard) vitest.projects.forEach(narrow);
  }

  onPathsCollected(paths) {
    started ||= paths?.length > 0;
  }

  onTestRunStart(specifications) {
    this.onPathsCollected(specifications);
  }

  // Vitest 3 calls both of these; earlier versions know only the first, and later ones only the second.
  onFinished(files = [], errors = []) {
    if (this.finished) return;
    this.finished = true;
    const complete = files.map((file) => record(file, file, [])).every(Boolean);
    for (const error of errors) {
      session.record(error.VITEST_TEST_PATH ?? '', ['unhandled error'], 'failed', failure(error));
    }
    if (complete || errors.length || request.stop_at_failure) session.close();
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }
}

function narrow(project) {
  const glob = project.globTestFiles.bind(project);
  const keep = (files) => files.filter(isSelected);
  project.globTestFiles = async (...args) => {
    const found = await glob(...args);
    if (Array.isArray(found)) return keep(found);
    return Object.fromEntries(Object.entries(found).map(([kind, files]) => [kind, keep(files)]));
  };
}

// Returns whether every test below this task came to an end.
function record(file, task, titles) {
  const { state, errors = [], duration: milliseconds } = task.result ?? {};
  const why = errors.length && state === 'fail' ? failure(errors[0]) : undefined;
  const details = { milliseconds, project: file.projectName, ...why };
  if (task.tasks) {
    if (why) session.record(file.filepath, titles, task.tasks.length ? 'failed' : 'broken', details);
    return task.tasks.map((child) => record(file, child, [...titles, child.name])).every(Boolean) || Boolean(why);
  }
  if (!STATES[state] && state !== 'skip' && task.mode === 'run') return false;
  const outcome = task.fails && state === 'pass' ? 'skipped' : (STATES[state] ?? 'skipped');
  session.record(file.filepath, titles, outcome, details);
  return true;
}
