// Drawing an agent's terminal from its frames.

/** @typedef {"Default" | {Indexed: number} | {Rgb: [number, number, number]}} Colour */
/** @typedef {{fg: Colour, bg: Colour, attributes: number}} Look */
/** @typedef {{size: {rows: number}, rows: Array<[number, Array<[Look, string]>]>}} Frame */

/** The numbers of these attributes in an SGR sequence, which are also their bits in a look. */
const SGR = { bold: 1, dim: 2, italic: 3, underline: 4, inverse: 7, hidden: 8, strike: 9 };

/** @param {Frame} frame */
export function drawFrame({ size, rows }) {
  const screen = document.getElementById("screen");
  if (!screen) return;
  if (screen.children.length !== size.rows) {
    screen.replaceChildren(...Array.from({ length: size.rows }, () => document.createElement("div")));
  }
  for (const [at, runs] of rows) screen.children[at]?.replaceChildren(...runs.map(span));
}

/** @param {[Look, string]} run */
function span([look, text]) {
  const has = (/** @type {number} */ sgr) => (look.attributes & (1 << sgr)) !== 0;
  const colours = [css(look.fg, "var(--fg)"), css(look.bg, "var(--bg)")];
  const [color, background] = has(SGR.inverse) ? colours.reverse() : colours;
  const span = document.createElement("span");
  span.textContent = text;
  Object.assign(span.style, {
    color: has(SGR.hidden) ? "transparent" : color,
    background,
    opacity: has(SGR.dim) ? "0.6" : "",
    fontWeight: has(SGR.bold) ? "bold" : "",
    fontStyle: has(SGR.italic) ? "italic" : "",
    textDecoration: `${has(SGR.underline) ? "underline" : ""} ${has(SGR.strike) ? "line-through" : ""}`,
  });
  return span;
}

/**
 * @param {Colour} colour
 * @param {string} usual
 */
function css(colour, usual) {
  if (colour === "Default") return usual;
  if ("Rgb" in colour) return `rgb(${colour.Rgb.join(" ")})`;
  // Sixteen named colours, then a cube with six levels a side, then a ramp of greys.
  const index = colour.Indexed;
  if (index < 16) return `var(--c${index % 8})`;
  const levels = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + 40 * level);
  return `rgb(${(index < 232 ? levels : Array(3).fill(8 + 10 * (index - 232))).join(" ")})`;
}
