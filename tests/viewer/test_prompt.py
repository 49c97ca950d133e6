"""The Python prompt."""

from support.manual import blocks


def test_sim_is_the_client_and_go_returns(view, sim):
    seat = view()
    seat.press("escape", *"sim.toggle_s", "tab", *"'west')", "enter")
    seat.wait("'position': 'diverging'")
    assert sim.get_switch("west")["position"] == "diverging"
    assert not sim.get_status()["playing"], "typing an s is not the key s"
    seat.enter("kept = 6 * 7")
    seat.enter("go()")
    seat.wait(lambda: ">>>" not in seat.text)
    seat.press("l")
    assert seat.cursor == (1, 1)
    seat.press("escape", "up", "up", "home", *"-1; ", "end", *"; kept", "enter")
    seat.wait(lambda: "42" in [line.strip() for line in seat.lines])
    seat.enter("exit()")
    seat.wait(lambda: seat.app.return_code == 0)


def test_errors_and_escapes_are_shown_as_text(view):
    seat = view()
    seat.press("escape")
    seat.enter("sim.get_speed('nobody')")
    seat.wait("UnknownTrain")
    seat.enter("1 +* 2")
    seat.wait("SyntaxError")
    seat.enter("input()")
    seat.wait("EOFError")
    seat.enter("print(chr(27) + '[2J[b' + 'old]')")
    seat.wait("\\x1b[2J[bold]")


def test_long_output_scrolls(view):
    seat = view()
    seat.press("escape")
    seat.enter("print(*(f'line {n}.' for n in range(50_000)), sep=chr(10))")
    seat.wait("line 49999.")
    seat.press("pageup")
    assert "line 49990." in seat.text and "line 49999." not in seat.text


def test_ctrl_c_stops_a_loop_and_a_wait_for_the_server(view, sim):
    seat = view()
    sim.play(1)
    seat.press("escape")
    for n, line in enumerate(["while True: pass", "if True: sim.step(1e6)"]):
        seat.enter(line)
        seat.enter("")
        seat.wait(lambda: seat.lines[-2].strip() == "")
        seat.press("ctrl+c")
        seat.enter(f"len(sim.get_trains()) + {n}000")
        seat.wait(lambda n=n: str(1000 * n + 2) in [line.strip() for line in seat.lines])


def test_the_manuals_session(view, sim):
    seat = view("".join(blocks("docs/viewer.md", "toml")))
    seat.press("escape")
    for line in blocks("docs/viewer.md", "pycon")[0].splitlines():
        if line.startswith(">>> "):
            seat.enter(line.removeprefix(">>> "))
        else:
            seat.wait(line)
    seat.wait(lambda: ">>>" not in seat.text)
