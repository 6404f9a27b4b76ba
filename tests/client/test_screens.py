"""Each screen's main job in Chromium, with a mouse and on a phone."""

import io

import chess.pgn
import pytest
from browsing import downloaded, look, move, press, square, touch, type_move, upload
from playwright.sync_api import expect

NAME = "<img src=x>"
LEGAL = f'[White "{NAME}"][Black "Cy"] 1. e4 e5 2. Nf3 d6 3. Bc4 Bg4 4. Nc3 g6 5. Nxe5 Bxd1 6. Kxd1 0-1\n'
on_both = pytest.mark.parametrize("page", ["desktop", "phone"], indirect=True)


@on_both
def test_games_are_brought_in_once_found_and_exported(page, server, export):
    page.goto(server.address + "#/games")
    rows = page.locator("a.game")
    upload(page, "no chess here")
    expect(page.locator("p.bad")).to_contain_text("no game found")
    upload(page, export)
    press(page, "This is me")
    expect(page.get_by_text("Added 12 games.")).to_be_visible()
    upload(page, export + LEGAL)
    expect(page.get_by_text("Added 1 game.")).to_be_visible()
    expect(rows).to_have_count(13)
    expect(rows.first).to_have_text("w12 900C23 Bishop's Opening2024.12.01 · Black · 4 moves")
    look(page, "games")
    assert downloaded(page, "Export all as PGN", "link").count("[White ") == 13
    page.get_by_label("Search").fill("bishop w1")
    page.get_by_label("Result").select_option("Lost")
    expect(rows).to_have_count(4)
    press(page, "Delete the game against w10")
    expect(rows).to_have_count(3)
    touch(page, rows.first)
    expect(page.locator(".moves [aria-current]")).to_have_text("4. Qxf7#")


def test_many_accounts_are_shown_a_few_at_a_time(page, server):
    games = "".join(f'[White "w{it}"]\n\n1. e4 e5 1-0\n\n' for it in range(30))
    server.call(
        "POST", "collection", {"upload": server.call("POST", "uploads", games)["id"], "color": "white"}
    )
    server.finish()
    page.goto(server.address + "#/games")
    accounts = page.get_by_label("Delete the 1 game of")
    expect(accounts).to_have_count(20)
    press(page, "Show more accounts")
    expect(accounts).to_have_count(30)
    expect(page.get_by_text("Show more accounts")).to_have_count(0)


@on_both
def test_a_review_opens_with_findings_that_lead_to_practice(page, server, export):
    server.bring(export, NAME)
    page.goto(server.address + "#/review")
    expect(page.get_by_label("How many games")).to_be_visible()
    look(page, "reviews")
    press(page, "Review my games")
    expect(page.get_by_text("You allow too many mates in one.")).to_be_in_viewport()
    expect(page.get_by_role("img", name="The trend")).to_be_visible()
    expect(page.get_by_text("allowed mate: weakness")).to_be_visible()
    touch(page, page.get_by_text("The positions").first)
    press(page, "3... Nf6 against w11")
    expect(page.get_by_text(f"w11 – {NAME}")).to_be_visible()
    expect(square(page, "h5")).to_have_accessible_name("h5, white queen")
    expect(page.locator("#due")).to_have_text("1 due")
    look(page, "review")

    press(page, "Practise: mate in 1", "link")
    expect(page.locator("h1")).to_have_text("Black to move")
    move(page, "a7a6")
    expect(page.get_by_text("a6 falls short: Qxf7# answers it")).to_be_visible()
    expect(page.get_by_text("% of players of 900 find a good move")).to_be_visible()
    look(page, "drill")
    for button, sentence in [("Next", "It comes again in 1 day"), ("Practise anyway", "still due in 1 day")]:
        press(page, button)
        expect(page.locator("h1")).to_have_text("Black to move")
        move(page, "d8e7")
        expect(page.get_by_text(sentence)).to_be_visible()
        expect(page.locator("#due")).to_have_text("")
        if button == "Next":
            press(page, "Next")
            expect(page.locator("h1")).to_have_text("Done for now")
    press(page, "Play it out", "link")
    press(page, "Play")
    expect(page.locator("h1")).to_have_text("plywood 900")
    expect(page.locator("#status")).to_have_text("Your move.")


def test_a_file_is_reviewed_without_being_kept(page, server, export):
    page.goto(server.address + "#/review")
    page.get_by_text("Review a file without").click()
    upload(page, export)
    press(page, "Review")
    press(page, "Drill the mistakes", "link")
    press(page, "Show the answer")
    expect(page.locator(".moves [aria-current]")).to_have_text("3… g6")
    assert server.call("GET", "collection")["games"] == 0


@on_both
def test_a_puzzle_of_several_moves_is_found_and_solved(page, server):
    server.bring(LEGAL, NAME)
    page.goto(server.address + "#/train")
    expect(page.locator("h1")).to_have_text("Nothing to train yet")
    press(page, "Find puzzles in my games")
    expect(page.locator("h1")).to_have_text("White to move")
    expect(page.locator("#due")).to_have_text("1 due")
    move(page, "c4f7")
    expect(page.locator(".moves [aria-current]")).to_have_text("Ke7")
    move(page, "c3d5")
    expect(page.get_by_text("It is mate in 2: 6. Bxf7+ Ke7 7. Nd5#.")).to_be_visible()
    expect(page.locator("h1")).to_have_text("Solved")
    look(page, "puzzle")
    exported = chess.pgn.read_game(io.StringIO(downloaded(page, "Export PGN", "link")))
    assert exported.end().board().is_checkmate()


@on_both
def test_a_person_is_learned_scouted_and_rehearsed_against(page, server, export):
    server.call("POST", "studies", {"name": "Mine", "text": "1. e4 c5 2. c3"})
    page.goto(server.address + "#/prepare")
    upload(page, export)
    press(page, "Learn their play")
    page.get_by_label("Their colour").select_option("Black")
    page.get_by_label("Your repertoire").select_option("Mine")
    look(page, "prepare")
    press(page, "Prepare")
    hole = page.locator(".card", has_text="Holes in Mine").get_by_role("button").first
    expect(hole).to_contain_text("12 games, scoring 0%")
    page.reload()
    touch(page, page.get_by_text("1. e4: your repertoire"))
    expect(page.locator("summary, button", has_text="1... e5: ")).to_contain_text("12 games")
    touch(page, hole)
    expect(page.locator(".moves button")).to_have_count(3)
    look(page, "dossier")
    assert '[Event "What to play"]' in downloaded(page, "Export PGN")
    press(page, "Rehearse from here", "link")
    press(page, "Play")
    expect(page.locator("h1")).to_have_text(f"{NAME} 900")
    expect(page.locator(".moves button")).to_have_count(4)


def test_a_person_is_replaced_and_deleted_only_when_asked(page, server, export):
    page.goto(server.address + "#/prepare")
    upload(page, export[: export.index("1-0") + 3])
    press(page, "Learn their play")
    expect(page.locator(".bad")).to_contain_text("at least 5")
    upload(page, export)
    expect(page.get_by_text("games.pgn: 12 games")).to_be_visible()
    press(page, "Learn their play")
    assert downloaded(page, f"PGN of the games of {NAME}").count("Qxf7#") == 12
    server.bring(export + LEGAL, NAME)
    page.reload()
    press(page, "Learn")
    expect(page.locator(".list")).to_contain_text("13 games")
    game = server.call(
        "POST", "games", {"against": server.call("GET", "opponents")[0]["id"], "color": "white"}
    )
    page.reload()
    press(page, f"Delete {NAME}")
    expect(page.get_by_text("Nobody yet")).to_be_visible()
    replacing, deleting = page.questions
    assert replacing.startswith(f"Replace {NAME}") and "unfinished games" in deleting
    page.goto(f"{server.address}#/play/{game['id']}")
    move(page, "e2e4")
    expect(page.locator(".moves button")).to_have_count(2)


@on_both
def test_comments_and_variations_survive_a_link_a_study_and_its_export(page, server):
    page.goto(server.address + "#/explore")
    upload(page, "{Mine} 1. e4! {Best [%clk 0:01:00]} e5 (1... c5 {Sharp}) *")
    comments = page.locator(".moves .comment")
    expect(comments).to_have_text(["Mine", "Best", "Sharp"])
    page.get_by_label("Comment").fill(NAME + " {é}")
    page.wait_for_url("**img*")
    address = page.url
    page.goto("about:blank")
    page.goto(address)
    expect(comments).to_have_text(["Mine", "Best", NAME + " (é)", "Sharp"])
    page.get_by_label("The study's name").fill(NAME)
    press(page, "Save as a study")
    expect(page.get_by_role("heading", name=NAME)).to_be_visible()
    move(page, "g1f3")
    press(page, "1. e4!")
    page.get_by_label("Comment").fill("By test")
    expect(page.get_by_text("Saved.", exact=True)).to_be_visible()
    page.reload()
    expect(comments.nth(1)).to_have_text("By test")
    expect(page.get_by_text("Best in practice")).to_be_visible()
    look(page, "study")
    game = chess.pgn.read_game(io.StringIO(downloaded(page, "Export PGN")))
    first = game.next()
    assert (game.headers["Event"], first.nags, first.clock(), game.end().san()) == (NAME, {1}, 60, "Nf3")
    assert "{ Sharp }" in str(game)

    server.call(
        "POST", "studies/" + server.call("GET", "studies")[0]["id"], {"name": "Other tab", "text": "d4"}
    )
    page.get_by_label("Comment").fill("Late")
    expect(page.get_by_text("Not saved.")).to_be_visible()
    press(page, "Games", "link")
    page.go_back()
    press(page, "Open them beside it", "link")
    expect(comments.nth(1)).to_have_text("Late")
    press(page, "Other tab", "link")
    expect(page.get_by_role("heading", name="Other tab")).to_be_visible()
    page.get_by_label("The study's name").fill("Copy")
    press(page, "Save a copy")
    expect(page.locator(".list a")).to_have_text(["Copy", "Other tab"])


def test_a_game_with_a_faulty_variation_opens_and_a_failed_job_is_told_of(page, server):
    assert server.bring('[White "Ann"] 1. e4 e5 (1... Ke7) 2. Nf3 1-0', "Ann") == 1
    server.call("POST", "collection", {"upload": server.call("POST", "uploads", LEGAL)["id"], "player": "Bo"})
    assert server.finish()["state"] == "failed"
    page.goto(server.address + "#/games")
    expect(page.locator("p.bad")).to_contain_text("No game to use")
    upload(page, '[White "Ann"] 1. d4 *\n\n[White "Ann2"] 1. c4 *')
    expect(page.locator("a.game")).to_have_count(2)
    page.get_by_text("Choose another name too").click()
    page.get_by_label("Which player are you?").select_option("Ann2")
    press(page, "This is me")
    expect(page.locator("a.game")).to_have_count(3)
    page.locator("a.game").last.click()
    expect(page.locator(".moves")).to_contain_text("Only the main line is shown")
    expect(page.locator(".moves button")).to_have_count(3)


@on_both
def test_a_game_that_is_played_joins_the_others(page, server):
    page.goto(server.address)
    press(page, "Play")
    move(page, "e2e4")
    expect(page.locator(".moves button")).to_have_count(2)
    press(page, "Resign")
    expect(page.locator("#status")).to_have_text("You lost by resignation.")
    press(page, "Games", "link")
    press(page, "Review the game against plywood")
    expect(page.get_by_role("img", name="Surprise by move")).to_be_visible()


def test_exploring_keeps_its_variations_and_has_a_link(page, server):
    page.goto(server.address + "#/explore?elo=1000")
    page.get_by_label("A FEN, moves or PGN").fill(
        "1. e4 e5 (1... c5 2. c3) 2. Nf3 Nc6 3. Bc4 Nd4 4. Nxe5 Qg5"
    )
    press(page, "Load")
    expect(page.get_by_role("row").filter(has_text="Nxf7")).to_contain_text("trap")
    expect(page.locator(".arrows .best")).to_have_count(1)
    look(page, "explore")
    page.keyboard.press("ArrowLeft")
    expect(square(page, "d8")).to_have_accessible_name("d8, black queen")
    type_move(page, "Ke3")
    expect(page.locator("#notice")).to_contain_text("Ke3")
    type_move(page, "Qe7")
    page.wait_for_url("**d8e7*")
    page.reload()
    expect(page.locator(".variation")).to_have_text(["1… c52. c3", "4… Qe7"])
    page.get_by_text("Play on from here").click()
    press(page, "Play")
    expect(page.locator(".moves button")).to_have_count(8)
    page.go_back()
    page.go_back()
    expect(page.locator(".moves [aria-current]")).to_have_text("4… Qe7")


def test_a_deleted_branch_comes_back(page, server):
    page.goto(server.address + "#/explore")
    page.get_by_label("A FEN, moves or PGN").fill("1. e4 e5 (1... c5) 2. Nf3")
    press(page, "Load")
    press(page, "e5")
    press(page, "Delete this move")
    moves = page.locator(".moves button")
    expect(moves).to_have_text(["1. e4", "c5"])
    for word, count in [("e5", 3), ("Bc4", 4)]:
        expect(page.get_by_text("Best in practice")).to_be_visible()
        expect(page.get_by_role("table").get_by_role("button", name=word, exact=True)).to_be_visible()
        type_move(page, word)
        expect(moves).to_have_count(count)
    for _ in range(2):
        press(page, "Delete this move")
    expect(moves).to_have_count(2)
    for _ in range(3):
        press(page, "Undo")
    expect(moves).to_have_text(["1. e4", "e5", "1… c5", "2. Nf3", "2. Bc4"])


def test_a_job_that_dies_with_its_server_is_started_again(page, server, serve, export):
    crowd = "".join(f'[White "a{it}"][Black "b"] 1. e4 *\n' for it in range(30))
    page.goto(server.address + "#/prepare")
    upload(page, export + crowd)
    page.get_by_label("Find one of 44 names").fill("W9")
    expect(page.get_by_label("Player").locator("option")).to_have_text(["w9 (1 game)"])
    page.get_by_label("Find one of 44 names").fill("img")
    page.route(
        "**/job", lambda it: it.fulfill(json={"kind": "fit", "name": "", "state": "running", "passes": 0})
    )
    press(page, "Learn their play")
    expect(page.get_by_role("progressbar")).to_be_visible()
    server.kill()
    page.unroute("**/job")
    expect(page.get_by_text("The server has stopped")).to_be_visible()
    serve(server.port)
    press(page, "Start again")
    expect(page.get_by_label("Opponent").locator(":checked")).to_have_text(NAME)


def test_a_refusal_says_what_to_do(page, server):
    for answer, advice in [({"json": {"error": "no room"}}, "No room. Check"), ({"body": "<"}, "Try again.")]:
        page.route("**/games", lambda it, _, answer=answer: it.fulfill(status=500, **answer))
        page.goto(server.address)
        expect(page.locator("main [role=alert]")).to_contain_text(advice)
