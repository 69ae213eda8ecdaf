// The shapes that a look can name. Each is about 100 wide, around the origin. An arrow and a triangle point along x.

/** @param {number} x @param {number} y @param {number} radius */
const disc = (x, y, radius) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 1 ${2 * radius} 0a${radius} ${radius} 0 1 1 ${-2 * radius} 0Z`;

const FLEECE = [
  disc(-27, -6, 19),
  disc(-9, -15, 19),
  disc(10, -12, 18),
  disc(-19, 7, 17),
  disc(5, 6, 18),
].join("");

/** @type {Record<string, string>} */
const OUTLINES = {
  circle: disc(0, 0, 46),
  square: "M-46 -46H46V46H-46Z",
  triangle: "M50 0L-40 42V-42Z",
  arrow: "M50 0L-45 36L-22 0L-45 -36Z",
  house: "M0 -48L48 -4H36V44H10V14H-10V44H-36V-4H-48Z",
  person: `${disc(0, -35, 14)}M-13 -19H13L32 8L24 14L12 -1V14L21 48H8L0 22L-8 48H-21L-12 14V-1L-24 14L-32 8Z`,
  sheep: `${FLEECE}M-28 14h9v27h-9ZM5 14h9v27h-9ZM22 -24L35 -28L50 -10L45 -2L26 -4Z`,
  wolf:
    "M-50 14L-42 -6L-28 -15L12 -17L21 -26L23 -42L32 -30L37 -26L52 -17L49 -10L34 -7L24 7L24 38H15L11 12" +
    "L-12 9L-20 22L-18 38H-27L-32 18L-31 -1L-39 8Z",
};

const PATHS = new Map(Object.entries(OUTLINES).map(([name, path]) => [name, new Path2D(path)]));

/** A name that is not known gives a circle. @param {string} name */
export const pathOf = (name) => PATHS.get(name) ?? new Path2D(OUTLINES.circle);

/** Whether it is turned to its heading. @param {string} name */
export const turns = (name) => name === "arrow" || name === "triangle";
