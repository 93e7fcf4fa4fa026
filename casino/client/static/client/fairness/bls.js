// Checking a BLS signature in G1, as drand's quicknet makes them. WebCrypto has no pairings.
// It only verifies public values, so it is written to be read, and takes a second.

import { A, B, COFACTOR, G2_GENERATOR, ORDER, P, X_DENOMINATOR, X_NUMERATOR, Y_DENOMINATOR, Y_NUMERATOR, Z } from "./bls-constants.js";

// `publicKey` is one that the caller trusts. The others may be anything.
export async function isSigned(publicKey, message, domain, signature) {
  const signed = /^[0-9a-f]{96}$/.test(signature) && readG1(signature);
  if (!signed || times(signed, ORDER) !== null) return false;
  const hashed = await hashToG1(message, domain);
  const product = multiply(miller(signed, readG2(G2_GENERATOR)), miller([hashed[0], mod(-hashed[1])], readG2(publicKey)));
  return repeated(product, (P ** 12n - 1n) / ORDER, multiply, ONE).every((part, index) => part === ONE[index]);
}

export const bytesOf = (hex) => Uint8Array.from(hex.match(/../g), (pair) => parseInt(pair, 16));
export const hexOf = (bytes) => [...bytes].map((byte) => byte.toString(16).padStart(2, "0")).join("");
export const hash = async (...parts) => new Uint8Array(await crypto.subtle.digest("SHA-256", Uint8Array.from(parts.flatMap((part) => [...part]))));

// Numbers modulo P.

const mod = (n) => ((n % P) + P) % P;
const repeated = (value, count, join, none) => [...count.toString(2)].reduce((sum, bit) => {
  const twice = join(sum, sum);
  return bit === "1" ? join(twice, value) : twice;
}, none);
const power = (n, exponent) => repeated(mod(n), exponent, (a, b) => (a * b) % P, 1n);
const divide = (a, b) => mod(a * power(b, P - 2n));
const isHigh = (n) => n > P / 2n;

function squareRoot(n) {
  const root = power(n, (P + 1n) / 4n);
  return mod(root * root - n) === 0n ? root : null;
}

// Points of y² = x³ + 4 are [x, y], and null is the one at infinity.

const isOpposite = ([x1, y1], [x2, y2]) => x1 === x2 && mod(y1 + y2) === 0n;
const slopeOf = ([x1, y1], [x2, y2]) => (x1 === x2 ? divide(3n * x1 * x1, 2n * y1) : divide(y2 - y1, x2 - x1));
const times = (point, count) => repeated(point, count, add, null);

function add(one, other, slope) {
  if (!one || !other) return one ?? other;
  if (isOpposite(one, other)) return null;
  slope ??= slopeOf(one, other);
  const x = mod(slope * slope - one[0] - other[0]);
  return [x, mod(slope * (one[0] - x) - one[1])];
}

// The top three bits say that it is compressed, that it is at infinity, and that y is the higher of the two.
const unpacked = (hex) => [BigInt(`0x${hex}`) >> 381n, BigInt(`0x${hex}`) % 2n ** 381n];

function readG1(hex) {
  const [flags, x] = unpacked(hex);
  const y = flags >> 1n === 2n && x < P ? squareRoot(x ** 3n + 4n) : null;
  return y === null ? null : [x, isHigh(y) === (flags === 5n) ? y : mod(-y)];
}

// On y² = x³ + 4 + 4i, where each coordinate is a pair: its real part and its imaginary one.
function readG2(hex) {
  const [[flags, b], a] = [unpacked(hex.slice(0, 96)), BigInt(`0x${hex.slice(96)}`)];
  const [c, d] = [a ** 3n - 3n * a * b * b + 4n, 3n * a * a * b - b ** 3n + 4n];
  const norm = squareRoot(c * c + d * d);
  const real = squareRoot(divide(c + norm, 2n)) ?? squareRoot(divide(c - norm, 2n));
  const y = [real, divide(d, 2n * real)];
  return [[a, b], isHigh(y[1]) === (flags === 5n) ? y : y.map((part) => mod(-part))];
}

// The pairing's values are polynomials in w, lowest power first, with w¹² = 2w⁶ − 2 and so i = w⁶ − 1.

const ONE = [1n, ...Array(11).fill(0n)];

function multiply(one, other) {
  const product = Array(23).fill(0n);
  one.forEach((a, i) => other.forEach((b, j) => (product[i + j] += a * b)));
  for (let degree = 22; degree >= 12; degree--) {
    product[degree - 6] += 2n * product[degree];
    product[degree - 12] -= 2n * product[degree];
  }
  return product.slice(0, 12).map(mod);
}

// Miller's loop, for the Tate pairing. Vertical lines are left out, since the final power turns them into 1.
function miller(point, [x, y]) {
  let [value, at] = [ONE, point];
  function step(other) {
    if (isOpposite(at, other)) return;
    const slope = slopeOf(at, other);
    const line = [y[0] - y[1], slope * (x[1] - x[0]), 0n, slope * at[0] - at[1], 0n, 0n, y[1], -slope * x[1], 0n, 0n, 0n, 0n];
    [value, at] = [multiply(value, line), add(at, other, slope)];
  }
  for (const bit of ORDER.toString(2).slice(1)) {
    value = multiply(value, value);
    step(at);
    if (bit === "1") step(point);
  }
  return value;
}

// RFC 9380: expand_message_xmd gives two numbers, each of which the simplified SWU map and an isogeny take to the curve.
async function hashToG1(message, domain) {
  const tag = [...new TextEncoder().encode(domain), domain.length];
  const first = await hash(new Uint8Array(64), message, [0, 128, 0], tag);
  const blocks = [await hash(first, [1], tag)];
  while (blocks.length < 4) blocks.push(await hash(blocks.at(-1).map((byte, index) => byte ^ first[index]), [blocks.length + 1], tag));
  const [one, other] = [0, 2].map((index) => toCurve(mod(BigInt(`0x${hexOf(blocks[index])}${hexOf(blocks[index + 1])}`))));
  return times(add(one, other), COFACTOR);
}

function toCurve(u) {
  const shift = mod(Z * u * u);
  const firstTry = divide(-B * (shift * shift + shift + 1n), A * (shift * shift + shift));
  const rootAt = (x) => squareRoot(x ** 3n + A * x + B);
  const x = rootAt(firstTry) === null ? mod(shift * firstTry) : firstTry;
  const y = rootAt(x) % 2n === u % 2n ? rootAt(x) : -rootAt(x);
  const at = (polynomial) => polynomial.reduceRight((sum, coefficient) => (sum * x + coefficient) % P, 0n);
  return [divide(at(X_NUMERATOR), at(X_DENOMINATOR)), divide(y * at(Y_NUMERATOR), at(Y_DENOMINATOR))];
}
