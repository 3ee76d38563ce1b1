"""How long an agent takes to answer in the web app, over HTTP, with a server started here."""

import re
import statistics
import subprocess
import sys
import time

import httpx2
from timing import Row

BOARDS = "p3", "k3", "diamond", "barbell", "prism", "moser", "petersen"
GAMES = 5


def ask(client, route, **body):
    """The answer, and the seconds until it came."""
    started = time.perf_counter()
    while (response := client.post(f"/api/{route}", json=body)).status_code == 503:
        pass
    return response.raise_for_status().json(), time.perf_counter() - started


def answers(client, board):
    """Seconds for each opponent's first move, and for every move of some games after that."""
    setup, firsts, later = ask(client, "setup", board=board)[0], [], []
    for opponent in setup["opponents"]:
        firsts.append(ask(client, "move", board=board, opponent=opponent)[1])
        for seed in range(1, GAMES + 1):
            moves = []
            for _ in setup["board"]["edges"]:
                turn = {"board": board, "opponent": opponent, "moves": moves, "seed": seed}
                reply, seconds = ask(client, "move", **turn)
                moves, later = [*moves, reply["move"]], [*later, seconds]
    return firsts, later


def rows():
    command = [sys.executable, "-m", "tangled", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http://\S+", server.stdout.readline())[0]
            with httpx2.Client(base_url=address, timeout=600, trust_env=False) as client:
                for board in BOARDS:
                    firsts, later = answers(client, board)
                    ours = f"median {1000 * statistics.median(later):.0f} ms"
                    ours += f"; {sum(firsts):.1f} s to prepare all opponents"
                    worst = f"at worst {1000 * max(later):.0f} ms"
                    yield Row(f"an answer on {board}", ours, "", worst)
        finally:
            server.terminate()
