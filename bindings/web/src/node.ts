/* Node's entry. It does not await, so that CommonJS can require it too. */
import { readFileSync } from 'node:fs';

import { attach, imports } from './native.js';

const code = readFileSync(new URL('./abut.wasm', import.meta.url));
attach(new WebAssembly.Instance(new WebAssembly.Module(code), imports));

export * from './api.js';
