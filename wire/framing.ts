import { Packr } from "msgpackr/pack";
import { Unpackr } from "msgpackr/unpack";

export const MAX_FRAME_BYTES = 16 * 1024 * 1024;
const HEADER_BYTES = 4;

// Without records, any msgpack reader can follow.
const packr = new Packr({ useRecords: false });
const unpackr = new Unpackr({ useRecords: false });

export const encode = (message: unknown): Buffer => packr.pack(message);
export const decode = (bytes: Uint8Array): unknown => unpackr.unpack(bytes);

export function frame(body: Uint8Array): Buffer {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32BE(body.length);
  return Buffer.concat([header, body]);
}

/** Returns a function that takes bytes as they arrive. It throws on an oversized frame or bad msgpack. */
export function frameReader(onMessage: (message: unknown) => void): (chunk: Buffer) => void {
  let chunks: Buffer[] = [];
  let held = 0;
  let needed = HEADER_BYTES;
  return (chunk) => {
    chunks.push(chunk);
    held += chunk.length;
    if (held < needed) return;
    let bytes = Buffer.concat(chunks);
    for (;;) {
      needed = HEADER_BYTES + (bytes.length < HEADER_BYTES ? 0 : bytes.readUInt32BE());
      if (needed > HEADER_BYTES + MAX_FRAME_BYTES) throw new Error("a frame is over 16 MiB");
      if (bytes.length < needed) break;
      onMessage(decode(bytes.subarray(HEADER_BYTES, needed)));
      bytes = bytes.subarray(needed);
    }
    chunks = [bytes];
    held = bytes.length;
  };
}
