import pathlib
import re
import time

import pexpect
import pytest
from conftest import DICTUM, ROOT, Prompt, dictum, lua


def test_runs_scripts_code_and_standard_input():
    pathlib.Path("s.lua").write_text("print(arg[0], ...) x = 6")
    assert dictum("s.lua", "a", "-e").stdout == "s.lua\ta\t-e\n"
    assert dictum("-", stdin="print(6 * 7)").stdout == "42\n"
    assert dictum("-i", "s.lua", stdin="x * 7").stdout.endswith("42\n")
    assert lua("print(require 'dictum' == dictum, omp == dictum.omp)") == "true\ttrue"
    assert dictum("-e", "print(1)", env={}).stdout == "1\n"


def test_exit_statuses():
    pathlib.Path("bad.lua").write_text("\nomp(dictum.eye(2), dictum.eye(3))")
    failure = dictum("bad.lua", status=1).stderr
    assert "2x2" in failure and "3x3" in failure and "bad.lua:2" in failure
    assert 'did you mean "train"' in dictum("trian", status=2).stderr
    assert "Usage" in dictum("train", status=2).stderr
    assert "--wat" in dictum("--wat", status=2).stderr
    assert "absent.lua" in dictum("absent.lua", status=1).stderr
    assert "predict" in dictum("--help").stdout
    assert "--foreground" in dictum("train", "--help").stdout


def test_prompt_keeps_locals_and_survives_errors():
    prompt = Prompt()
    prompt.enter("local n = 6")
    assert prompt.enter("print(n * 7)") == "42"
    prompt.enter("local function bump() n = n + 1 end")
    prompt.enter("bump()")
    assert prompt.enter("n") == "7"
    prompt.enter("t = {")
    assert prompt.enter("1 2 }").count("error") == 1
    assert prompt.enter("6 * 7") == "42"
    assert prompt.enter("{1, a = 'b'}") == '{1, a = "b"}'


@pytest.mark.parametrize(
    "line",
    [
        "while true do end",
        "while true do pcall(function() while true do end end) end",
        "coroutine.wrap(function() while true do end end)()",
        "x = omp(dictum.randn(600, 2000), dictum.randn(600, 9000), {sparsity = 500})",
        "x = dictum.randn(3500, 3500):svd()",
    ],
)
def test_ctrl_c_returns_to_the_prompt(line):
    prompt = Prompt()
    prompt.enter("x = 41")
    prompt.child.sendline("print('go' .. 'ing') " + line)
    prompt.child.expect_exact("going")
    time.sleep(0.5)
    prompt.child.sendintr()
    assert "interrupted" in prompt.wait()
    assert prompt.enter("x + 1") == "42"


def test_ctrl_c_drops_a_half_typed_line():
    prompt = Prompt()
    prompt.enter("x = 41")
    prompt.child.send("x = 0")
    prompt.child.expect_exact("x = 0")
    prompt.child.sendintr()
    prompt.wait()
    assert prompt.enter("x + 1") == "42"


def test_ctrl_c_ends_a_script_with_130():
    child = pexpect.spawn(DICTUM, ["-e", "print('going') while true do end"])
    child.expect_exact("going")
    child.sendintr()
    child.expect(pexpect.EOF)
    child.close()
    assert child.exitstatus == 130


def test_history_outlives_os_exit():
    prompt = Prompt()
    prompt.enter("y = 5")
    prompt.child.sendline("os.exit(0)")
    prompt.child.expect(pexpect.EOF)
    prompt = Prompt()
    prompt.child.send("\x1b[A\x1b[A\ny * 111\n")
    assert prompt.child.expect(["555", "error"]) == 0


def test_progress_shows_the_time_left_on_a_terminal():
    code = "dictum.learn(dictum.randn(64, 9000), {iterations = 100000})"
    child = pexpect.spawn(DICTUM, ["-e", code])
    assert child.expect([r"\d+/100000, .* left", pexpect.EOF]) == 0
    child.close()


# test_research.py runs the paper's.
EXAMPLES = sorted(path for path in (ROOT / "examples").glob("*.lua") if path.name != "paper.lua")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda p: p.name)
def test_examples_run(example):
    printed = dictum(example).stdout
    assert len(printed.splitlines()) >= 2 and "nan" not in printed


def test_demo_scores_and_draws():
    printed = dictum("demo").stdout
    accuracy = next(line for line in printed.splitlines() if line.startswith("accuracy"))
    assert float(accuracy.split()[1].rstrip("%")) > 85
    before, after = re.search(r"from (\S+) to (\S+) dB", printed).groups()
    assert float(after) > float(before) + 5
    assert pathlib.Path("dictum-demo.png").stat().st_size > 10000


def test_a_long_history_is_cut_between_its_entries():
    path = pathlib.Path("state/dictum/history")
    path.parent.mkdir(parents=True)
    path.write_text(
        "".join(f"#{1000 + k}\nif true then\nprint({k} * 2)\nend\n" for k in range(5003))
    )
    for _ in range(2):
        prompt = Prompt()
        prompt.child.close()
    lines = path.read_text().splitlines()
    assert lines[:3] == ["#1003", "if true then", "print(3 * 2)"] and len(lines) == 4 * 5000
    prompt = Prompt()
    prompt.child.send("\x1b[A\n")
    assert prompt.child.expect(["10004", "error"]) == 0


@pytest.mark.parametrize("inside, pixels", [([], True), (["TMUX=/tmp/socket,1,0"], False)])
def test_pictures_are_drawn_in_characters_inside_tmux(inside, pixels):
    terminal = "-i", "TERM=xterm-256color", "LC_TERMINAL=iTerm2", *inside
    drawn = pexpect.run(f"env {' '.join(terminal)} {DICTUM} -e 'show(dictum.demo_data():image(1))'")
    assert (b"\x1b]1337" in drawn) == pixels and len(drawn) > 1000
