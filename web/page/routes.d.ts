// What the routes answer, as far as the page reads it. See docs/routes.md.

type Color = "white" | "black";
type Move = { uci: string; san: string };
type LegalMove = Move & { fen: string; check: string | null };
type OpeningName = { eco: string; name: string } | null;
type Position = {
  fen: string;
  turn: Color;
  check: string | null;
  moves: Move[];
  legal: LegalMove[];
  ending: string | null;
  opening: OpeningName;
};
type Imported = {
  fen: string;
  comment: string;
  moves: (Move & { parent: number | null; sign: string; preface: string; comment: string })[];
};
type Prediction = {
  moves: (Move & { probability: number })[];
  outcome: { win: number; draw: number; loss: number } | null;
};
type ExploredMove = Move & {
  probability: number;
  by_rating: number[];
  score: number;
  mate: number | null;
  objective: number;
  practical: number;
  is_sound: boolean;
  book: { games: number } | null;
  best_reply: string | null;
  reply_mistake_chance: number;
  is_trap: boolean;
  sets_trap: boolean;
};
type Exploration = { ratings: number[]; moves: ExploredMove[]; sharpness: Record<Color, number> };

type Clock = { base: number; increment: number };
type Ending = { result: string; reason: string };
type Sitting = {
  id: string;
  revision: number;
  opponent: string;
  against: string | null;
  elo: number | null;
  color: Color;
  clock: Clock | null;
  seconds: (Record<Color, number> & { running: boolean }) | null;
  fen: string;
  opening: string[];
  position: Position;
  ending: Ending | null;
  offers_draw: boolean;
  adapts_from: number | null;
  pgn: string;
};

/** A row of a list. One with an `error` has nothing else. */
type Listed<T> = T & { id: string; error?: string };
type GameRow = Listed<{
  began: number;
  against: string | null;
  opponent: string;
  elo: number | null;
  color: Color;
  plies: number;
  ending: Ending | null;
}>;
type Opponent = Listed<{ name: string; rating: number | null; games: number }>;
type ReviewRow = Listed<{ made: number; player: string; games: number; mistakes: number }>;

type Study = Listed<{ name: string; revision: number; changed: number; pgn: string }>;
type PreparationRow = Listed<{ made: number; player: string; color: Color; repertoire: string | null }>;

type Name = { name: string; games: number; is_on_lichess: boolean };
type Overview = { games: number; accounts: Name[]; opponents: Name[] };
type CollectedGame = {
  id: number;
  color: Color;
  opponent: string;
  opponent_rating: number | null;
  result: "won" | "drawn" | "lost" | null;
  speed: string | null;
  time_control: string | null;
  opening: string | null;
  date: string;
  plies: number;
};

type Upload = {
  id: string;
  games: number;
  players: { name: string; games: number }[];
  skipped: Record<string, number>;
  warnings: string[];
};
type Job = {
  kind: "fit" | "review" | "import" | "puzzles" | "scout";
  name: string;
  state: "running" | "done" | "cancelled" | "failed";
  done: number;
  total: number | null;
  passes: number;
  downloaded: number;
  result: string | null;
  error: string | null;
};

type GoingWrong = { elo: number; share: number };
type Mistake = {
  game: number;
  ply: number;
  fen: string;
  played: string;
  better: string;
  loss: number;
  chances: [number, number];
  kind: string;
  explanation?: string;
  count: number;
  peers: GoingWrong;
  stronger: GoingWrong;
  by_rating: GoingWrong[];
  accepted: string[];
  line: string[];
  punishment: string[];
  ending: string | null;
  played_san: string;
  better_san: string;
  line_san: string;
  punishment_san: string;
  white: string;
  black: string;
};
type PeerRow = {
  name: string;
  loss: number | null;
  expected: number | null;
  interval: [number, number] | null;
  verdict: string;
};
type Branch = Move & { own: boolean; games: number; score: number | null; replies: Branch[] };
type Example = {
  game: number;
  fen: string;
  moves: string[];
  played_san: string;
  color: Color;
  opponent: string;
  mistake: Mistake | null;
};
type Finding = {
  claim: string;
  evidence: string;
  advice: string;
  motif: string | null;
  positions?: Example[];
};
type Month = { month: string; loss: number; expected: number };
type Misplayed = { moves: string; reached: number; misplayed: number; mistake: Mistake };
type Review = {
  player: string;
  rating: number;
  rating_from: string;
  games: number;
  skipped: Record<string, number>;
  mistakes: Mistake[];
  peers: PeerRow[];
  openings: Record<Color, Branch[]>;
  misplayed: Misplayed[];
  findings?: Finding[];
  months?: Month[];
};
type MoveNote = Move & { fen: string; bits: number; white_chances: number; verdict: { name: string } | null };
type KeptReview = { review: Review; annotation: { moves: MoveNote[] } | null };

type Card = { id: string; kind: "drill" | "puzzle"; fen: string; moves: string[]; difficulty: number | null };
type Queue = {
  due: number;
  cards: number;
  next_in: number | null;
  puzzle_rating: number;
  unsearched_games: number;
  card: Card | null;
};
type Verdict = { good: boolean; was_due: boolean; due_in: number; found: { elo: number; share: number } } & (
  { kind: "drill"; mistake: Mistake } | { kind: "puzzle"; moves: string[]; explanation: string }
);

type Experience = { games: number; score: number | null };
type Recommendation = Move & { practical: number; objective: number; replaces: string[] };
type PlannedLine = { moves: string; chance: number; opening: OpeningName; recommendation: Recommendation };
type ScoutedMove = Move &
  Experience & {
    moves: string;
    probability: number;
    basis: string;
    recommendation: Recommendation | null;
    replies: ScoutedMove[];
  };
type Scouted = {
  player: string;
  color: Color;
  rating: number;
  games: number;
  tree: ScoutedMove[];
  plan: ScoutedMove[];
  lines: PlannedLine[];
  holes: (PlannedLine & Experience)[];
  misplayed: Misplayed[];
};
type Preparation = { against: string; repertoire: string | null; scouted: Scouted; pgn: string };

/** What the address asks of a screen. The signal tells it that the user has left. */
type Visit = { root: HTMLElement; id: string | undefined; query: URLSearchParams; signal: AbortSignal };

/** A job that this page has just started, perhaps with a way to start it again. */
type Started = { again?: () => unknown };
