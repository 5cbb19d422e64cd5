// Node loads this first in every process of an observed run.
'use strict';
const fs = require('fs');

const RUNNERS = [
  [/[\\/]vitest[\\/](vitest\.mjs|dist[\\/]cli(-wrapper)?\.m?js)$/, './vitest.cjs'],
  [/[\\/](jest(-cli)?[\\/]bin[\\/]jest|(react-scripts|craco[\\/]dist)[\\/]scripts[\\/]test)\.js$/, './jest.cjs'],
  [/[\\/]mocha[\\/](bin[\\/]_?mocha(\.js)?|lib[\\/]cli[\\/]cli\.js)$/, './mocha.cjs'],
];

const LINTER = /[\\/]node_modules[\\/](eslint|prettier|xo|(semi|ts-|neo)?standard|@biomejs[\\/]biome|oxlint|oxfmt|dprint|jshint|tslint|stylelint|tsd|knip|publint)[\\/]/;
const isLinter = (script) => LINTER.test(script) || (/[\\/]tsc$/.test(script) && process.argv.includes('--noEmit'));

const folder = process.env.DONENESS_LISTENER;
if (folder && fs.existsSync(folder)) {
  const script = process.argv[1] && fs.existsSync(process.argv[1]) ? fs.realpathSync(process.argv[1]) : '';
  if (!process.env.DONENESS_INSIDE && require('worker_threads').isMainThread) {
    if (process.env.DONENESS_TESTS_ONLY && isLinter(script)) process.exit(0);
    const [, shim = './node-test.cjs'] = RUNNERS.find(([pattern]) => pattern.test(script)) ?? [];
    try {
      require(shim).install(script);
    } catch (error) {
      // A version that we do not know must still run, and is judged as an unknown command.
      console.error(`doneness cannot hear this runner: ${error.message}`);
    }
  }
  require('./loaded.cjs').install(folder);
}
