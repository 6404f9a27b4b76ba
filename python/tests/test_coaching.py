import chess
import chess.pgn
import pandas as pd
import plywood
import pytest

MISSED = '[White "Ann"][Black "Bo"][Date "2024.01.{:02}"] 1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. d3 Nxh5 0-1\n'


def test_motifs_take_a_board_and_its_moves():
    board = chess.Board("2r3k1/5pp1/7p/3N4/8/7P/5PPK/8 w - - 0 1")
    assert plywood.motifs(board, map(chess.Move.from_uci, ["d5e7", "g8f8", "e7c8"])) == ["fork"]
    with pytest.raises(ValueError, match="Nd6"):
        plywood.motifs(board, "Nd6")


def test_puzzles_that_were_written_are_rated_alike(tmp_path):
    found = plywood.Model().puzzles(MISSED.format(1), "Ann", motif="mateIn1", out=tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    [rated] = plywood.rate_puzzles(table.FEN, table.Moves)
    assert rated["solution"] == found[0]["solution"] == "4. Qxf7#"
    assert rated["difficulty"] == table.Rating[0]
    with pytest.raises(ValueError, match="row 1"):
        plywood.rate_puzzles([table.FEN[0]] * 2, [table.Moves[0], "g8f6"])


def test_a_dossier_opens_as_pgn_with_every_move_of_its_tree(tmp_path):
    games = "".join(MISSED.format(day) for day in range(1, 7))
    found = plywood.Model().scout(
        games, "Bo", color="black", positions=12, nodes=100, out=tmp_path / "prep.pgn"
    )
    with open(tmp_path / "prep.pgn") as file:
        chapters = list(iter(lambda: chess.pgn.read_game(file), None))

    def written(node):
        return [(it.move.uci(), written(it)) for it in node.variations]

    def told(moves):
        return [(it["uci"], told(it["replies"])) for it in moves]

    assert [written(it) for it in chapters[:2]] == [told(found["plan"]), told(found["tree"])]
    assert len(chapters) == 2 + len(found["misplayed"]) > 2
    assert not any(it.errors for it in chapters)
