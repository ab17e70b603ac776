//! A real toolkit whose nvcc has its dry runs passed through a filter.

use super::Sandbox;

impl Sandbox {
    /// Selects a copy of the toolkit in which the shell command `filter` reads each dry run, and
    /// writes what cudrive gets instead. Every other call reaches the real nvcc as it is.
    pub fn filter_dry_runs(&mut self, filter: &str) {
        let nvcc = self.toolkit().program("nvcc");
        let (tree, copy) = (
            nvcc.ancestors().nth(2).unwrap(),
            self.root().join("toolkit"),
        );
        self.command("cp", "-rs").args([tree, &copy]).silent();
        fs_err::remove_file(copy.join("bin/nvcc")).unwrap();
        let nvcc = shlex::try_quote(nvcc.to_str().unwrap()).unwrap();
        let script = format!(
            r#"[ "$1" = --dryrun ] || exec {nvcc} "$@"
            answer=$({nvcc} "$@" 2>&1)
            status=$?
            printf '%s\n' "$answer" | {filter} >&2
            exit $status"#
        );
        self.script(copy.join("bin/nvcc"), &script);
        self.set("CUDRIVE_TOOLKIT", copy);
    }
}
