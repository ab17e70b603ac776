// Fills the page from its data, which html.rs describes.

// Dark text reads on each, and each stands out on both backgrounds. The two front ends share colours.
const COLOURS = {
  "preprocessor": "#e6c94f", "cudafe++": "#f0975a", "cicc": "#6aa9f0", "clang, device": "#6aa9f0", "clang, host": "#f0975a",
  "ptxas": "#c39af0", "host compiler": "#5ecbc0", "precompiling": "#f08fb4", "fatbinary": "#c9a585", "linking": "#b5bd6a",
  "cudrive": "#a5aeba", "other tools": "#a5aeba", "local hit": "#74cf7a", "shared hit": "#b4e6a0", "failed": "#f2605a",
};

const data = JSON.parse(byId("data").textContent), report = data.report;
const files = report.files.map((file, at) => ({ ...file, label: data.labels[at], short: file.path.split("/").pop(), isPicked: true }));
const steps = data.steps.map(([file, words, place, times, peak, moved, lane, failed]) => {
  const [kind, tool, target, verdict] = words.map((at) => data.words[at]);
  const [start, wall, work] = times.map((micros) => micros / 1e6);
  const hit = verdict !== "hit" ? null : place === "shared-cache" ? "shared hit" : "local hit";
  const group = failed ? "failed" : hit ?? tool, isRemote = place === "farm";
  const outcome = [failed && "failed", hit ?? verdict, isRemote && "on the farm"].filter(Boolean).join(", ");
  return { file: files[file], kind, target, start, wall, work, peak, moved, lane, failed, outcome, group, isRemote, isCritical: false };
});
const critical = data.critical.map((at) => steps[at]);
for (const step of critical) step.isCritical = true;

function showSummary() {
  byId("headline").append(...data.headline.map((line) => element("p", "", line)));
  for (const { severity, code, message, fix } of data.findings) {
    const [first, ...rest] = message.split("\n");
    byId("findings").append(element("div", `finding ${severity}`,
      element("div", "", element("strong", "", first), element("span", "code", code)),
      ...rest.map((line) => element("div", "", line)),
      ...(fix ? [element("pre", "", `fix: ${fix}`)] : [])));
  }
  for (const [name, lines] of data.topics) {
    byId("topics").append(element("dt", "", name), element("dd", "", ...lines.map((line) => element("div", "", line))));
  }
}

function showLegend() {
  const groups = new Set(steps.map((step) => step.group));
  const entries = Object.entries(COLOURS).filter(([name]) => groups.has(name)).map(([name, background]) => [name, { background }]);
  entries.push(["critical path", { border: "2px solid var(--ink)" }]);
  if (report.farm.step_count) entries.push(["rows of the farm", { background: "var(--farm)", border: "1px solid var(--faint)" }]);
  byId("legend").append(...entries.map(([name, style]) => element("span", "", swatch(style), name)));
}

// The columns of a row that adds up steps.
function totalColumns() {
  const work = (row) => row.cpu_seconds + row.worker_seconds;
  return [
    { title: "CPU time", value: work, show: duration, bar: true },
    { title: "Share", value: (row) => work(row) / (work(report) || 1), show: (share) => `${Math.round(100 * share)}%` },
    { title: "Peak memory", value: (row) => row.peak_bytes, show: size },
  ];
}

function stepColumns() {
  return [
    { title: "File", value: (step) => step.file.label, long: true },
    { title: "Step", value: (step) => step.kind, colour: (step) => COLOURS[step.group] },
    { title: "Target", value: (step) => step.target },
    { title: "Start", value: (step) => step.start, show: duration, ascends: true },
    { title: "Wall time", value: (step) => step.wall, show: duration },
    { title: "CPU time", value: (step) => step.work, show: duration },
    { title: "Peak memory", value: (step) => step.peak, show: size },
    { title: "Moved", value: (step) => step.moved || null, show: size },
    { title: "Result", value: (step) => step.outcome, long: true },
  ];
}

function describe(step) {
  const figures = [duration(step.wall), `${duration(step.work)} of CPU time`, step.peak && size(step.peak), step.moved && `${size(step.moved)} moved`];
  return [step.file.label, `${step.kind} ${step.target}`, figures.filter(Boolean).join(", "), step.outcome];
}

function keepFiles(test) {
  for (const file of files) file.isPicked = test(file);
  filterFiles((file) => file.isPicked);
  for (const filter of [filterSteps, fade]) filter((step) => step.file.isPicked);
}

showSummary();
showLegend();
table("tools", report.tools, [{ title: "Tool", value: (row) => row.name, colour: (row) => COLOURS[row.name] }, ...totalColumns()], "CPU time");
table("targets", report.targets, [{ title: "Target", value: (row) => row.target ?? "host side" }, ...totalColumns()], "CPU time");
const filterFiles = table("files", files, [
  { title: "File", value: (file) => file.label, long: true },
  ...totalColumns(),
  { title: "Wall time", value: (file) => file.wall_seconds, show: duration },
  { title: "Steps", value: (file) => file.step_count, show: count },
  { title: "Hits", value: (file) => file.hit_count, show: count },
], "CPU time");
table("reasons", report.cache.reasons, [
  { title: "Reason", value: (row) => `${row.is_miss ? "miss" : "uncached"} (${row.reason})` },
  { title: "Meaning", value: (row) => row.meaning, long: true },
  { title: "Costliest cause", value: (row) => row.culprit, long: true },
  { title: "Steps", value: (row) => row.step_count, show: count },
  { title: "CPU time", value: (row) => row.seconds, show: duration, bar: true },
], "CPU time");
table("critical", critical, stepColumns(), "Start");
const filterSteps = table("steps", steps, stepColumns(), "CPU time");
const fade = timeline({
  steps, wall: report.wall_seconds, load: data.load, cores: report.cores, describe,
  colourOf: (step) => COLOURS[step.group],
  pick(step) {
    byId("filter").value = step?.file.label ?? "";
    keepFiles((file) => !step || file === step.file);
  },
});
byId("filter").oninput = ({ target }) => keepFiles((file) => file.label.toLowerCase().includes(target.value.toLowerCase()));
