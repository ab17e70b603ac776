//! Manual pages in man(7).

use clap::builder::StyledStr;
use clap::{Arg, Command, CommandFactory};

use crate::args::{OnClang, OwnOptions, SPECS};

/// The date of this release. `mandoc` wants one, and the day of the build would change the pages
/// daily.
const DATE: &str = "2026-12-29";
const WIDTH: usize = 78;

const DESCRIPTION: &[&str] = &[
    "cudrive takes nvcc's command line. It finds a CUDA toolkit, runs the device steps and the host compile in parallel, and caches their results. With the nvidia front end the machine code is nvcc's. The clang front end also serves toolkits that have no nvcc.",
    "A command is recognised only as the first word, and never when the program is called as nvcc. An option that is not listed here goes on to the toolkit.",
    "An option comes first, then a variable, then the nearest cudrive.toml above the working directory. The nvcc that cudrive env sets up keeps its own toolkit and front end, whatever the variables and the file say.",
];

const VARIABLES: &[(&str, &str)] = &[
    ("CUDRIVE_TOOLKIT", "As --toolkit."),
    ("CUDRIVE_FRONTEND", "As --frontend."),
    ("CUDRIVE_CLANG", "As --clang."),
    ("CUDRIVE_SEARCH_ROOT", "As --sysroot-for-search."),
    ("CUDRIVE_CACHE", "off: as --no-cache."),
    (
        "CUDRIVE_CACHE_DIR",
        "Where results are stored. Default: cudrive in the user's cache directory.",
    ),
    (
        "CUDRIVE_CACHE_SIZE",
        "The limit of the store, such as 20G. Default: 10G.",
    ),
    ("CUDRIVE_BASE_DIR", "As --base-dir."),
    (
        "CUDRIVE_JOBS",
        "The most tools that this user's compiles run at once, all together. Each compile may always run one. Default: the cores, or what a jobserver allows.",
    ),
    (
        "CUDRIVE_MEMORY",
        "The memory that all running cudrives share, such as 12G. Default: from the cgroup limit or the machine.",
    ),
    (
        "CUDRIVE_HANDOFF",
        "When the whole command goes to nvcc: auto (when its plan is not understood), never or always.",
    ),
    (
        "CUDRIVE_NATIVE",
        "The targets that -arch=native means where there is no GPU.",
    ),
    (
        "CUDRIVE_REMOTE_CACHE",
        "The server of a cache that machines share: grpc[s]://HOST[/INSTANCE], http[s]://HOST/PREFIX or s3://BUCKET/PREFIX.",
    ),
    (
        "CUDRIVE_REMOTE_READ_ONLY",
        "1: read the shared cache, and never write to it.",
    ),
    (
        "CUDRIVE_REMOTE_EXEC",
        "A Remote Execution service whose workers run device steps: grpc[s]://HOST[/INSTANCE].",
    ),
    (
        "CUDRIVE_REMOTE_STEPS",
        "Which steps go to that service: heavy or all. Default: those that are worth the trip.",
    ),
    (
        "CUDRIVE_REMOTE_HEADERS",
        "Headers to send with each request to a server, such as credentials: NAME=VALUE items, with commas or line breaks between them.",
    ),
    (
        "CUDRIVE_REMOTE_PLATFORM",
        "The properties that a worker must have, written in the same way.",
    ),
    (
        "CUDRIVE_REMOTE_TIMEOUT",
        "How long to wait for a server before doing without it, in seconds or such as 500ms or 2m. Default: 10.",
    ),
    (
        "CUDRIVE_REMOTE_JOBS",
        "The most steps that run on workers at once.",
    ),
    ("CUDRIVE_EXPLAIN", "1: as --explain."),
    ("CUDRIVE_TRACE", "As --trace."),
    (
        "CUDRIVE_LOG",
        "A debug log on standard error: a level such as debug, or modules with theirs, such as cudrive::store=warn.",
    ),
    (
        "CUDA_HOME, CUDA_PATH, CUDA_ROOT, CUDAToolkit_ROOT",
        "A toolkit to use, tried in this order and before PATH.",
    ),
    (
        "NVCC_PREPEND_FLAGS, NVCC_APPEND_FLAGS",
        "Options to put before and after the command line.",
    ),
    ("NVCC_CCBIN", "The host compiler, where -ccbin names none."),
    (
        "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_SESSION_TOKEN",
        "The credentials for a shared cache in S3.",
    ),
    (
        "AWS_REGION, AWS_DEFAULT_REGION",
        "The region of its bucket.",
    ),
    (
        "AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL",
        "The address of an S3 server other than Amazon's.",
    ),
    (
        "SSL_CERT_FILE, SSL_CERT_DIR",
        "The certificates to trust for servers, in place of the system's.",
    ),
    ("TMPDIR", "Where scratch files go."),
];

/// The roff text of a manual page that is being written.
struct ManPage(String);

impl ManPage {
    fn new(name: &str, about: &str) -> Self {
        let version = env!("CARGO_PKG_VERSION");
        let mut page = Self(format!(
            ".TH {} 1 {DATE} \"cudrive {version}\"\n",
            name.to_uppercase()
        ));
        page.section("NAME").text(&format!("{name} - {about}"));
        page
    }

    fn request(&mut self, line: &str) -> &mut Self {
        self.0 += &format!("{line}\n");
        self
    }

    fn section(&mut self, title: &str) -> &mut Self {
        self.request(&format!(".SH {title}"))
    }

    fn text(&mut self, text: &str) -> &mut Self {
        let mut line = String::new();
        for word in text.split_whitespace().map(escape) {
            if !line.is_empty() && line.len() + word.len() >= WIDTH {
                self.request(&std::mem::take(&mut line));
            }
            line += match line.is_empty() {
                true if word.starts_with(['.', '\'']) => "\\&",
                true => "",
                false => " ",
            };
            line += &word;
        }
        self.request(&line)
    }

    fn paragraphs(&mut self, paragraphs: impl IntoIterator<Item: AsRef<str>>) {
        for (number, paragraph) in paragraphs.into_iter().enumerate() {
            if number > 0 {
                self.request(".PP");
            }
            self.text(paragraph.as_ref());
        }
    }

    fn entry(&mut self, term: &str, text: &str) {
        self.request(".TP")
            .request(&format!(".B \"{}\"", escape(term)))
            .text(text);
    }

    fn arguments(&mut self, command: &Command) {
        for arg in command.get_arguments().filter(|arg| !arg.is_hide_set()) {
            self.entry(&arg.to_string(), &describe(arg));
        }
    }
}

fn escape(text: &str) -> String {
    text.replace('\\', "\\e")
        .replace('-', "\\-")
        .replace('"', "\\(dq")
}

/// The paragraphs of a help text, each with the full stop that clap may have left out.
fn paragraphs_of(help: &StyledStr) -> Vec<String> {
    let ended = |text: &str| format!("{}.", text.trim_end().trim_end_matches('.'));
    help.to_string().split("\n\n").map(ended).collect()
}

fn describe(arg: &Arg) -> String {
    let help = arg.get_long_help().or(arg.get_help());
    let mut parts = help.map(paragraphs_of).unwrap_or_default();
    let values: Vec<_> = arg
        .get_possible_values()
        .iter()
        .map(|value| value.get_name().to_owned())
        .collect();
    if !values.is_empty() && arg.get_action().takes_values() {
        parts.push(format!("One of: {}.", values.join(", ")));
    }
    parts.join(" ")
}

fn about(command: &Command) -> String {
    command
        .get_about()
        .map(ToString::to_string)
        .unwrap_or_default()
}

fn built(command: &Command) -> Command {
    let mut command = command.clone().disable_help_subcommand(true);
    command.build();
    command
}

pub fn compiler(cli: &Command) -> String {
    let mut page = ManPage::new("cudrive", &about(cli));
    page.section("SYNOPSIS")
        .text("cudrive [nvcc options] FILES")
        .request(".br")
        .text("cudrive COMMAND [options]");
    page.section("DESCRIPTION").paragraphs(DESCRIPTION);
    page.section("COMMANDS");
    for command in cli.get_subcommands() {
        page.entry(
            &format!("cudrive-{}(1)", command.get_name()),
            &format!("{}.", about(command)),
        );
    }
    page.section("OPTIONS")
        .request(".SS cudrive's own")
        .arguments(&built(&OwnOptions::command()));
    for group in SPECS.chunk_by(|a, b| a.group == b.group) {
        page.request(&format!(".SS {}", group[0].group));
        for spec in group {
            let refusal = match spec.on_clang {
                OnClang::Refused(reason) => format!(" Not with the clang front end: {reason}."),
                OnClang::Translated | OnClang::Harmless => String::new(),
            };
            page.entry(&spec.synopsis(), &format!("{}{refusal}", spec.help));
        }
    }
    page.section("ENVIRONMENT");
    VARIABLES
        .iter()
        .for_each(|(name, help)| page.entry(name, help));
    page.section("EXIT STATUS").text(
        "As nvcc's: 0, the status of the tool that failed, or 1 for an error of the driver's own.",
    );
    page.0
}

pub fn subcommand(command: &Command) -> String {
    let name = command.get_name();
    let mut command = built(&command.clone().bin_name(format!("cudrive {name}")));
    let mut page = ManPage::new(&format!("cudrive-{name}"), &about(&command));
    page.section("SYNOPSIS").text(
        command
            .render_usage()
            .to_string()
            .trim_start_matches("Usage: "),
    );
    if let Some(description) = command.get_long_about() {
        page.section("DESCRIPTION")
            .paragraphs(paragraphs_of(description));
    }
    page.section("OPTIONS").arguments(&command);
    for action in command.get_subcommands() {
        page.section(&format!("{name} {}", action.get_name()).to_uppercase())
            .text(&format!("{}.", about(action)))
            .arguments(action);
    }
    let has = |id: &str| command.get_arguments().any(|arg| arg.get_id() == id);
    page.section("EXIT STATUS").text(if has("allow") {
        "0 if all holds, 1 for an error finding, 2 for a wrong call or unreadable input."
    } else {
        "0, or 2 for a wrong call or an error."
    });
    if has("command") {
        page.text(
            "With COMMAND, its own status; 127 if it is not found, and 126 if it cannot be run.",
        );
    }
    page.section("SEE ALSO").request(".BR cudrive (1)");
    page.0
}
