"""Playing, and the board's gestures, in Chromium."""

from browsing import look, press, square, type_move
from playwright.sync_api import expect


def test_a_game_is_played_survives_and_is_reviewed(page, server, serve):
    page.goto(server.address)
    page.get_by_label("Clock").select_option("1+0")
    look(page, "setup")
    press(page, "Play")
    status, moves = page.locator("#status"), page.locator(".moves button")
    expect(status).to_have_text("Your move.")
    square(page, "e2").click()
    expect(page.locator(".target")).to_have_count(2)
    square(page, "e4").click()
    expect(moves).to_have_count(2)
    square(page, "g1").drag_to(square(page, "h3"))
    expect(moves).to_have_count(4)
    look(page, "play")
    server.kill()
    press(page, "Take back")
    expect(page.locator("#notice")).to_contain_text("plywood serve")
    serve(server.port)
    page.reload()
    expect(moves).to_have_count(4)
    press(page, "Take back")
    expect(moves).to_have_count(2)
    press(page, "Resign")
    expect(status).to_have_text("You lost by resignation.")
    with page.expect_download() as download:
        press(page, "Save PGN")
    assert "1. e4" in download.value.path().read_text()
    press(page, "Review this game")
    expect(page.get_by_role("img", name="Surprise by move")).to_be_visible()
    look(page, "game")


class HeldReplies:
    """The opponent moves when the test says so."""

    def __init__(self, page):
        self.page, self.held = page, []
        page.route("**/reply", lambda route: self.held.append(route))

    def let_one_through(self):
        while not self.held:
            self.page.wait_for_timeout(20)
        self.held.pop(0).continue_(post_data='{"at_once": true}')


def test_premoves_and_a_piece_in_hand_outlast_the_reply(page, server):
    # In three moves, Black cannot get in the way.
    start = {"fen": "rk6/pppppppp/8/8/8/8/PPPPPPPP/4K2R w K - 0 1", "color": "white"}
    replies, moves = HeldReplies(page), page.locator(".moves button")
    page.goto(server.address + "#/play/" + server.call("POST", "games", start)["id"])
    expect(page.locator("#status")).to_have_text("Your move.")
    square(page, "h2").drag_to(square(page, "h3"))
    for name in ["e1", "h1"]:
        square(page, name).click()
    expect(page.locator(".premove")).to_have_count(2)
    replies.let_one_through()
    expect(moves.nth(2)).to_have_text("2. O-O")

    square(page, "b2").drag_to(square(page, "c3"))
    replies.let_one_through()
    expect(page.locator("#status")).to_have_text("Your move.")
    expect(page.locator(".premove")).to_have_count(0)
    expect(moves).to_have_count(4)

    square(page, "g2").drag_to(square(page, "g3"))
    square(page, "f2").drag_to(square(page, "f3"))
    square(page, "d4").click(button="right")
    expect(page.locator(".premove, .drawn")).to_have_count(0)
    square(page, "g1").hover()
    page.mouse.down()
    square(page, "g2").hover()
    replies.let_one_through()
    expect(moves).to_have_count(6)
    page.mouse.up()
    expect(moves.nth(6)).to_have_text("4. Kg2")


def test_the_right_button_draws_and_sounds_can_be_switched_off(page, server):
    page.add_init_script("window.notes = 0; OscillatorNode.prototype.start = () => window.notes++")
    page.add_init_script("OscillatorNode.prototype.stop = () => {}")
    page.goto(server.address + "#/explore")
    expect(page.get_by_role("table")).to_be_visible()
    for start, end in [("e2", "e4"), ("d5", "d5"), ("a1", "a1"), ("a1", "a1")]:
        square(page, start).hover()
        page.mouse.down(button="right")
        square(page, end).hover()
        page.mouse.up(button="right")
    assert [page.locator(f"{shape}.drawn").count() for shape in ["path", "circle"]] == [1, 1]
    look(page, "drawn")
    square(page, "e2").drag_to(square(page, "e4"))
    expect(page.get_by_text("B00 King's Pawn Game")).to_be_visible()
    assert (page.locator(".drawn").count(), page.evaluate("window.notes")) == (0, 1)
    press(page, "Sounds")
    page.reload()
    expect(page.get_by_role("table")).to_be_visible()
    square(page, "e7").drag_to(square(page, "e5"))
    expect(page.locator(".moves button")).to_have_count(2)
    assert page.evaluate("window.notes") == 0


def test_a_phone_shows_the_clocks_the_board_and_the_ending_and_a_rematch_adapts(page, server):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(server.address + "#/play?clock=10%2B0&elo=1800")
    page.get_by_label("Opponent").select_option(label="A player who adapts to you")
    replies = HeldReplies(page)
    press(page, "Play")
    expect(page.locator("#status")).to_have_text("Your move.")
    for name in ["f2", "f3"]:
        square(page, name).tap()
    replies.let_one_through()
    expect(page.locator(".moves button")).to_have_count(2)
    press(page, "Resign")
    expect(page.locator("#status")).to_have_text("You lost by resignation.")
    page.evaluate("scrollTo(0, 0)")
    for part in [".above .clock", ".board", ".below .clock", "#status"]:
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    look(page, "ended")
    press(page, "Rematch")
    expect(page.locator("#status")).to_contain_text("is thinking")
    rematch, first = server.call("GET", "games")
    assert (first["elo"], rematch["color"]) == (1800, "black") and rematch["elo"] < 1800


def test_a_pawn_is_promoted_by_keyboard_alone(page, server):
    page.goto(server.address + "#/play?fen=7k/4P3/6K1/8/8/8/8/8 w - - 0 1&color=white")
    press(page, "Play")
    expect(page.locator("#status")).to_have_text("Your move.")
    while not page.evaluate("document.activeElement.dataset.square"):
        page.keyboard.press("Tab")
    for key in ["ArrowUp"] * 5 + ["Enter", "ArrowUp", "Enter"]:
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_be_visible()
    look(page, "promotion")
    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#status")).to_have_text("You won by checkmate.")
    expect(square(page, "e8")).to_have_accessible_name("e8, white rook")
    expect(square(page, "h8")).to_have_accessible_name("h8, black king, in check")


def test_a_pawn_is_promoted_with_the_mouse(page, server):
    page.goto(server.address + "#/explore?fen=7k/4P3/8/8/8/8/8/K7 w - - 0 1")
    expect(page.get_by_role("table")).to_be_visible()
    square(page, "e7").drag_to(square(page, "e8"))
    press(page, "knight")
    expect(page.locator(".moves button")).to_have_text(["1. e8=N"])


def test_a_pawn_is_promoted_by_touch(page, server):
    # On this screen the picker's knight comes to lie under the finger.
    page.set_viewport_size({"width": 360, "height": 780})
    page.goto(server.address + "#/explore?fen=7k/4P3/8/8/8/8/8/K7 w - - 0 1&flip=1")
    expect(page.get_by_role("table")).to_be_visible()
    square(page, "e7").tap()
    box, screen = square(page, "e8").bounding_box(), page.context.new_cdp_session(page)
    finger = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
    screen.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    expect(page.get_by_role("dialog")).to_be_visible()
    page.wait_for_timeout(100)
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.get_by_role("button", name="rook").tap()
    expect(page.locator(".moves button")).to_have_text(["1. e8=R+"])


def test_a_double_click_is_one_action_and_the_moves_are_one_stop(page, server):
    page.goto(server.address)
    page.get_by_role("button", name="Play", exact=True).dblclick(delay=50)
    expect(page.locator("#status")).to_have_text("Your move.")
    moves = page.locator(".moves button")
    for count, word in enumerate(["a3", "h3"], 1):
        type_move(page, word)
        expect(moves).to_have_count(2 * count)
    for _ in range(2):
        page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Take back")).to_be_focused()
    page.get_by_role("button", name="Take back").dblclick(delay=150)
    page.get_by_role("button", name="Resign").dblclick()
    expect(page.locator("#status")).to_have_text("You lost by resignation.")
    assert ([it["plies"] for it in server.call("GET", "games")], len(page.questions)) == ([2], 1)
