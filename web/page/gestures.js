// What a pair of squares can mean, before the server has judged it.

/** The moves from one square to another: several for a promotion. A king also castles onto its rook. @param {LegalMove[]} legal @param {string} squares As in e1h1. */
export function meant(legal, squares) {
  const ontoRook = (/** @type {LegalMove} */ { uci, san }) =>
    san.startsWith("O-O") && `${uci.slice(0, 2)}${san.startsWith("O-O-O") ? "a" : "h"}${uci[1]}`;
  return legal.filter((move) => move.uci.startsWith(squares) || ontoRook(move) === squares);
}

/** Whether the piece could make the move on some board, which is all that a premove needs. @param {string} letter @param {string} from @param {string} to */
export function couldReach(letter, from, to) {
  const [files, ranks] = [0, 1].map((axis) => to.charCodeAt(axis) - from.charCodeAt(axis));
  const [across, up, isWhite] = [Math.abs(files), Math.abs(ranks), letter < "a"];
  const [ahead, rank] = isWhite ? [ranks, Number(from[1])] : [-ranks, 9 - Number(from[1])];
  const [diagonal, straight] = [across === up, across * up === 0];
  const reaches = {
    p: (ahead === 1 && across <= 1) || (ahead === 2 && across === 0 && rank === 2),
    n: across * up === 2,
    b: diagonal,
    r: straight,
    q: diagonal || straight,
    k: Math.max(across, up) === 1 || (up === 0 && rank === 1 && from[0] === "e" && "acgh".includes(to[0])),
  };
  return from !== to && Boolean(reaches[/** @type {keyof typeof reaches} */ (letter.toLowerCase())]);
}
