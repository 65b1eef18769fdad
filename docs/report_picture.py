"""`python -m docs.report_picture` draws docs/report.png. It needs Chromium and a Bengali font.

The posts are model-written, and the brands and their outage are invented. The labels are the
default model's.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

PICTURE = Path(__file__).with_name("report.png")
CHROMIUM = (
    *("--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run", "--disable-sync"),
    *("--disable-quic", "--disable-background-networking", "--disable-component-update"),
)
DAY = datetime.fromisoformat("2026-05-14T00:00+06:00")
# Each brand's Bengali name, and its posts in an hour of 1 in RHYTHM.
BRANDS = {
    "Nodi Pay": ("নদীপে", 4),
    "Kashful Mobile": ("কাশফুল মোবাইল", 5),
    "Doel Rides": ("দোয়েল রাইডস", 2),
}
RHYTHM = (4, 2, 1, 1, 1, 2, 3, 5, 7, 9, 10, 10, 11, 11, 10, 10, 10, 11, 12, 14, 15, 14, 11, 7)
OUTAGE = {14: 230, 15: 330, 16: 120}
PLACES = {"Mirpur": "মিরপুরে", "Sylhet": "সিলেটে", "Khulna": "খুলনায়", "Uttara": "উত্তরায়"}
ORDINARY = (
    "{brand} support sorted it out in {n} minutes, really impressed",
    "Loving the new {brand} app, so fast",
    "{bn} এর সার্ভিস {bn_place} খুব ভালো, ধন্যবাদ",
    "{bn} ব্যবহার করে দারুণ লাগলো",
    "{brand} er offer ta osadharon, {taka} tk cashback pelam",
    "{brand} opens a service centre in {place} on Sunday",
    "{bn} এর অফিস {bn_place} কোথায়?",
    "{brand} er helpline number koto?",
    "Does {brand} accept cards in {place}?",
    "{brand} charged me {taka} taka twice and nobody answers. Terrible service",
    "{bn_place} {bn} এর সার্ভিস একদম বাজে, {n} দিনেও সমাধান নেই",
    "{brand} er app khub slow, {n} bar try korlam",
)
DURING_OUTAGE = (
    "{bn} থেকে টাকা কেটে নিয়েছে কিন্তু পৌঁছায়নি, জঘন্য সার্ভিস",
    "{brand} is down again. My {taka} taka is stuck and the helpline is useless",
    "{brand} e login hocche na, {n} bar try korlam, faltu app",
    "{bn_place} {bn} কাজ করছে না, খুব বিরক্ত লাগছে, {n} বার চেষ্টা করলাম",
    "Payment failed {n} times on {brand} in {place}. Awful",
)


def posts() -> Iterator[dict[str, str]]:
    draw = random.Random(0)
    for hour, level in enumerate(RHYTHM):
        kinds = [("Nodi Pay", DURING_OUTAGE)] * OUTAGE.get(hour, 0)
        for brand, (_, rate) in BRANDS.items():
            kinds += [(brand, ORDINARY)] * round(rate * level * draw.uniform(0.8, 1.2))
        for brand, wordings in kinds:
            place = draw.choice(list(PLACES))
            text = draw.choice(wordings).format(
                brand=brand,
                bn=BRANDS[brand][0],
                place=place,
                bn_place=PLACES[place],
                n=draw.randint(2, 9),
                taka=50 * draw.randint(2, 40),
            )
            time = DAY + timedelta(hours=hour, seconds=draw.randrange(3600))
            yield {"id": str(draw.getrandbits(40)), "text": text, "created_at": time.isoformat()}


def write_report(folder: Path) -> Path:
    (folder / "posts.jsonl").write_text("\n".join(map(json.dumps, posts())))
    (folder / "brands.json").write_text(json.dumps({b: [bn] for b, (bn, _) in BRANDS.items()}))
    for command in (
        "label posts.jsonl --subjects brands.json --keep text -o results.jsonl",
        "report results.jsonl --time-zone Asia/Dhaka",
    ):
        subprocess.run([sys.executable, "-m", "motamot", *command.split()], cwd=folder, check=True)
    return folder / "report.html"


def screenshot(page: Path, picture: Path, width: int, height: int) -> None:
    options = [*CHROMIUM, *["--no-sandbox"] * (os.geteuid() == 0)]
    with tempfile.TemporaryDirectory() as profile:
        options += [f"--user-data-dir={profile}", f"--window-size={width},{height}"]
        command = ["chromium", *options, f"--screenshot={picture}", page.as_uri()]
        subprocess.run(command, check=True, capture_output=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        screenshot(write_report(Path(scratch)), PICTURE, 980, 976)
