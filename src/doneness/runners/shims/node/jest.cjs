// Adds itself to Jest's arguments, and is then loaded by Jest as a reporter.
'use strict';
const { stripVTControlCharacters: plain = String } = require('util');
const { request, narrowed, open, rewriteArguments, hasFlag } = require('./session.cjs');

const STATES = { passed: 'passed', failed: 'failed' };
const ASSERTION = /^\s*(\w*Error: )?(expect[.(]|assert[.(])|^\w*AssertionError|Snapshot name|snapshot was not written/;
let session;

class Reporter {
  static install() {
    if (hasFlag(/^(--(version|help|init|listTests|showConfig|clearCache)|-[vh])$/)) return;
    session = open('jest');
    const flags = ['watch', 'watchAll', 'ci', 'bail', 'updateSnapshot', 'update-snapshot', 'onlyFailures'];
    const add = ['--ci', '--watchAll=false', `--bail=${Number(request.stop_at_failure)}`];
    add.push(...(hasFlag(/^--reporters$/) ? [] : ['--reporters=default']), `--reporters=${__filename}`);
    if (narrowed) {
      flags.push('coverage', 'collectCoverage', 'passWithNoTests');
      add.push('--coverage=false', '--passWithNoTests');
      if (!hasFlag(/^(--filter|--shard)$/)) add.push(`--filter=${require.resolve('./jest-filter.cjs')}`);
      if (request.title_pattern && !hasFlag(/^(-t|--testNamePattern)$/)) add.push(`-t=${request.title_pattern}`);
    }
    const drop = new RegExp(`^(-[ubf]|--(${flags.join('|')}))$`);
    rewriteArguments({ drop, withValue: drop, add });
    // With no test to run, or a bad configuration, Jest exits before it makes a reporter.
    process.on('exit', () => Reporter.started || session.close());
  }

  onRunStart() {
    Reporter.started = true;
  }

  onTestResult({ context }, { testFilePath: file, testResults, testExecError, failureMessage }) {
    const project = context.config.id ?? context.config.name;
    for (const test of testResults) {
      const message = plain(test.failureMessages?.[0] ?? '').split(/\n\s+at /)[0];
      const asserted = test.failureDetails?.some((detail) => detail?.matcherResult) || ASSERTION.test(message);
      const state = test.failing && test.status === 'passed' ? 'skipped' : (STATES[test.status] ?? 'skipped');
      const details = { message, asserted, project, milliseconds: test.duration };
      session.record(file, [...test.ancestorTitles, test.title], state, details);
    }
    if (testExecError) {
      const message = plain(testExecError.message || failureMessage || '');
      session.record(file, [], testResults.length ? 'failed' : 'broken', { message, project });
    }
  }

  onRunComplete() {
    session.close();
  }
}

module.exports = Reporter;
