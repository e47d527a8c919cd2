import { Packr } from "msgpackr/pack";
import { Unpackr } from "msgpackr/unpack";

// Records keep objects and Maps apart. Bundled strings are decoded natively, all at once.
const options = { useRecords: true, mapsAsObjects: false, bundleStrings: true };
const packr = new Packr(options);
const unpackr = new Unpackr(options);

/** A copy, since posting a slice would clone the packer's whole buffer. */
export const pack = (value: unknown) => new Uint8Array(packr.pack(value));

export const unpack = (body: Uint8Array): unknown =>
  unpackr.unpack(Buffer.from(body.buffer, body.byteOffset, body.length));
