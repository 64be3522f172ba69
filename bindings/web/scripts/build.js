// Builds two packages that share their JavaScript and types: abut, in dist/, whose engine is cut
// down for pages to download, and abut-full, in build/abut-full.
import { execFileSync } from 'node:child_process';
import { copyFileSync, cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';

import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const ROOT = '../..';
const FULL = `${ROOT}/build/abut-full`;
const COMPACT = [
  '-DCMAKE_C_FLAGS_RELEASE=-Oz -DNDEBUG',
  `-DCMAKE_PROJECT_INCLUDE=${process.cwd()}/native/compact.cmake`,
];
const COMPILE = [
  '--target=wasm32-wasi',
  '-std=c17',
  '-Oz',
  '-mbulk-memory',
  '-Wall',
  '-Wextra',
  `-I${ROOT}/include`,
];
const LINK = [
  '-nostartfiles',
  `-Wl,--no-entry,--strip-debug,--stack-first,-z,stack-size=1048576,--max-memory=${2 ** 31}`,
];
/* The lowest addresses are the far end of the stack, which nothing reaches. */
const OPTIMISE = [
  '-Oz',
  '--low-memory-unused',
  '--zero-filled-memory',
  '--strip-debug',
  '--strip-producers',
  '--strip-target-features',
];
/* Laying the control flow out anew is slow, and saves a kilobyte of the download. */
const SQUEEZE = ['--flatten', '--rereloop', '-Oz', '-Oz'];

/** @type {(command: string, args: string[], input?: string) => void} */
function run(command, args, input = '') {
  try {
    execFileSync(command, args, { input, stdio: ['pipe', 'pipe', 'inherit'] });
  } catch (error) {
    const { stdout, message } = /** @type {Error & {stdout?: Buffer}} */ (error);
    console.error(`${stdout?.toString() ?? ''}${message}`);
    process.exit(1);
  }
}

/** Loads a TypeScript module of the package. @type {(path: string) => Promise<unknown>} */
async function load(path) {
  const { outputFiles } = await build({
    absWorkingDir: process.cwd(),
    entryPoints: [path],
    bundle: true,
    format: 'esm',
    write: false,
  });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

/** Has the C compiler confirm each size and offset that the JavaScript relies on. */
async function checkStructs() {
  const structs = /** @type {typeof import('../src/structs.js')} */ (await load('src/structs.ts'));
  const claims = Object.values(structs).flatMap(({ name, size, offsets }) => [
    `sizeof(${name}) == ${size}`,
    ...Object.entries(offsets).map(([key, offset]) => {
      const field = key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);
      return `offsetof(${name}, ${field}) == ${offset}`;
    }),
  ]);
  const source = claims.map((claim) => `_Static_assert(${claim}, "src/structs.ts");`).join('\n');
  run('clang', [...COMPILE, '-include', 'abut/abut.h', '-fsyntax-only', '-xc', '-'], source);
}

/** @type {(folder: string, options: string[], functions: readonly string[], passes: string[], output: string) => Promise<void>} */
async function buildEngine(folder, options, functions, passes, output) {
  run('cmake', [
    '-S',
    ROOT,
    '--preset',
    'wasm',
    '-B',
    folder,
    '-G',
    'Ninja',
    '--log-level=NOTICE',
    ...options,
  ]);
  run('cmake', ['--build', folder, '--target', 'abut_static', '-j', `${availableParallelism()}`]);
  const linked = `${folder}/linked.wasm`;
  const exports = functions.map((name) => `-Wl,--export=${name}`);
  run('clang', [
    ...COMPILE,
    'native/exports.c',
    `${folder}/libabut.a`,
    ...LINK,
    ...exports,
    '-o',
    linked,
  ]);
  run('wasm-opt', [linked, ...OPTIMISE, ...passes, '-o', output]);
  /* Fails if the engine has come to need something that a page lacks. */
  await WebAssembly.instantiate(readFileSync(output), native.imports);
}

/** Joins the declarations of the modules that api.ts names, since one file packs smaller. */
function buildTypes() {
  run('npx', ['tsc', '-p', 'src']);
  /** @type {(name: string) => string} */
  const read = (name) => readFileSync(`${ROOT}/build/web-types/${name}.d.ts`, 'utf8');
  const api = read('api');
  const names = new Set(Array.from(api.matchAll(/'\.\/(.+)\.js'/g), ([, name]) => name));
  const modules = [...names].map((name) => {
    const text = read(name).replace(/^(import .*|export {};)\n/gm, '');
    return api.includes(`* from './${name}.js'`) ? text : text.replace(/^export /gm, '');
  });
  const exports = api.replace(/^export type \*.*\n| from '.+'/gm, '');
  writeFileSync('dist/api.d.ts', [...modules, exports].join(''));
}

async function buildScripts() {
  for (const folder of ['dist', FULL]) rmSync(folder, { recursive: true, force: true });
  await build({
    absWorkingDir: process.cwd(),
    entryPoints: ['src/node.ts', 'src/browser.ts'],
    outdir: 'dist',
    chunkNames: 'abut',
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    external: ['node:fs'],
  });
  buildTypes();
  copyFileSync(`${ROOT}/LICENSE`, 'dist/LICENSE');

  cpSync('dist', `${FULL}/dist`, { recursive: true });
  const readme = readFileSync('README.md', 'utf8')
    .replace('# abut', '# abut-full')
    .replaceAll("from 'abut'", "from 'abut-full'");
  writeFileSync(`${FULL}/README.md`, readme);
  /** @type {unknown} */
  const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
  const changes = { name: 'abut-full', scripts: undefined, devDependencies: undefined };
  writeFileSync(
    `${FULL}/package.json`,
    JSON.stringify(Object.assign({}, manifest, changes), null, 2),
  );
}

const native = /** @type {typeof import('../src/native.js')} */ (await load('src/native.ts'));
await checkStructs();
await buildScripts();
await buildEngine(
  `${ROOT}/build/wasm-compact`,
  COMPACT,
  native.FUNCTIONS,
  SQUEEZE,
  'dist/abut.wasm',
);
await buildEngine(
  `${ROOT}/build/wasm`,
  [],
  [...native.FUNCTIONS, ...native.FULL_FUNCTIONS],
  [],
  `${FULL}/dist/abut.wasm`,
);
