"""Builds a model, runs every study through the command line, and opens the report in Chromium.

Usage: report_in_browser.py ERSATZ CHROMIUM
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, ClassVar

ERSATZ, CHROMIUM = sys.argv[1:3]
MARKUP = '<img src=x onerror="document.title=1">'
MODEL = MARKUP + ".ersatz"
PROBLEM = """
set Parameters = k[2] in [0.5, 5] log; q in [1, 2]
set Outputs    = left = value(u, 0.25, 0.5); right = value(u, 0.75, 0.5)
subsection Mesh
  set Generator = subdivided_hyper_rectangle
  set Arguments = 16, 16 : 0, 0 : 1, 1 : false
end
subsection Material
  set Conductivity = if(0<x&&x<0.5, k[0], k[1])
end
subsection Loads
  set Source = q
end
subsection Boundary
  set Value = 0
end
subsection Network
  set Time limit = 0.3
end
"""


class Browser:
    """A headless Chromium without a network, driven by its DevTools protocol through two pipes."""

    def __init__(self, profile: Path) -> None:
        flags = ["--headless", "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags += ["--no-proxy-server", "--disable-gpu", "--disable-dev-shm-usage"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium refuses to start as root with it.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", CHROMIUM, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread = b""
        self.events: list[Any] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)

    def receive(self) -> Any:
        assert self.process.stdout
        while b"\0" not in self.unread:
            if not (more := self.process.stdout.read(1 << 16)):
                raise RuntimeError("Chromium has ended.")
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method: str, **parameters: Any) -> Any:
        assert self.process.stdin
        request = {"id": 1, "method": method, "params": parameters, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while "id" not in (message := self.receive()):
            self.events.append(message)
        return message["result"]

    def open(self, page: Path) -> None:
        for domain in ("Page", "Network", "Log"):
            self.call(domain + ".enable")
        self.call("Page.navigate", url=page.as_uri())
        while self.ask("location.protocol + document.readyState") != "file:complete":
            self.events.append(self.receive())

    def ask(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer["result"]["value"]

    def each(self, selector: str, expression: str) -> Any:
        """The expression's value for each element e that the selector finds."""
        return self.ask(f"[...document.querySelectorAll('{selector}')].map(e => {expression})")

    def resize(self, width: int, media: str) -> None:
        self.call("Emulation.setEmulatedMedia", media=media)
        size = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def close(self) -> None:
        self.process.communicate(b'{"id": 1, "method": "Browser.close"}\0')


def write_report(folder: Path) -> Path:
    def run(*words: str) -> str:
        return subprocess.check_output([ERSATZ, *words], cwd=folder, text=True)

    (folder / "plate.prm").write_text(PROBLEM)
    (folder / "data.csv").write_text("output,value,sigma\nleft,0.08,0.002\nright,0.04,0.002\n")
    run("build", "plate.prm", "-o", MODEL)
    studies = {
        "check": ["--samples", "20"],
        "uq": ["--samples", "4096", "--probability", "left > 0.1"],
        "calibrate": ["--data", "data.csv", "--fix", "q=1.5"],
        "optimize": ["--maximize", "q", "--subject-to", "left <= 0.02"],
        "explain": ["k=1,4", "q=1.2", "--output", "left"],
    }
    for verb, words in studies.items():
        # A problem file allows no such name for an output, but a program that builds models does.
        text = run(verb, MODEL, *words, "--json").replace('"right"', json.dumps(MARKUP))
        (folder / f"{verb}.json").write_text(text)
    run("report", MODEL, "-o", "report.html", *(f"--study={verb}.json" for verb in studies))
    return folder / "report.html"


class ReportInBrowser(unittest.TestCase):
    browser: ClassVar[Browser]

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        cls.addClassCleanup(folder.cleanup)
        page = write_report(Path(folder.name))
        cls.browser = Browser(Path(folder.name) / "profile")
        cls.addClassCleanup(cls.browser.close)
        cls.browser.open(page)

    def test_it_loads_nothing_and_logs_no_error(self) -> None:
        methods = [event["method"] for event in self.browser.events]
        self.assertEqual(methods.count("Network.requestWillBeSent"), 1)
        self.assertNotIn("Log.entryAdded", methods)

    def test_names_like_html_stay_text(self) -> None:
        self.assertEqual(self.browser.ask("document.title"), MODEL)
        self.assertEqual(self.browser.each("img, script, [onerror]", "e.tagName"), [])
        self.assertIn("Output " + MARKUP, self.browser.each("h3", "e.textContent"))
        self.assertIn("if(0<x&&x<0.5, k[0], k[1])", self.browser.each("pre", "e.textContent")[0])

    def test_every_part_is_there_and_drawn(self) -> None:
        self.assertEqual(len(self.browser.each("h2", "e.textContent")), 8)
        captions = " ".join(self.browser.each("figcaption", "e.textContent"))
        for part in ("field u", "size of the basis", "training curve", "true error", "Sobol"):
            self.assertIn(part, captions)
        self.assertNotIn(0, self.browser.each("svg path", "e.getAttribute('d').length"))
        width, height = self.browser.each(".wide g g", "[e.getBBox().width, e.getBBox().height]")[0]
        self.assertGreater(height, 300)
        self.assertAlmostEqual(width / height, 1, delta=0.01)

    def test_nothing_is_cut_off_on_a_phone_a_desk_or_paper(self) -> None:
        sticks_out = """(r => (s => r.left < s.left - 1 || r.right > s.right + 1 ||
            r.top < s.top - 1 || r.bottom > s.bottom + 1)(e.ownerSVGElement.getBoundingClientRect())
            )(e.getBoundingClientRect()) ? e.textContent : ''"""
        for width, media in ((380, "screen"), (1280, "screen"), (673, "print")):
            with self.subTest(width=width, media=media):
                self.browser.resize(width, media)
                self.assertLessEqual(self.browser.ask("document.body.scrollWidth"), width)
                self.assertEqual(set(self.browser.each("svg text", sticks_out)), {""})

    def test_it_prints_on_a_few_pages(self) -> None:
        pdf = base64.b64decode(self.browser.call("Page.printToPDF")["data"])
        self.assertIn(pdf.count(b"/Type /Page\n"), range(3, 12))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
