// Hear Mocha by its runner's events, whatever reporter the command names.
'use strict';
const { existsSync, readFileSync } = require('fs');
const { request, narrowed, isSelected, open, failure } = require('./session.cjs');

exports.install = (script) => {
  const stem = script.replace(/(bin|lib[\\/]cli)[\\/][^\\/]+$/, 'lib/mocha');
  const Mocha = require([`${stem}.cjs`, `${stem}.js`].find(existsSync));
  const { loadFilesAsync, run } = Mocha.prototype;
  let session;
  let owner;

  // The first instance is the command's; any other belongs to the project's own tests.
  function adopt(mocha) {
    if (owner) return owner === mocha;
    [owner, session] = [mocha, open('mocha')];
    // Files that are not tests, such as those given with --file, may set things up for the others.
    const setsUp = (file) => !/\b(describe|it|test|suite)\b\s*[.(]/.test(readFileSync(file, 'utf8'));
    if (narrowed) mocha.files = mocha.files.filter((file) => isSelected(file) || setsUp(file));
    return true;
  }

  Mocha.prototype.loadFilesAsync = async function (...args) {
    const ours = adopt(this);
    try {
      return await loadFilesAsync.apply(this, args);
    } catch (error) {
      if (ours) {
        const file = this.files.find((name) => String(error?.stack).includes(name)) ?? '';
        session.record(file, file ? [] : ['mocha'], 'broken', failure(error));
        session.close();
      }
      throw error;
    }
  };

  Mocha.prototype.run = function (...args) {
    if (!adopt(this)) return run.apply(this, args);
    const setBail = (suite) => [suite.bail(request.stop_at_failure), suite.suites.forEach(setBail)];
    setBail(this.suite);
    if (request.title_pattern && !this.options.grep) this.grep(new RegExp(request.title_pattern));
    const record = (state) => (test, error) =>
      session.record(test.file ?? test.parent?.file ?? '', test.titlePath(), state, {
        milliseconds: test.duration,
        ...(error && failure(error)),
      });
    const runner = run.apply(this, args);
    runner.on('pass', record('passed')).on('fail', record('failed')).on('pending', record('skipped'));
    return runner.prependListener('end', session.close);
  };
};
