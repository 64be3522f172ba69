/* Text that remembers its encoding. A byte-order mark stays in the text, and so is written back. */

export interface Text {
  text: string;
  encoding: 'utf-8' | 'utf-16le' | 'utf-16be';
}

export function decode(bytes: Uint8Array): Text {
  const mark = bytes[0] * 256 + bytes[1];
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  try {
    return {
      text: new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes),
      encoding,
    };
  } catch (cause) {
    throw new Error(`the text is not ${encoding.toUpperCase()}: save it as UTF-8`, { cause });
  }
}

export function encode({ text, encoding }: Text): Uint8Array<ArrayBuffer> {
  if (encoding === 'utf-8') return new TextEncoder().encode(text);
  const units = new DataView(new ArrayBuffer(2 * text.length));
  for (let i = 0; i < text.length; i++)
    units.setUint16(2 * i, text.charCodeAt(i), encoding === 'utf-16le');
  return new Uint8Array(units.buffer);
}
