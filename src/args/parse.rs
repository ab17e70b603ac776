//! From a command line to a `Request`. Parsing only records: whether a value is good is for
//! the toolkit, or the clang planner, to say.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use clap::{CommandFactory, Parser};

use super::item::Item;
use super::request::Request;
use super::table::Opt;
use super::takes::Takes;
use super::words;
use crate::config::{Environment, Options};
use crate::error::{Error, Result};

/// The paths of standard input. Tools run side by side and get none, so these are read once, as `-` is.
const STDIN_BY_NAME: [&str; 3] = ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"];
const MAX_NESTING: usize = 64;
/// The most bytes in all the option files of one command together.
const MAX_OPTION_FILE_BYTES: u64 = 16 << 20;
const MAX_OPTION_FILES: usize = 4096;

/// How `--plan` prints.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum PlanFormat {
    Text,
    Json,
}

/// The options on a compile line that are cudrive's own, and never reach nvcc.
#[derive(Debug, Default, Parser)]
#[command(name = "cudrive", no_binary_name = true, disable_help_flag = true, about = None)]
pub struct OwnOptions {
    #[command(flatten)]
    pub options: Options,
    /// Print the tools that would run and what each waits for, and run nothing
    #[arg(long, value_name = "FORMAT", num_args = 0..=1, require_equals = true, default_missing_value = "text")]
    pub plan: Option<PlanFormat>,
    /// Print cudrive's own version
    #[arg(long)]
    pub cudrive_version: bool,
}

/// A compile line, divided into cudrive's own options and the call of nvcc.
#[derive(Debug)]
pub struct CommandLine {
    pub own: OwnOptions,
    pub request: Request,
}

impl CommandLine {
    /// The variables whose words go before and after the command line.
    pub const FLAG_VARIABLES: [&str; 2] = ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"];

    /// `args` is without the program's name. Option files are read from `env.cwd`.
    pub fn parse(args: impl IntoIterator<Item = OsString>, env: &Environment) -> Result<Self> {
        let [before, after] = Self::FLAG_VARIABLES.map(|name| {
            words::of_variable(env.var(name).unwrap_or_default().as_bytes())
                .map_err(|error| error.within(name))
        });
        let mut reader = ItemReader {
            cwd: &env.cwd,
            items: Vec::new(),
            own: Vec::new(),
            open: Vec::new(),
            files_read: 0,
            bytes_read: 0,
        };
        reader.read(before?.into_iter().chain(args).chain(after?).collect())?;
        let own = OwnOptions::try_parse_from(reader.own).map_err(|error| {
            let text = error.to_string();
            let lines: Vec<_> = text
                .lines()
                .take_while(|line| !line.is_empty())
                .map(str::trim)
                .collect();
            Error::new(lines.join(" ").trim_start_matches("error: ")).fix("see `cudrive --help`")
        })?;
        Ok(Self {
            own,
            request: Request::new(reader.items),
        })
    }
}

/// Turns words into items, and follows option files.
struct ItemReader<'a> {
    cwd: &'a Path,
    items: Vec<Item>,
    own: Vec<OsString>,
    /// The option files being read, outermost first.
    open: Vec<PathBuf>,
    files_read: usize,
    bytes_read: u64,
}

impl ItemReader<'_> {
    fn read(&mut self, words: Vec<OsString>) -> Result<()> {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            if STDIN_BY_NAME.iter().any(|name| word == *name) {
                self.items.push(Item::Input("-".into()));
            } else if word.len() < 2 || !word.as_bytes().starts_with(b"-") {
                self.items.push(Item::Input(word.into()));
            } else if let Some((opt, attached)) = recognise(word.as_bytes()) {
                let attached = attached.map(|value| OsStr::from_bytes(value).to_owned());
                self.option(opt, word, attached, &mut words)?;
            } else if let Some(wants_next_word) = own_option(word.as_bytes()) {
                self.own.push(word);
                self.own.extend(words.by_ref().take(wants_next_word.into()));
            } else {
                self.items.push(Item::Unknown(word));
            }
        }
        Ok(())
    }

    fn option(
        &mut self,
        opt: Opt,
        word: OsString,
        attached: Option<OsString>,
        rest: &mut impl Iterator<Item = OsString>,
    ) -> Result<()> {
        let mut spelling = vec![word];
        let value = match (opt.spec().takes, attached) {
            (Takes::Nothing, _) => OsString::new(),
            (_, Some(value)) => value,
            // The next word is the value even if it starts with a dash.
            (_, None) => match rest.next() {
                Some(value) => {
                    spelling.push(value.clone());
                    value
                }
                None => {
                    return Err(Error::new(format!(
                        "argument expected after '{}'",
                        spelling[0].display()
                    ))
                    .fix(format!("write {}", opt.spec().synopsis())));
                }
            },
        };
        if opt == Opt::OptionsFile {
            return words::of_list(value.as_bytes())
                .iter()
                .try_for_each(|name| self.option_file(name));
        }
        self.items.push(Item::Option {
            opt,
            value,
            spelling,
        });
        Ok(())
    }

    fn option_file(&mut self, name: &OsStr) -> Result<()> {
        let name = PathBuf::from(OsStr::from_bytes(&name.as_bytes().replace("\"", "")));
        let problem = |cause: &str, fix: &str| {
            Error::new(format!("the options file '{}' {cause}", name.display())).fix(fix)
        };
        if self.open.contains(&name) {
            return Err(problem(
                "includes itself",
                "remove the --options-file that leads back to it",
            ));
        }
        if self.open.len() == MAX_NESTING || self.files_read == MAX_OPTION_FILES {
            let cause = format!(
                "is past the limit of {MAX_NESTING} nested files, or of {MAX_OPTION_FILES} in all"
            );
            return Err(problem(&cause, "put the options into fewer files"));
        }
        let mut text = Vec::new();
        let room = MAX_OPTION_FILE_BYTES - self.bytes_read;
        std::fs::File::open(self.cwd.join(&name))
            .and_then(|file| file.take(room + 1).read_to_end(&mut text))
            .map_err(|error| {
                problem(
                    &format!("cannot be read: {error}"),
                    "check the path, which counts from the working directory",
                )
            })?;
        if text.len() as u64 > room {
            return Err(problem(
                "takes the options past the limit of 16 MiB",
                "check that it is the right file",
            ));
        }
        if text.contains(&0) {
            return Err(problem("holds NUL bytes", "save it as UTF-8 text"));
        }
        self.files_read += 1;
        self.bytes_read += text.len() as u64;
        let words = words::of_option_file(&text).map_err(|error| error.within(name.display()))?;
        self.open.push(name);
        self.read(words)?;
        self.open.pop();
        Ok(())
    }
}

/// The option that a word names, and the value attached to it. Whole names win over glued forms:
/// `-lib` is not `-l ib`.
fn recognise(word: &[u8]) -> Option<(Opt, Option<&[u8]>)> {
    let (name, value) = word
        .split_once_str("=")
        .map_or((word, None), |(name, value)| (name, Some(value)));
    if let Some(opt) = Opt::named(name) {
        return (value.is_none() || opt.spec().takes != Takes::Nothing).then_some((opt, value));
    }
    let (name, value) = word.split_at(2);
    let glues = match Opt::named(name)? {
        Opt::Machine => value.iter().all(u8::is_ascii_digit),
        opt => matches!(
            opt,
            Opt::Optimize
                | Opt::Include
                | Opt::Define
                | Opt::Undefine
                | Opt::Library
                | Opt::LibraryPath
                | Opt::Threads
        ),
    };
    glues.then_some((Opt::named(name)?, Some(value)))
}

/// For one of cudrive's own options, whether its value is the next word.
fn own_option(word: &[u8]) -> Option<bool> {
    let rest = word.strip_prefix(b"--")?;
    let name = rest.split_str("=").next()?;
    let command = OwnOptions::command();
    let arg = command
        .get_arguments()
        .find(|arg| arg.get_long().map(str::as_bytes) == Some(name))?;
    Some(name == rest && arg.get_action().takes_values() && !arg.is_require_equals_set())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn parse_in(env: &Environment, line: &str) -> Result<CommandLine> {
        CommandLine::parse(line.split(' ').map(OsString::from), env)
    }

    fn parse(line: &str) -> Request {
        parse_in(&Environment::default(), line).unwrap().request
    }

    #[test]
    fn values_are_attached_glued_or_the_next_word() {
        let request = parse("-I=a -Ib -I c --include-path d,e -O3 -DA=1 -Werror -c -lib -lm -t4");
        assert_eq!(request.list(Opt::Include), ["a", "b", "c", "d", "e"]);
        assert_eq!(request.list(Opt::Define), ["A=1"]);
        assert_eq!(request.list(Opt::Werror), ["-c"]);
        assert_eq!(request.list(Opt::Library), ["m"]);
        assert_eq!(request.value(Opt::Optimize).unwrap(), "3");
        assert!(request.has(Opt::Lib) && !request.has(Opt::Compile));
    }

    #[test]
    fn names_are_exact() {
        let words = [
            "--arch",
            "-gpu-architecture",
            "-ofile",
            "-xcu",
            "-g3",
            "-c=1",
            "-march=native",
            "--",
        ];
        assert!(parse(&words.join(" ")).unknown().eq(words));
    }

    #[test]
    fn own_options_are_taken_out_but_not_from_values() {
        let line = parse_in(
            &Environment::default(),
            "--toolkit 12 -Xcompiler --trace=x --plan k.cu --no-cache",
        )
        .unwrap();
        assert_eq!(line.own.options.toolkit.unwrap(), "12");
        assert_eq!(
            (line.own.plan, line.own.options.trace),
            (Some(PlanFormat::Text), None)
        );
        assert_eq!(line.request.words(), ["-Xcompiler", "--trace=x", "k.cu"]);
    }

    #[test]
    fn variables_and_option_files_expand_in_place() {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in [("a", "-DA -optf b"), ("b", "-DB"), ("loop", "-optf ./loop")] {
            fs_err::write(dir.path().join(name), text).unwrap();
        }
        let vars = [
            ("NVCC_PREPEND_FLAGS".into(), "-DP".into()),
            ("NVCC_APPEND_FLAGS".into(), "-DZ".into()),
        ];
        let env = Environment {
            vars: vars.into(),
            cwd: dir.path().into(),
            ..Environment::default()
        };
        let words = parse_in(&env, "-optf a,b -c").unwrap().request.words();
        assert_eq!(words, ["-DP", "-DA", "-DB", "-DB", "-c", "-DZ"]);
        assert_eq!(
            parse_in(&env, "-optf loop").unwrap_err().cause,
            "the options file './loop' includes itself"
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_word_is_lost_or_changed(words in prop::collection::vec(r#"-{0,2}(c|o|I|D|x|m|arch|[a-n=,"\\.]{0,5})"#, 0..8)) {
            let words: Vec<OsString> = words.into_iter().chain(["last".into()]).map(Into::into).collect();
            let line = CommandLine::parse(words.clone(), &Environment::default()).unwrap();
            prop_assert_eq!(line.request.words(), words);
        }
    }
}
