//! The page of `--html`.

use serde_json::{Value, json};

use super::simulated;
use super::traces::mixed_build;
use crate::support::{Sandbox, tool};

/// A file's name that would act if it were taken for markup, or for a part of the page's template.
const MARKUP: &str =
    "</script><!--<script><img src=x onerror=\"document.title='ran'\">&amp;@STYLE@.cu";

/// The page for a build with such a file, which is the slowest and holds up the end.
fn page(sandbox: &Sandbox) -> String {
    let small = Vec::from_iter((1..=40).map(|number| format!("small-{number}.cu")));
    let mut sources = Vec::from_iter(small.iter().map(|name| (name.as_str(), 2)));
    sources.insert(39, (MARKUP, 60));
    let mut events = simulated(&sources, 4);
    events.extend(mixed_build().into_iter().map(|mut event| {
        event["pid"] = 1.into();
        event
    }));
    sandbox.write_trace(&events);
    sandbox.cudrive("profile t.json --html p.html").ok();
    sandbox.text("p.html")
}

#[test]
fn the_page_refers_to_nothing_else_and_holds_no_name_as_markup() {
    let page = page(&Sandbox::new());
    for reference in [
        "://",
        "<img",
        "<link",
        "<!--",
        "url(",
        "@import",
        "innerHTML",
    ] {
        assert!(!page.contains(reference), "{reference}");
    }
    let (_, data) = page.split_once("id=\"data\">").unwrap();
    let data: Value = serde_json::from_str(data.split_once("</script>").unwrap().0).unwrap();
    assert_eq!(data["labels"][0], format!("/project/{MARKUP}"));
}

/// Uses the page as a reader would, and leaves what it saw in the document.
const READER: &str = r##"<script>
onerror = (error) => { document.body.textContent = error; };
const column = (id) => [...document.querySelectorAll(`#${id} tbody td:first-child`)].map((cell) => cell.textContent);
const press = (id, text) => [...document.querySelectorAll(`#${id} button`)].find((it) => it.textContent === text).click();
const seen = { slowest: column("files")[0], rows: [column("files").length] };
press("files", "File");
seen.byName = column("files").slice(-3);
press("files", "File");
seen.reversed = [column("files")[0], document.querySelector("#files th").getAttribute("aria-sort")];
press("files", "Show more");
seen.rows.push(column("files").length);
const box = document.getElementById("filter");
box.value = "SHARED";
box.dispatchEvent(new Event("input"));
seen.filtered = [...document.querySelectorAll("#steps tbody td:last-child")].map((cell) => cell.textContent);
const drawing = document.getElementById("timeline"), frame = drawing.getBoundingClientRect();
// Three quarters through the build, one row has cicc's colour.
const x = Math.round(frame.width * 0.75), isCicc = (y) => drawing.getContext("2d").getImageData(x, y, 1, 1).data.join() === "106,169,240,255";
const y = [...Array(drawing.height).keys()].find(isCicc);
drawing.dispatchEvent(new PointerEvent("pointermove", { clientX: frame.left + x, clientY: frame.top + y + 8 }));
seen.tip = document.querySelector("#tip div").textContent;
seen.finding = document.querySelector(".finding strong").textContent.split(" holds up")[0];
seen.harm = [document.title, document.images.length, performance.getEntriesByType("resource").length];
seen.paper = getComputedStyle(document.body).backgroundColor;
document.body.textContent = "SEEN" + [...new TextEncoder().encode(JSON.stringify(seen))].join() + "SEEN";
</script>"##;

#[test]
#[ignore = "needs Chromium; `scripts/test --full` runs it"]
fn a_browser_draws_sorts_and_filters_the_page_and_shows_names_as_text() {
    let sandbox = Sandbox::new();
    let path = sandbox.write("read.html", page(&sandbox).replace("</body>", READER));
    let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
        --disable-component-update --disable-sync --user-data-dir=browser --window-size=1300,900 --dump-dom";
    // Chromium does not start as root within its own sandbox.
    let as_root = rustix::process::geteuid()
        .is_root()
        .then_some("--no-sandbox");
    for (scheme, paper) in [(1, "rgb(255, 255, 255)"), (0, "rgb(20, 24, 29)")] {
        let browser = sandbox.command(tool("chromium"), flags).args(as_root);
        let browser = browser.arg(format!("--blink-settings=preferredColorScheme={scheme}"));
        let browser = browser.env("TMPDIR", sandbox.root().join("run"));
        let document = browser
            .arg(format!("file://{}", path.display()))
            .ok()
            .stdout;
        let (_, body) = document.split_once("<body>").unwrap();
        let bytes = body.split("SEEN").nth(1).expect(body).split(',');
        let bytes = Vec::from_iter(bytes.map(|byte| byte.parse().expect(body)));
        let name = format!("/project/{MARKUP}");
        assert_eq!(
            serde_json::from_slice::<Value>(&bytes).unwrap(),
            json!({
                "slowest": name, "tip": name, "finding": name, "rows": [25, 46], "paper": paper,
                "byName": ["/project/small-17.cu", "/project/small-18.cu", "/project/small-19.cu"],
                "reversed": ["/project/small-40.cu", "descending"],
                "filtered": ["miss (new)", "shared hit"],
                "harm": ["Build profile", 0, 0],
            })
        );
    }
}
