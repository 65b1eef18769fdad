import json
import os
import re
import subprocess
import sys


def demo(*arguments):
    command = [sys.executable, "-m", "motamot", "demo", *arguments]
    # Colour is forced, so that the test sees what a terminal would be sent.
    env = os.environ | {"FORCE_COLOR": "1"}
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=env)


def test_the_demo_ends_on_a_table_of_posts_and_results(client):
    done = demo("--client", client)
    assert done.returncode == 0, done.stderr
    assert re.search(r"http://127\.0\.0\.1:\d+/metrics", done.stderr)
    assert "error" not in done.stderr
    for row in (
        "positive .* অসাধারণ",
        "negative .* khub kharap",
        "positive .* I love",
        "notice: delete",
        "dead letter: invalid_json",
    ):
        assert re.search(row, done.stdout), done.stdout


def test_a_users_posts_stay_text_and_each_meets_its_own_result(tmp_path):
    page = [
        {"id": "1", "text": "I love it \x1b]0;title\x07 [red]"},
        {"id": "1", "text": "I hate it"},
    ]
    path = tmp_path / "posts.jsonl"
    path.write_text(json.dumps({"data": page}) + '\n{"text":"cut\x1b[2J')
    done = demo(path, "--client", "librdkafka")
    assert done.returncode == 0, done.stderr
    assert re.search(r"positive .* I love it .*\[red\].*\n.*negative .* I hate it", done.stdout)
    assert not re.search("\x1b]|\x07|\x1b\\[2J", done.stdout)


def test_an_empty_file_is_an_error(tmp_path):
    (tmp_path / "empty.jsonl").touch()
    done = demo(tmp_path / "empty.jsonl")
    assert (done.returncode, done.stderr[:6]) == (1, "error:")
