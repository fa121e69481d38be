"""Looks at a page as headless Chromium lays it out."""

import html
import json
import shutil
import subprocess

import pytest

# The page may run no script, so it is examined from outside, in a frame of each width.
PROBE = """<!DOCTYPE html><body><script>
function brokenWords(cell) {
  return [...cell.childNodes].filter(node => node.nodeType == Node.TEXT_NODE).flatMap(node =>
    [...node.data.matchAll(/\\w+/g)].filter(word => {
      const range = new Range();
      range.setStart(node, word.index);
      range.setEnd(node, word.index + word[0].length);
      return new Set([...range.getClientRects()].map(box => box.top)).size > 1;
    }).map(word => word[0]));
}
function examine(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const width = page.documentElement.clientWidth;
  const onFirstScreen = selector => all(selector).filter(element =>
    !element.closest("details") && element.getBoundingClientRect().bottom <= frame.height);
  const folded = {
    first_screen: onFirstScreen("p, dl div, td").map(element => element.innerText).join("\\n"),
    first_figures: onFirstScreen("img").map(image => image.parentNode.id),
    folded_text: page.body.innerText,
  };
  all("details").forEach(details => details.open = true);
  return {
    ...folded,
    width,
    // Only a table may be wider than its place, and then it scrolls.
    overflows: all("html, body *:not(.scroll, .scroll *)").filter(element =>
      element.getBoundingClientRect().right > width + 1 ||
      (element.clientWidth > 0 && element.scrollWidth > element.clientWidth + 1)
    ).map(element => element.localName),
    broken_words: all("td, th").flatMap(brokenWords),
    title: page.title,
    tags: [...new Set(all("*").map(element => element.localName))],
    links: [...all("[href]").map(e => e.getAttribute("href")),
            ...all("[src]").map(e => e.src.slice(0, 40))],
    ids: all("[id]").map(element => element.id),
    sections: Object.fromEntries(all("section").map(section => [section.id, section.innerText])),
    figures: all("figure").map(figure => ({
      name: figure.id,
      title: figure.querySelector("h4").innerText,
      caption: figure.querySelector("figcaption").innerText,
      decoded_width: figure.querySelector("img").naturalWidth,
      box: figure.querySelector("img").getBoundingClientRect(),
    })),
  };
}
onload = () => {
  const views = [...document.querySelectorAll("iframe")].map(examine);
  document.body.textContent = JSON.stringify(views);
};
</script>"""


def view(pages, folder, widths=(1280,)):
    """What each page shows at each width, unfolded. `folder` takes the browser's own files."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not on this machine")
    frames = [
        f'<iframe width={width} height=900 src="{page.as_uri()}"></iframe>'
        for page in pages
        for width in widths
    ]
    probe = folder / "probe.html"
    probe.write_text(PROBE + "".join(frames))
    options = [
        "--headless",
        "--no-sandbox",  # its sandbox refuses to start as root
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={folder / 'profile'}",
    ]
    done = subprocess.run(
        [chromium, *options, "--dump-dom", probe.as_uri()],
        capture_output=True,
        encoding="utf-8",
        stdin=subprocess.DEVNULL,
        timeout=300,
        check=True,
    )
    return json.loads(html.unescape(done.stdout.partition("<body>")[2].rpartition("</body>")[0]))
