// The provably fair stream, on WebCrypto. Nothing in this folder calls the API.

const WORDS = 1n << 64n;
const bytes = (text) => new TextEncoder().encode(text);
const hex = (buffer) => Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join("");

export const sha256 = async (text) => hex(await crypto.subtle.digest("SHA-256", bytes(text)));

// Sorted keys and no whitespace. Keys are ASCII in every document, so the default order is right.
export function canonical(value) {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  return `{${Object.keys(value).sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(",")}}`;
}

export const range = (first, count) => Array.from({ length: count }, (_, index) => first + index);
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export class Stream {
  cursor = 0;
  sealed = null; // the first seal made, if any

  static async open({ server_seed, client_seed, nonce }) {
    const key = await crypto.subtle.importKey("raw", bytes(server_seed), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
    return new Stream((suffix) => crypto.subtle.sign("HMAC", key, bytes(`${client_seed}-${nonce}-${suffix}`)));
  }

  constructor(sign) {
    this.sign = sign;
  }

  async word() {
    return new DataView(await this.sign(this.cursor++)).getBigUint64(0);
  }

  async below(n) {
    for (;;) {
      const product = (await this.word()) * BigInt(n);
      if (product % WORDS >= WORDS % BigInt(n)) return typeof n === "bigint" ? product / WORDS : Number(product / WORDS);
    }
  }

  async weighted(weights) {
    let point = await this.below(sum(weights));
    return weights.findIndex((weight) => (point -= weight) < 0);
  }

  async take(items, count) {
    const [pool, taken] = [[...items], []];
    while (taken.length < count) {
      const index = await this.below(pool.length);
      taken.push(pool[index]);
      pool[index] = pool.at(-1);
      pool.pop();
    }
    return taken;
  }

  async seal(options) {
    const seal = hex(await this.sign(JSON.stringify(options)));
    this.sealed ??= seal;
    return seal;
  }
}

// One after another, since each draw moves the stream on.
export async function repeat(count, draw) {
  const results = [];
  while (results.length < count) results.push(await draw(results.length));
  return results;
}

// stake × multiplier ÷ divisor, exactly.
export const share = (stake, multiplier, divisor) => Number(BigInt(stake) * BigInt(multiplier) / BigInt(divisor));
