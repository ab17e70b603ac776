//! The pass over a finished plan that says which directory each path counts from.
//!
//! Planners spell paths as the tools get them. Sorting them here, by that spelling, serves both
//! front ends and changes no word of any command.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::arg::{Arg, Piece, parse_flags};
use super::file::File;
use super::path::{Root, RootedPath};
use super::step::{Action, Step};
use super::steps::Plan;
use crate::flags::{Flag, Tool, ValueKind};

impl Plan {
    /// Puts the programs, files and flag values that lie in `toolkit` or `view` under that root.
    /// Any other value that the table of flags knows as a path becomes one of the system if it is
    /// among `system_dirs`, and else one of the workspace.
    pub fn root_paths(&mut self, toolkit: &Path, view: &Path, system_dirs: &[PathBuf]) {
        (self.roots.toolkit, self.roots.view) = (toolkit.to_owned(), view.to_owned());
        let dirs = self.roots.inner_first();
        let roots = RootDirs { dirs, system_dirs };
        self.steps.iter_mut().for_each(|step| roots.step(step));
    }
}

/// The directories by which a path's root is told.
struct RootDirs<'a> {
    /// The roots that have one directory, in the order in which they are tried.
    dirs: [(Root, &'a Path); 2],
    /// Where the host compiler looks for headers by itself.
    system_dirs: &'a [PathBuf],
}

impl RootDirs<'_> {
    fn find(&self, path: &Path) -> Option<RootedPath> {
        (self.dirs.iter()).find_map(|(root, dir)| RootedPath::under(*root, dir, path))
    }

    fn path(&self, path: &mut RootedPath) {
        if let Some(rooted) = path.outside_scratch().and_then(|path| self.find(path)) {
            *path = rooted;
        }
    }

    fn files<'f>(&self, files: impl IntoIterator<Item = &'f mut File>) {
        (files.into_iter()).for_each(|file| self.path(&mut file.path));
    }

    fn step(&self, step: &mut Step) {
        self.files(step.inputs.iter_mut().chain(&mut step.outputs));
        match &mut step.action {
            Action::Builtin(builtin) => self.files(builtin.files_mut().into_iter().flatten()),
            // Its text is script, in which a path cannot be told from the rest.
            Action::Shell(line) => self.files(line.files_mut()),
            Action::Expand(_) => {}
            Action::Spawn(command) => {
                self.path(&mut command.program);
                self.files(command.args.iter_mut().flat_map(Arg::files_mut));
                if let Some(tool) = step.policy.tool {
                    self.values(tool, &mut command.args);
                }
            }
        }
    }

    /// Turns the text of each value that is a path into a [`Piece::Path`].
    fn values(&self, tool: Tool, args: &mut [Arg]) {
        for flag in parse_flags(tool, args) {
            let arg = &mut args[flag.span().end - 1];
            if let Some(map) = arg.as_text().and_then(|word| prefix_map(&flag, word)) {
                *arg = map;
            }
            let (Some(word), Some(path)) = (arg.as_text(), self.value(&flag)) else {
                continue;
            };
            let path_length = path.spelling().as_os_str().len();
            *arg = match &word.as_bytes()[..word.len() - path_length] {
                [] => Arg(vec![Piece::Path(path)]),
                start => Arg::glued(OsStr::from_bytes(start), Piece::Path(path)),
            };
        }
    }

    /// The path that the flag's last word ends with, if there is one.
    fn value(&self, flag: &Flag) -> Option<RootedPath> {
        if let Some(last) = flag.nested().last() {
            return self.value(last);
        }
        let path = Path::new(flag.value().filter(|value| !value.is_empty())?);
        match flag.value_kind() {
            ValueKind::Text | ValueKind::PrefixMap => None,
            ValueKind::Path if self.system_dirs.iter().any(|dir| dir == path) => {
                Some(RootedPath::system(path))
            }
            ValueKind::Path => self
                .find(path)
                .or_else(|| Some(RootedPath::workspace(path))),
            _ => self.find(path),
        }
    }
}

/// The word of a flag such as `-ffile-prefix-map=OLD=NEW`, with OLD as a path. Compilers disagree on
/// where a value with more `=` divides, so that stays text.
fn prefix_map(flag: &Flag, word: &OsStr) -> Option<Arg> {
    let value = flag
        .value()
        .filter(|_| flag.value_kind() == ValueKind::PrefixMap)?;
    let [old @ [_, ..], _] = Vec::from_iter(value.as_bytes().split(|&byte| byte == b'='))[..]
    else {
        return None;
    };
    let (start, rest) = word.as_bytes().split_at(word.len() - value.len());
    let text = |text: &[u8]| Piece::Text(OsStr::from_bytes(text).into());
    let path = Piece::Path(RootedPath::workspace(OsStr::from_bytes(old)));
    Some(Arg(vec![text(start), path, text(&rest[old.len()..])]))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plan::{Command, StepKind};

    fn rooted(kind: StepKind, program: &str, line: &str) -> Step {
        let mut args = Vec::from_iter(line.split(' ').map(Arg::text));
        let inputs = ["/cuda/nvvm/libdevice.bc", "k.cu"].map(File::workspace);
        args.extend(inputs.clone().map(Arg::file));
        let step = Step::new(kind, Action::Spawn(Command::new(program, args)));
        let mut plan = Plan::default();
        plan.steps.push(Step {
            inputs: inputs.into(),
            ..step
        });
        let before = plan.to_text();
        plan.root_paths(
            "/cuda".as_ref(),
            "/cuda/view".as_ref(),
            &["/usr/include".into()],
        );
        assert_eq!(plan.to_text(), before);
        plan.steps.remove(0)
    }

    fn command(step: &Step) -> &Command {
        match &step.action {
            Action::Spawn(command) => command,
            _ => unreachable!(),
        }
    }

    #[test]
    fn programs_and_files_of_the_toolkit_count_from_it() {
        let step = rooted(StepKind::Cicc, "/cuda/nvvm/bin/cicc", "-m64");
        let command = command(&step);
        assert_eq!(
            json!(command.program),
            json!({"root": "toolkit", "path": "nvvm/bin/cicc"})
        );
        let files = step
            .inputs
            .iter()
            .chain(command.args.iter().flat_map(Arg::files));
        assert_eq!(
            Vec::from_iter(files.map(|file| json!(file.path)["root"].clone())),
            ["toolkit", "workspace", "toolkit", "workspace"]
        );
    }

    #[test]
    fn a_value_becomes_a_path_by_its_flag_or_by_its_directory() {
        let line = "-I/cuda/view/include -isystem inc -I/cuda2 -I/usr/include -DA=/cuda/a -D /cuda -O2 \
            -Xlinker /cuda/lib -Wp,-DB,-I/cuda";
        let step = rooted(StepKind::HostCompile, "/usr/bin/gcc", line);
        let pieces = command(&step).args.iter().flat_map(|arg| &arg.0);
        let paths = pieces.filter(|piece| matches!(piece, Piece::Path(_)));
        let expected = [
            ("view", "include"),
            ("workspace", "inc"),
            ("workspace", "/cuda2"),
            ("system", "/usr/include"),
            ("toolkit", "lib"),
            ("toolkit", ""),
        ];
        assert_eq!(
            json!(Vec::from_iter(paths)),
            json!(expected.map(|(root, path)| json!({"path": {"root": root, "path": path}})))
        );
        assert_eq!(json!(command(&step).program)["root"], "system");
    }
}
