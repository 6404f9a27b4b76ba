"""The JSON routes, as another program calls them."""

import io
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import chess.pgn
import pytest

EXAMPLE = Path(__file__).parents[2] / "datasets" / "example.pgn"


def overwrite(server, record, json):
    with closing(sqlite3.connect(server.home / "home.sqlite")) as database, database:
        database.execute("UPDATE records SET json = ? WHERE id = ?", (json, record))


def test_only_its_own_page_gets_in(serve):
    server = serve()
    own = f"localhost:{server.port}"
    assert server.request("GET", "games", headers={"Host": own, "Origin": f"http://{own}"}) == (200, [])
    tunnel = {"Host": "127.0.0.1:1", "Origin": "http://127.0.0.1:1"}
    assert server.request("GET", "games", headers=tunnel) == (200, [])
    for headers in [
        {"Host": f"other.invalid:{server.port}"},
        {"Origin": "http://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ]:
        assert server.request("POST", "games", {}, headers)[0] == 403
    assert server.call("GET", "games") == []


def test_bad_requests_say_why(serve):
    server = serve()
    for method, route, body, status, cause in [
        ("GET", "games/..%2F..%2Fx", None, 404, "no such game"),
        ("POST", "explore", {"against": "/tmp"}, 404, "no such opponent"),
        ("POST", "position", {"moves": ["e5"]}, 400, "e5"),
        ("POST", "position", "{", 400, "JSON"),
        ("POST", "predict", {"elo": 0}, 400, "rating"),
        ("POST", "games", {"elo": 100}, 400, "600 to 2600"),
        ("POST", "games", {"moves": ["f3 e5 g4 Qh4"]}, 400, "checkmate"),
        ("POST", "uploads", "1. e4 Ke3 *", 400, "the file:1"),
        ("POST", "uploads", b"\x89PNG", 400, "the file: no game"),
        ("POST", "collection", {"lichess": "a/../b"}, 400, "2 to 30 letters"),
        ("POST", "collection/search", {"among": {"result": "1-0"}}, 400, "won"),
        ("GET", "collection/1", None, 404, "no such game"),
        ("POST", "train/1", {}, 404, "no such card"),
        ("POST", "studies", {"name": "a", "text": "1. e4 (1. d4"}, 400, "never closed"),
        ("GET", "nothing", None, 404, "no such route"),
    ]:
        seen, answer = server.request(method, route, body)
        assert (seen, cause in answer["error"]) == (status, True), answer
    assert server.request("POST", "uploads", headers={"Content-Length": str(10**8 + 1)})[0] == 413


def test_a_game_outlives_its_server_and_is_pgn(serve):
    server = serve()
    game = server.call(
        "POST", "games", {"color": "black", "moves": ["d4"], "clock": {"base": 60, "increment": 1}}
    )
    route = f"games/{game['id']}"
    for _ in range(3):
        server.call("POST", f"{route}/move", {"move": game["position"]["legal"][0]["uci"]})
        game = server.call("POST", f"{route}/reply", {"at_once": True})
    server.kill()
    server = serve()
    resumed = server.call("GET", route)
    assert resumed["position"] == game["position"]
    assert resumed["seconds"]["black"] < game["seconds"]["black"]
    assert len(server.call("POST", f"{route}/takeback")["position"]["moves"]) == 5
    ended = server.call("POST", f"{route}/resign")
    assert ended["ending"] == {"result": "1-0", "reason": "resignation"}
    read = chess.pgn.read_game(io.StringIO(ended["pgn"]))
    assert (read.headers["Black"], read.headers["Result"], read.end().ply()) == ("You", "1-0", 5)
    assert 60 < read.end().clock() <= 61
    assert server.request("POST", f"{route}/move", {"move": "a6"})[0] == 409
    assert server.call("POST", f"{route}/takeback")["ending"] is None
    kept = [(it["plies"], it["ending"]) for it in server.call("GET", "games")]
    assert kept == [(5, ended["ending"]), (3, None)]


@pytest.mark.parametrize(
    ("fen", "ending"),
    [
        ("7k/7p/8/8/8/8/P7/K7 w - - 0 1", {"result": "0-1", "reason": "time"}),
        (
            "7k/8/8/8/8/8/P7/K7 w - - 0 1",
            {"result": "1/2-1/2", "reason": "time against insufficient material"},
        ),
    ],
)
def test_a_flag_falls(serve, fen, ending):
    server = serve()
    wanted = {"color": "white", "fen": fen, "clock": {"base": 1, "increment": 0}}
    # A bare king may resign.
    for _ in range(20):
        route = f"games/{server.call('POST', 'games', wanted)['id']}"
        server.call("POST", f"{route}/move", {"move": "Kb1"})
        if server.call("POST", f"{route}/reply", {"at_once": True})["ending"] is None:
            break
    server.kill()
    time.sleep(1.1)
    server = serve()
    assert server.call("GET", "games")[0]["ending"] == ending
    assert server.request("POST", f"{route}/move", {"move": "a3"})[0] == 409


def test_a_draw_is_taken_by_the_side_that_is_behind_and_the_start_is_not_reviewed(serve):
    server = serve()
    for color, ending in [("white", None), ("black", {"result": "1/2-1/2", "reason": "agreement"})]:
        game = server.call("POST", "games", {"color": color, "moves": ["e4 e5 Qh5 Nc6 Qxf7+ Kxf7"]})
        assert server.call("POST", f"games/{game['id']}/draw")["ending"] == ending
    game = server.call("POST", "games", {"color": "white", "moves": ["e4 e5 Qh5 Nc6 Qxf7+ Kxf7"]})
    route = f"games/{game['id']}"
    server.call("POST", f"{route}/move", {"move": "Nf3"})
    server.call("POST", f"{route}/reply", {"at_once": True})
    assert [server.request("POST", f"{route}/takeback", {"revision": it})[0] for it in (0, 1)] == [409, 200]
    server.call("POST", "reviews", {"game": game["id"]})
    assert server.call("GET", f"reviews/{server.finish()['result']}")["review"]["mistakes"] == []


def test_of_two_servers_moves_one_counts(serve):
    servers = [serve(), serve()]
    route = "games/" + servers[0].call("POST", "games", {"color": "white"})["id"]

    def move(index):
        return servers[index % 2].request(
            "POST", f"{route}/move", {"move": "abcdefgh"[index] + "3", "revision": 0}
        )[0]

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(move, range(8))) == [200] + [409] * 7
    assert len(servers[1].call("GET", route)["position"]["moves"]) == 1


def test_a_damaged_or_newer_record_hides_no_other(serve):
    server = serve()
    ids = [server.call("POST", "games", {})["id"] for _ in range(3)]
    overwrite(server, ids[0], b"{")
    overwrite(server, ids[1], b'{"format_version": 2}')
    errors = {it["id"]: it.get("error", "") for it in server.call("GET", "games")}
    assert (ids[0] in errors[ids[0]], "newer plywood" in errors[ids[1]], errors[ids[2]]) == (True, True, "")


def test_one_job_runs_at_a_time_and_can_be_cancelled(serve):
    server = serve()
    upload = server.call("POST", "uploads", EXAMPLE.read_bytes())
    wanted = {"upload": upload["id"], "color": "white"}
    assert server.call("POST", "reviews", wanted)["state"] == "running"
    assert server.request("POST", "reviews", wanted)[0] == 409
    assert server.call("POST", "predict", {})["moves"][0]["san"] == "e4"
    server.call("DELETE", "job")
    assert (server.finish()["state"], server.call("GET", "reviews")) == ("cancelled", [])


def test_a_second_fit_replaces_the_first(serve, export):
    server = serve()
    upload = server.call("POST", "uploads", export)
    opponent = None
    for _ in range(2):
        overwrite(server, opponent, b"{")
        server.call("POST", "opponents", {"upload": upload["id"], "player": upload["players"][0]["name"]})
        opponent = server.finish()["result"]
    assert len(list((server.home / "opponents").iterdir())) == 1
    asked = {"moves": ["e4 e5 Bc4 Nc6 Qh5"], "against": opponent}
    assert serve().call("POST", "predict", asked)["moves"][0]["san"] == "Nf6"
    overwrite(server, opponent, b"{")
    server.call("DELETE", f"opponents/{opponent}")
    assert list((server.home / "opponents").iterdir()) == []


def test_a_reviews_drills_are_those_of_the_queue_and_an_upload_is_not_kept(serve, export):
    server = serve()
    other = '[Black "<img src=x>"] [BlackElo "900"] 1. e4 e5 2. Nf3 Qg5 3. Nxg5 1-0\n'
    upload = server.call("POST", "uploads", export + other)
    assert not any(b"Qxf7" in path.read_bytes() for path in server.home.rglob("*") if path.is_file())
    server.call("POST", "reviews", {"upload": upload["id"], "player": "<img src=x>"})
    route = f"reviews/{server.finish()['result']}/drills"
    assert server.call("POST", "train")["due"] == 2
    assert server.call("POST", f"{route}/0", {"move": "g6"})["good"]
    assert [(it["index"], it["streak"]) for it in server.call("GET", route)] == [(1, 0), (0, 1)]
    assert server.call("POST", "train")["due"] == 1


def test_two_servers_import_the_same_games_once(serve):
    servers = [serve(), serve()]

    def bring(server):
        upload = server.call("POST", "uploads", EXAMPLE.read_bytes())
        server.call("POST", "collection", {"upload": upload["id"], "color": "black"})
        return int(server.finish()["result"])

    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(bring, servers)) == 300
    last = servers[0].call("POST", "collection/search", {"skip": 290})
    assert (last["total"], len(last["games"])) == (300, 10)


def test_a_review_by_colour_annotates_the_game_that_it_reviews(serve):
    server = serve()
    upload = server.call("POST", "uploads", "1. d4 Ke3 *\n\n1. e4 e5 2. Nf3 Qg5 *\n")
    server.call("POST", "reviews", {"upload": upload["id"], "color": "black"})
    stored = server.call("GET", f"reviews/{server.finish()['result']}")
    assert stored["review"]["mistakes"][0]["game"] == 2
    assert [ply["san"] for ply in stored["annotation"]["moves"]] == ["e4", "e5", "Nf3", "Qg5"]


def test_many_calls_at_once_are_answered_or_told_to_wait(serve):
    server, long_game = serve(), {"moves": ["Nf3 Nf6 Ng1 Ng8 " * 200 + "e4"]}
    with ThreadPoolExecutor(200) as pool:
        answers = list(pool.map(lambda _: server.request("POST", "predict", long_game), range(200)))
    assert all(status == 200 or (status == 429 and answer["error"]) for status, answer in answers)
    assert server.call("POST", "predict", {})["moves"][0]["san"] == "e4"


def test_a_position_has_its_opening_and_a_prediction_takes_clocks_and_a_tier(serve):
    server, asked = serve(), {"moves": ["Nf3 c5 e4"], "time_control": "600"}
    assert server.call("POST", "position", asked)["opening"] == {"eco": "B27", "name": "Sicilian Defense"}
    calm, hurried = (server.call("POST", "predict", {**asked, "clocks": [590, it]}) for it in (590, 3))
    assert hurried["thinking_time"][0]["probability"] > calm["thinking_time"][0]["probability"]
    assert server.call("POST", "predict", {"tier": "A"})["white_elo_used"] is None
    assert server.request("POST", "predict", {"clocks": [-1, 3]})[0] == 400
