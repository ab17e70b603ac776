//! `cudrive compdb`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::output::{print, warn};
use crate::clients::Translator;
use crate::clients::database::{self, DatabaseEntry, NvccCall};
use crate::config::{Environment, Options, Settings};
use crate::error::{Error, Result};
use crate::plan::Overwrite;
use crate::run::{Scratch, publish};
use crate::toolchain::Machine;

/// Rewrite an nvcc compile_commands.json for clangd
#[derive(Debug, clap::Args)]
pub struct Args {
    /// A compilation database, or the build directory that holds one
    file: PathBuf,
    /// Where to write the new one [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

impl Args {
    pub fn run(mut self, env: &Environment) -> Result<ExitCode> {
        if self.file.is_dir() {
            self.file.push("compile_commands.json");
        }
        let mut entries = database::read(&self.file)?;
        let settings = Settings::resolve(&self.options, None, env)?;
        let machine = Machine::new(env, &settings);
        super::install::on_demand(&machine)?;
        let settings = Translator::settings(&machine);
        let mut translator = Translator::new(Machine::new(env, &settings));
        let home = env.cwd.join(self.file.with_file_name(""));
        for entry in &mut entries {
            rewrite(entry, &mut translator, &home)
                .map_err(|error| error.within(self.file.display()))?;
        }
        let text = serde_json::to_string_pretty(&entries).map_err(Error::new)? + "\n";
        match &self.output {
            Some(output) => {
                let scratch = Scratch::new(env)?;
                let staged = scratch.path().join("database");
                fs_err::write(&staged, text)?;
                publish(&staged, output, Overwrite::Content)?;
            }
            None => print(text)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Replaces an entry's nvcc command with one for clangd. `home` is the database's own directory.
/// The new one may lie elsewhere, so `directory` becomes absolute.
fn rewrite(entry: &mut DatabaseEntry, translator: &mut Translator, home: &Path) -> Result<()> {
    let Some(nvcc) = NvccCall::of(entry) else {
        return Ok(());
    };
    let (directory, place) = (
        home.join(&nvcc.directory),
        format!("the entry for {}", nvcc.file.display()),
    );
    let words = match translator
        .translate(nvcc, &directory)
        .map_err(|error| error.within(&place))?
    {
        Ok(words) => words,
        Err(error) => {
            warn(format!(
                "cudrive: warning: {place} in {} is left as it is: {error}\n",
                directory.display()
            ));
            return Ok(());
        }
    };
    entry.remove("command");
    entry.insert(
        "arguments".into(),
        words.iter().map(|word| word.to_string_lossy()).collect(),
    );
    entry.insert("directory".into(), directory.to_string_lossy().into());
    Ok(())
}
