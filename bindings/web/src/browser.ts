/* The entry for pages and workers. It does not stream, which would fail on a server that does not
   know the media type. */
import { attach, imports } from './native.js';

const response = await fetch(new URL('./abut.wasm', import.meta.url));
if (!response.ok) throw new Error(`abut cannot load ${response.url}: status ${response.status}`);
attach((await WebAssembly.instantiate(await response.arrayBuffer(), imports)).instance);

export * from './api.js';
