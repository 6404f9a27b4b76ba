//! An alpha-beta search over forcing play: captures, checks, threats, and the answers to those.
//!
//! A side that is not threatened may stand on its evaluation. The margins were chosen for the bits
//! that the scores save on people's moves, in a few hundred nodes for all the moves of a position.

use arrayvec::ArrayVec;
use shakmaty::{Bitboard, Chess, Move, Position, Role, attacks};

use super::board::{Board, Step, reach, value};
use super::nnue::{Accumulator, SmallNnue, evaluate, update};

pub const MATE: i32 = 4000;
const PLIES: usize = 14;
/// Past so many nodes for one move, only captures are tried, and past the second number nothing.
const NODES: [u32; 2] = [150, 350];
/// With a lead of so much over beta, threats are not looked for.
const SAFE: i32 = 100;
/// So far below alpha, checks and threats are not tried.
const HOPELESS: i32 = 150;
/// The most that a threat is taken to win, since not every answer to it is tried.
const UNANSWERED: i32 = 400;
const MOST_FORCING: usize = 4;
const MOST_DEFENCES: usize = 8;

/// The lowest key of each kind of move. They are tried from the highest down.
const NOISY: i32 = 10_000;
const FORCING: i32 = 400;

#[derive(Clone, Copy)]
pub struct Node {
    board: Board,
    pub checkers: Bitboard,
    /// For the side to move.
    pub evaluation: i32,
    ply: usize,
    /// The ply whose sums are this board's.
    summed: usize,
}

/// With their keys. Those past its room are not tried.
#[derive(Default)]
struct Moves(ArrayVec<(i32, Step), 96>);

impl Moves {
    #[inline(always)]
    fn add(&mut self, key: i32, step: Step) {
        let _full = self.0.try_push((key, step));
    }

    #[inline(always)]
    fn add_noisy(&mut self, step: Step) {
        self.add(NOISY + 8 * step.material_won() - step.role as i32, step);
    }

    #[inline(always)]
    fn take_best(&mut self) -> Option<(i32, Step)> {
        let best = (0..self.0.len()).max_by_key(|&index| self.0[index].0)?;
        Some(self.0.swap_remove(best))
    }

    fn add_evasions(&mut self, Node { board, checkers, .. }: &Node) {
        let king = board.king(board.turn);
        let unsafe_squares = board.side(board.turn) | board.attacked_by(!board.turn);
        for to in attacks::king_attacks(king) & !unsafe_squares {
            let victim = board.cheapest(to.into()).map(|it| it.0);
            let step = Step { role: Role::King, from: king, to, victim };
            if victim.is_some() { self.add_noisy(step) } else { self.add(-2, step) }
        }
        if let Some((victim, to)) = board.cheapest(*checkers) {
            let takers = board.takers(to, Some(victim));
            takers.filter(|it| it.role != Role::King).for_each(|step| self.add_noisy(step));
        }
        let ray = checkers.single_square().map(|checker| attacks::between(king, checker));
        if let Some(ray) = ray.filter(|it| it.any()) {
            board.for_each_quiet(
                |role, _| if role == Role::King { Bitboard::EMPTY } else { ray },
                |step| self.add(board.gain(step) - step.role as i32, step),
            );
        }
    }

    /// Safe quiet checks, and with `threats` safe moves that attack a dearer or a loose piece.
    fn add_forcing(&mut self, board: &Board, threats: bool) {
        let (us, occupied) = (board.turn, board.occupied());
        let (theirs, guarded) = (board.side(!us) & !board.all(Role::King), board.attacked_by(!us));
        let (queens, rooks) = (board.all(Role::Queen), board.all(Role::Rook));
        // By role: what it could threaten, from where, and where it gives check.
        let [mut prey, mut spots, mut checks] = [[Bitboard::EMPTY; 7]; 3];
        for (role, dearer) in [
            (Role::Pawn, !board.all(Role::Pawn)),
            (Role::Knight, queens | rooks),
            (Role::Bishop, queens | rooks),
            (Role::Rook, queens),
            (Role::Queen, Bitboard::EMPTY),
        ] {
            checks[role as usize] = reach(role, !us, board.king(!us), occupied);
            if threats && board.pieces(us, role).any() {
                prey[role as usize] = theirs & (dearer | !guarded);
                for square in prey[role as usize] {
                    spots[role as usize] |= reach(role, !us, square, occupied);
                }
            }
        }
        let consider = |step @ Step { role, from, to, .. }: Step| {
            let [before, after] = [from, to].map(|square| reach(role, us, square, occupied));
            let hit = after & !before & prey[role as usize];
            let key = 1500 * i32::from(checks[role as usize].contains(to))
                + 1000 * (i32::from(hit.any()) + i32::from(hit.more_than_one()));
            if key > 0 && (!guarded.contains(to) || board.gain(step) >= 0) {
                self.add(key - role as i32, step);
            }
        };
        board.for_each_quiet(|role, _| checks[role as usize] | spots[role as usize], consider);
    }

    /// Safe quiet moves that flee from a capture, block it, or guard its square.
    fn add_defences(&mut self, board: &Board, threat: Step, killer: Option<Step>) {
        let (line, guarded) =
            (attacks::between(threat.from, threat.to), board.attacked_by(!board.turn));
        let is_guardable = threat.material_won() <= value(threat.role);
        let wanted = |role, from| match from == threat.to {
            true => Bitboard::FULL,
            false if is_guardable => line | reach(role, !board.turn, threat.to, board.occupied()),
            false => line,
        };
        board.for_each_quiet(wanted, |step| {
            let is_free = !guarded.contains(step.to);
            if is_free || board.gain(step) >= 0 {
                let key = 100 * i32::from(step.from == threat.to) + 50 * i32::from(is_free);
                self.add(
                    if killer == Some(step) { FORCING - 1 } else { key - step.role as i32 },
                    step,
                );
            }
        });
    }
}

/// The searches of one position's moves.
pub struct Lookahead<'a> {
    nnue: &'a SmallNnue,
    position: &'a Chess,
    pub root: Node,
    sums: [Accumulator; PLIES],
    killers: [Option<Step>; PLIES],
    pub nodes: u32,
    /// When the search of the present move began.
    first_node: u32,
    /// The best answer to that move, if it is better than standing.
    pub reply: Option<Step>,
    /// Whether that move would win something if it were not answered.
    pub threatens: bool,
}

impl<'a> Lookahead<'a> {
    pub fn new(nnue: &'a SmallNnue, position: &'a Chess) -> Self {
        let (board, checkers) = (Board::of(position), position.checkers());
        let sums = nnue.sums(&board);
        let root =
            Node { board, checkers, evaluation: evaluate(nnue, &sums, &board), ply: 0, summed: 0 };
        let (sums, killers) = ([sums; _], [None; _]);
        Self {
            nnue,
            position,
            root,
            sums,
            killers,
            nodes: 0,
            first_node: 0,
            reply: None,
            threatens: false,
        }
    }

    /// The node after a legal move, and the mover's score, which is only a bound from `floor` down.
    pub fn score(&mut self, played: Move, depth: i32, floor: i32) -> (Node, i32) {
        let root = self.root;
        let node = Step::of(played).and_then(|step| self.child(&root, step)).unwrap_or_else(|| {
            let mut next = self.position.clone();
            next.play_unchecked(played);
            let board = Board::of(&next);
            self.sums[1] = self.nnue.sums(&board);
            let evaluation = evaluate(self.nnue, &self.sums[1], &board);
            Node { board, checkers: next.checkers(), evaluation, ply: 1, summed: 1 }
        });
        (self.first_node, self.reply, self.threatens) = (self.nodes, None, false);
        (node, -self.search(&node, depth, -MATE, MATE.min(-floor)))
    }

    #[inline(always)]
    fn child(&mut self, node: &Node, step: Step) -> Option<Node> {
        let (board, ply) = (node.board.after(step)?, node.ply + 1);
        let (before, after) = self.sums.split_at_mut(ply);
        self.nodes += 1;
        let evaluation = update(self.nnue, &before[node.summed], step, &board, &mut after[0]);
        Some(Node { board, checkers: board.checkers(board.turn), evaluation, ply, summed: ply })
    }

    #[inline(always)]
    fn search(&mut self, node: &Node, depth: i32, alpha: i32, beta: i32) -> i32 {
        let spent = self.nodes - self.first_node;
        if node.ply + 2 >= PLIES || spent >= NODES[1] {
            return node.evaluation;
        }
        let depth = if spent >= NODES[0] { 0 } else { depth };
        let (score, best) = if node.checkers.any() {
            self.evade(node, depth, alpha, beta)
        } else if depth > 0 {
            self.force(node, depth, alpha, beta)
        } else if node.evaluation >= beta {
            (node.evaluation, None)
        } else {
            self.quiesce(node, alpha, beta)
        };
        if node.ply == 1 {
            self.reply = best;
        }
        score
    }

    fn quiesce(&mut self, node: &Node, alpha: i32, beta: i32) -> (i32, Option<Step>) {
        let (board, mut best) = (&node.board, (node.evaluation, None));
        let guarded = board.attacked_by(!board.turn);
        for (to, victim) in board.targets(alpha - node.evaluation) {
            for step in board.takers(to, victim).take(2) {
                let is_risky = guarded.contains(to) && step.material_won() < value(step.standing());
                if is_risky && board.gain(step) < 0 {
                    break;
                }
                let Some(child) = self.child(node, step) else { continue };
                let score = -self.search(&child, 0, -beta, -alpha.max(best.0));
                if score >= beta {
                    return (score, Some(step));
                } else if score > best.0 {
                    best = (score, Some(step));
                }
            }
        }
        best
    }

    fn evade(&mut self, node: &Node, depth: i32, alpha: i32, beta: i32) -> (i32, Option<Step>) {
        let (mut moves, mut best) = (Moves::default(), (node.ply as i32 - MATE, None));
        let mut quiet_left = if depth > 0 { 4 } else { 2 };
        moves.add_evasions(node);
        while let Some((key, step)) = moves.take_best().filter(|_| best.0 < beta) {
            let is_enough = quiet_left <= 0 || best.0 >= node.evaluation + 50;
            if key < FORCING && best.0 > 100 - MATE && is_enough {
                break;
            }
            let Some(child) = self.child(node, step) else { continue };
            quiet_left -= i32::from(key < FORCING);
            let score = -self.search(&child, depth - 1, -beta, -alpha.max(best.0));
            if score > best.0 {
                best = (score, Some(step));
            }
        }
        best
    }

    /// The capture that would follow a pass, with the mover's score after it.
    fn threat(&mut self, node: &Node, alpha: i32) -> Option<(i32, Step)> {
        let board = node.board.passed();
        let evaluation = evaluate(self.nnue, &self.sums[node.summed], &board);
        if -evaluation < alpha {
            return None;
        }
        let bar = evaluation.max(-node.evaluation);
        let (score, step) =
            self.quiesce(&Node { board, evaluation, ply: node.ply + 1, ..*node }, bar, MATE);
        Some((-score, step.filter(|_| score > bar)?))
    }

    fn force(&mut self, node: &Node, depth: i32, alpha: i32, beta: i32) -> (i32, Option<Step>) {
        let Node { ref board, evaluation, ply, .. } = *node;
        if evaluation - SAFE >= beta {
            return (evaluation, None);
        }
        let (threat, mut moves) = (self.threat(node, alpha), Moves::default());
        let mut best = (threat.map_or(evaluation, |it| it.0), None);
        self.threatens |= ply == 1 && threat.is_some();
        if best.0 >= beta {
            return best;
        }
        let needed = alpha.max(best.0) - evaluation;
        for (to, victim) in board.targets(if depth == 1 { needed - 200 } else { 0 }) {
            board.takers(to, victim).take(2).for_each(|step| moves.add_noisy(step));
        }
        if needed < HOPELESS {
            moves.add_forcing(board, depth > 1);
        }
        if let Some((_, threat)) = threat {
            moves.add_defences(board, threat, self.killers[ply]);
        }
        let (mut defences, mut forcing) = (0, 0);
        while let Some((key, step)) = moves.take_best().filter(|_| best.0 < beta) {
            let is_skipped = if key < FORCING {
                defences += 1;
                if defences > MOST_DEFENCES || alpha.max(best.0) >= evaluation {
                    break;
                }
                false
            } else if key < NOISY {
                forcing += 1;
                forcing > MOST_FORCING
            } else {
                depth == 1 && step.material_won() < value(step.standing()) && board.gain(step) < 0
            };
            if is_skipped {
                continue;
            }
            let Some(child) = self.child(node, step) else { continue };
            let score = -self.search(&child, depth - 1, -beta, -alpha.max(best.0));
            if score > best.0 {
                best = (score, Some(step));
                self.killers[ply] = best.1.filter(|_| key < FORCING).or(self.killers[ply]);
            }
        }
        (best.0.max(evaluation - UNANSWERED), best.1)
    }
}
