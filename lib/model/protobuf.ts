// As much of the format as jj's own files need: numbers, and fields with a length.

const LENGTH_PREFIXED = 2;

/** Where a field lies in its message. A number has no body. */
export interface Field {
  number: number;
  /** The number itself, or the body's length. */
  value: number;
  start: number;
  body: number;
  end: number;
}

export function fieldsOf(message: Buffer, from = 0, to = message.length): Field[] {
  const fields: Field[] = [];
  let at = from;
  const readVarint = () => {
    let value = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
      byte = message.readUInt8(at++);
      value += (byte % 128) * scale;
    }
    return value;
  };
  while (at < to) {
    const start = at;
    const tag = readVarint();
    const value = readVarint();
    const body = at;
    if (tag % 8 === LENGTH_PREFIXED) at += value;
    else if (tag % 8 !== 0) at = Number.POSITIVE_INFINITY;
    if (at > to) throw new RangeError("not a file that jj is known to write");
    fields.push({ number: tag >> 3, value, start, body, end: at });
  }
  return fields;
}

export const bodiesOf = (message: Buffer, wanted: number) =>
  fieldsOf(message).flatMap(({ number, body, end }) =>
    number === wanted ? message.subarray(body, end) : [],
  );

export const bodyOf = (message: Buffer, wanted: number) => bodiesOf(message, wanted)[0] ?? Buffer.of();

export const numberOf = (message: Buffer, wanted: number) =>
  fieldsOf(message).find(({ number }) => number === wanted)?.value ?? 0;

/** Bytes as Latin-1 text, which joins far faster than many small buffers do. */
export type Encoded = string;

function varint(value: number): Encoded {
  let text = "";
  for (let rest = value; ; rest = Math.floor(rest / 128)) {
    if (rest < 128) return text + String.fromCharCode(rest);
    text += String.fromCharCode((rest % 128) + 128);
  }
}

export const numberField = (number: number, value: number): Encoded => varint(number << 3) + varint(value);

export const fieldWith = (number: number, body: Encoded = ""): Encoded =>
  varint((number << 3) | LENGTH_PREFIXED) + varint(body.length) + body;

export const encoded = (text: string, as: "utf8" | "hex" = "utf8"): Encoded =>
  Buffer.from(text, as).toString("latin1");

export const bytesOf = (text: Encoded) => Buffer.from(text, "latin1");
